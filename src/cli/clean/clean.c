/* `bilevel clean`: the hyper-cleaning experiment on a folder of IDX files. */
#include "clean/clean_report.h"
#include "commands.h"
#include "data/idx_folder.h"
#include "paper.h"
#include "report/report.h"

#include <math.h>
#include <stdlib.h>

typedef struct experiment {
    const plan *settings;
    report *results;
    cleaning problem;
    fingerprint data;
    double loading_seconds;
} experiment;

static clean_result run_method(const experiment *self, const char *method, const char *step_count)
{
    double start = seconds_now();
    bl_solver *solver = bl_solver_create(self->problem.graph);
    run_request request = {
        .problem = argument(self->settings->given, "data"),
        .data = self->data,
        .method = method,
        .step_count = step_count,
    };
    clean_result result = {
        .run = run_solver(self->settings, solver, &request),
        .score = {.accuracy = NAN, .f1 = NAN},
    };
    if (result.run.status >= 0) {
        bl_status status = cleaning_measure(&self->problem, solver, &result.score);
        if (status != BL_OK)
            run_fail(&result.run, solver, status);
    }
    run_print_warnings(&result.run);
    bl_solver_destroy(solver);
    result.run.seconds += self->loading_seconds + seconds_now() - start;
    result.paper_accuracy = paper_accuracy(self->settings, &self->problem.sets, &result.run);
    return result;
}

/* When one method fails, the others still run. */
static void compare_methods(const experiment *self, const char *step_count)
{
    const text_list *methods = &self->settings->methods;
    baseline baselines[BASELINE_COUNT];
    baselines_measure(self->settings, &self->problem.sets, step_count, baselines);

    clean_result *results = allocate((size_t)methods->count, sizeof *results);
    for (int i = 0; i < methods->count; i++) {
        results[i] = run_method(self, methods->items[i], step_count);
        report_add_run(self->results, &results[i].run);
        if (self->settings->json)
            print_clean_json(&results[i], baselines);
    }
    table scores = clean_table(results, methods->count, baselines);
    report_show_table(self->results, &scores);
    table_release(&scores);
    free(results);
}

static exit_status run_experiment(const plan *settings, const split *sets, fingerprint data,
                                  double start)
{
    experiment self = {.settings = settings, .results = report_create(settings), .data = data};
    if (!self.results)
        return STATUS_BAD_INPUT;
    self.problem = cleaning_create(sets, settings->dtype);
    self.loading_seconds = seconds_now() - start;
    report_add_settings(self.results, argument(settings->given, "data"), settings->given);
    report_show_text(self.results, clean_heading(sets));

    for (int i = 0; i < settings->step_counts.count; i++)
        compare_methods(&self, settings->step_counts.items[i]);
    cleaning_destroy(&self.problem);
    return report_finish(self.results, clean_command.name);
}

static fingerprint fingerprint_of(const examples *all)
{
    const size_t rows = (size_t)all->count;
    return fingerprint_add(fingerprint_add(0, all->labels, rows * sizeof *all->labels),
                           all->features, rows * (size_t)all->width * sizeof *all->features);
}

static bool load_sets(const plan *settings, examples *all, fingerprint *data, split *sets)
{
    const arguments *given = settings->given;
    const char *folder = argument(given, "data");
    if (!folder) {
        complain("clean needs --data DIR, a folder of IDX files; see `bilevel clean --help`");
        return false;
    }
    split_request request = {.seed = (uint64_t)plan_number(settings, "seed")};
    bool is_read = argument_count(given, "train-rows", 1, INT32_MAX, &request.train_rows) &&
                   argument_count(given, "valid-rows", 1, INT32_MAX, &request.valid_rows) &&
                   argument_real(given, "noise", 0, 1, &request.noise) &&
                   idx_folder_read(folder, all);
    /* Before the split, which shuffles the rows by the seed. */
    *data = is_read && settings->out ? fingerprint_of(all) : 0;
    return is_read && split_examples(all, request, sets);
}

static exit_status clean(const arguments *given)
{
    double start = seconds_now();
    plan settings;
    examples all = {0};
    fingerprint data;
    split sets;
    exit_status status = STATUS_BAD_INPUT;
    if (plan_read(&settings, given) && load_sets(&settings, &all, &data, &sets))
        status = run_experiment(&settings, &sets, data, start);
    examples_destroy(&all);
    plan_release(&settings);
    return status;
}

static const flag flags[] = {
    {"data", "DIR", .help = "a folder of IDX files named as MNIST's are, gzipped or not"},
    {"train-rows", "N", .help = "rows for training (default a tenth of all)"},
    {"valid-rows", "N", .help = "rows for validation (default a tenth); the rest are for testing"},
    {"noise", "SHARE", "0.5", "the share of training labels to change", "from 0 to 1"},
    PLAN_FLAGS("f32", "on"),
    {0},
};

static const option_default solver_defaults[] = {
    {"method", "rhg,trhg,bda"},
    {"K", "50"},
    {"optimizer", "adam"},
    {"lr", "0.3"},
    {"iters", "40"},
    {"tol", "0"}, /* the hypergradient shrinks as the rows grow, so no one tolerance fits */
    {0},
};

const command clean_command = {
    .name = "bilevel clean",
    .summary = "Change some training labels, and see how well each method finds them.",
    .example = "bilevel clean --data /usr/share/datasets/fashion-mnist --method rhg,bda -K 50",
    .flags = flags,
    .solver_defaults = solver_defaults,
    .run = clean,
};
