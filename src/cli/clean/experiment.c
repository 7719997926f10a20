/* The paper's hyper-cleaning experiment, on a folder of IDX files. */
#include "clean/comparison.h"
#include "clean/modes.h"
#include "data/idx_folder.h"
#include "paper.h"
#include "run/progress.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The flags are x_i < 0, as in the paper. */
static double f1_of(const double *x, const split *sets)
{
    int64_t flagged = 0;
    int64_t found = 0;
    for (int64_t i = 0; i < sets->train.count; i++) {
        flagged += x[i] < 0;
        found += x[i] < 0 && i < sets->changed;
    }
    return sets->changed ? 200 * (double)found / (double)(flagged + sets->changed) : NAN;
}

static bl_status score_flags(comparison *self, bl_solver *solver, clean_result *result)
{
    const cleaning *problem = &self->problem;
    bl_status status = BL_OK;
    double *x = cleaning_read(problem, solver, problem->x, &status);
    if (status == BL_OK)
        result->f1 = f1_of(x, &problem->sets);
    free(x);
    if (!self->spec.hidden && self->is_papers_data)
        result->paper_accuracy = paper_accuracy(self->settings, &problem->sets, &result->run);
    return status;
}

static bool load_sets(comparison *self, examples *all, split *sets)
{
    const arguments *given = self->settings->given;
    split_request request = {.seed = self->spec.seed};
    self->path = argument(given, "data");
    progress_announce(self->settings->quiet, "reading", self->path);
    if (!argument_count(given, "train-rows", 1, INT32_MAX, &request.train_rows) ||
        !argument_count(given, "valid-rows", 1, INT32_MAX, &request.valid_rows) ||
        !argument_count(given, "hold-out", 1, INT32_MAX, &request.held_out) ||
        !argument_real(given, "noise", 0, 1, &request.noise) || !idx_folder_read(self->path, all))
        return false;
    self->is_papers_data = paper_uses(all);
    /* Before the split, which shuffles the rows by the seed. */
    self->data = comparison_fingerprint(self, all);
    return split_examples(all, request, sets);
}

static char *heading(const split *sets)
{
    return format_text("%" PRId64 " training rows (%" PRId64 " with a changed label), %" PRId64
                       " for validation, %" PRId64 " for testing\n"
                       "%" PRId64 " features, %" PRId32 " classes; test accuracy and F1 in percent",
                       sets->train.count, sets->changed, sets->valid.count, sets->test.count,
                       sets->train.width, sets->train.classes);
}

exit_status run_experiment(const plan *settings)
{
    comparison self;
    examples all = {0};
    split sets;
    exit_status status = STATUS_BAD_INPUT;
    if (comparison_begin(&self, settings) && load_sets(&self, &all, &sets)) {
        self.judge = score_flags;
        self.heading = heading(&sets);
        status = comparison_run(&self, &sets);
    }
    examples_destroy(&all);
    return status;
}
