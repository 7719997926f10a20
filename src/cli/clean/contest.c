/* The runs of `bilevel clean`, whatever the data. */
#include "clean/contest.h"

#include "processes/processes.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_HIDDEN_UNITS = 65536
};

bool contest_begin(contest *self, const plan *settings)
{
    *self = (contest){
        .settings = settings,
        .spec = {.dtype = settings->dtype, .seed = (uint64_t)plan_number(settings, "seed")},
        .start = seconds_now(),
    };
    return argument_count(settings->given, "hidden", 0, MOST_HIDDEN_UNITS, &self->spec.hidden) &&
           argument_count(settings->given, "batch", 1, INT32_MAX, &self->spec.batch);
}

fingerprint contest_fingerprint(const contest *self, const examples *all)
{
    if (!self->settings->out)
        return 0;
    const size_t rows = (size_t)all->count;
    return fingerprint_add(fingerprint_add(0, all->labels, rows * sizeof *all->labels),
                           all->features, rows * (size_t)all->width * sizeof *all->features);
}

static clean_result run_method(contest *self, const char *method, const char *step_count)
{
    const double start = seconds_now();
    bl_solver *solver = bl_solver_create(self->problem.graph);
    const run_request request = {
        .problem = self->path,
        .data = self->data,
        .method = method,
        .step_count = step_count,
    };
    clean_result result = clean_result_of(run_solver(self->settings, solver, &request));
    if (result.run.status >= 0) {
        bl_status status = BL_OK;
        result.accuracy = cleaning_accuracy(&self->problem, solver, &status);
        if (status == BL_OK)
            status = self->judge(self, solver, &result);
        if (status != BL_OK)
            run_fail(&result.run, solver, status);
    }

    bl_solver_destroy(solver);
    result.run.seconds += self->loading_seconds + seconds_now() - start;
    return result;
}

/* When one method fails, the others still run. */
static void compare_methods(contest *self, const char *step_count)
{
    const text_list *methods = &self->settings->methods;
    baseline baselines[BASELINE_COUNT];
    baselines_measure(self->settings, &self->spec, &self->problem.sets, step_count, baselines);

    clean_result *results = allocate((size_t)methods->count, sizeof *results);
    for (int i = 0; i < methods->count; i++) {
        results[i] = run_method(self, methods->items[i], step_count);
        report_add_run(self->results, &results[i].run);
        report_warn(self->results);
        if (self->settings->json)
            print_clean_json(&results[i], baselines);
    }
    table scores = clean_table(results, methods->count, baselines, &self->problem.sets);
    report_show_table(self->results, &scores);
    table_release(&scores);
    free(results);
}

exit_status contest_run(contest *self, const split *sets)
{
    const plan *settings = self->settings;
    if (sets->train.count < process_count() || sets->valid.count < process_count())
        complain("each of the %d processes needs a training row and a validation row",
                 process_count());
    else
        self->results = report_create(settings);
    if (!self->results) {
        free(self->heading);
        return STATUS_BAD_INPUT;
    }
    self->problem = cleaning_create(sets, &self->spec);
    self->loading_seconds = seconds_now() - self->start;
    report_add_settings(self->results, self->path, settings->given);
    report_show_text(self->results, self->heading);
    for (int i = 0; self->notes && i < self->notes->count; i++)
        report_show_note(self->results, self->notes->items[i]);

    for (int i = 0; i < settings->step_counts.count; i++)
        compare_methods(self, settings->step_counts.items[i]);
    cleaning_destroy(&self->problem);
    return report_finish(self->results, command_name(settings->given));
}
