/* The runs of `bilevel clean`, whatever the data. */
#include "clean/comparison.h"

#include "processes/processes.h"
#include "run/resume.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_HIDDEN_UNITS = 65536
};

bool comparison_begin(comparison *self, const plan *settings)
{
    *self = (comparison){
        .settings = settings,
        .spec = {.dtype = settings->dtype, .seed = (uint64_t)plan_number(settings, "seed")},
        .start = seconds_now(),
    };
    return argument_count(settings->given, "hidden", 0, MOST_HIDDEN_UNITS, &self->spec.hidden) &&
           argument_count(settings->given, "batch", 1, INT32_MAX, &self->spec.batch);
}

fingerprint comparison_fingerprint(const comparison *self, const examples *all)
{
    if (!self->settings->out)
        return 0;
    const size_t rows = (size_t)all->count;
    const size_t count = all->starts ? (size_t)all->starts[rows] : rows * (size_t)all->width;
    fingerprint print = fingerprint_add(0, all->labels, rows * sizeof *all->labels);
    if (all->starts)
        print = fingerprint_add(fingerprint_add(print, all->starts, rows * sizeof *all->starts),
                                all->columns, count * sizeof *all->columns);
    return fingerprint_add(print, all->features, count * sizeof *all->features);
}

static bl_status read_accuracy(const void *problem, bl_solver *solver, double *accuracy)
{
    bl_status status = BL_OK;
    *accuracy = cleaning_accuracy(problem, solver, &status);
    return status;
}

static clean_result run_method(comparison *self, const plan *settings, const run_request *request)
{
    const double start = seconds_now();
    bl_solver *solver = bl_solver_create(self->problem.graph);
    clean_result result = clean_result_of(run_solver(settings, solver, request));
    if (result.run.status >= 0) {
        bl_status status = BL_OK;
        result.accuracy = cleaning_accuracy(&self->problem, solver, &status);
        if (status == BL_OK && self->problem.test_loss)
            status = bl_solver_read(solver, self->problem.test_loss, &result.test_loss, 1);
        if (status == BL_OK)
            status = self->judge(self, solver, &result);
        if (status != BL_OK && !result.run.failure)
            run_fail(&result.run, solver, status);
    }

    bl_solver_destroy(solver);
    result.run.seconds += self->loading_seconds + seconds_now() - start;
    return result;
}

/* Returns the first run, with the medians of all. */
static clean_result run_seeds(comparison *self, const split *sets, run_request request,
                              const baseline baselines[BASELINE_COUNT])
{
    plan settings = *self->settings;
    arguments *flags = flags_for_method(settings.given, request.method, 0);
    cleaning_spec spec = self->spec;
    settings.given = flags;
    spec.has_ridge = bl_is_single_loop(request.method);
    argument_count(flags, "batch", 1, INT32_MAX, &spec.batch);
    if (spec.has_ridge)
        report_add_settings(self->results, request.method, flags);
    self->problem = cleaning_create(sets, &spec);

    clean_result *results = allocate((size_t)settings.seeds, sizeof *results);
    for (request.repeat = 0; request.repeat < settings.seeds; request.repeat++) {
        clean_result *result = &results[request.repeat];
        *result = run_method(self, &settings, &request);
        report_add_run(self->results, &result->run);
        report_warn(self->results);
        if (settings.json)
            print_clean_json(result, baselines);
    }
    const clean_result typical = clean_medians(results, (int)settings.seeds);
    free(results);
    cleaning_destroy(&self->problem);
    arguments_destroy(flags);
    return typical;
}

/* When one method fails, the others still run. */
static void compare_methods(comparison *self, const split *sets, const char *step_count)
{
    const text_list *methods = &self->settings->methods;
    baseline baselines[BASELINE_COUNT];
    baselines_measure(self->settings, &self->spec, sets, step_count, baselines);

    clean_result *results = allocate((size_t)methods->count, sizeof *results);
    for (int i = 0; i < methods->count; i++)
        results[i] =
            run_seeds(self, sets,
                      (run_request){.problem = self->path,
                                    .data = self->data,
                                    .is_interpreted = self->notes && self->notes->count > 0,
                                    .method = methods->items[i],
                                    .step_count = step_count,
                                    .tracked = &self->accuracy},
                      baselines);
    table scores = clean_table(results, methods->count, baselines, sets);
    report_show_table(self->results, &scores);
    table_release(&scores);
    free(results);
}

exit_status comparison_run(comparison *self, const split *sets)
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
    self->accuracy =
        (tracker){.read = read_accuracy, .owner = &self->problem, .timed_file = "accuracy.svg"};
    if (sets->test.count > 0)
        text_list_add(&self->accuracy.names, format_text("test accuracy, in percent"));
    self->loading_seconds = seconds_now() - self->start;
    report_add_settings(self->results, self->path, settings->given);
    report_show_text(self->results, self->heading);
    if (settings->seeds > 1)
        report_show_text(self->results,
                         format_text("Figures are medians over %d seeds.", (int)settings->seeds));
    for (int i = 0; self->notes && i < self->notes->count; i++)
        report_show_note(self->results, self->notes->items[i]);

    for (int i = 0; i < settings->step_counts.count; i++)
        compare_methods(self, sets, settings->step_counts.items[i]);
    const exit_status status = report_finish(self->results, command_name(settings->given));
    text_list_release(&self->accuracy.names);
    return status;
}
