/* Hyper-cleaning on a user's own data: hands each run's held-out logits to the audit. */
#include "clean/comparison.h"
#include "clean/modes.h"
#include "clean/own_files.h"
#include "clean/suspects_files.h"
#include "clean/suspects_report.h"
#include "processes/processes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct inquiry {
    comparison comparison; /* first, so that its callback finds the rest */
    dataset data;
    int64_t shown; /* suspect rows to print */
} inquiry;

static char *folder_of(const plan *settings, const char *method, const char *steps)
{
    if (settings->methods.count * settings->step_counts.count == 1)
        return format_text("%s", settings->out);
    const int64_t count = (int64_t)strtod(steps, NULL);
    return count ? format_text("%s/%s-K%" PRId64, settings->out, method, count)
                 : format_text("%s/%s-Kauto", settings->out, method);
}

static void report_findings(const inquiry *self, const double *logits, clean_result *result)
{
    const plan *settings = self->comparison.settings;
    findings found = findings_create(settings, &self->data, logits, &result->run);
    if (found.rows) {
        result->flagged = (double)found.flagged;
        findings_show(&found, self->comparison.results, result->run.label, self->shown);
    }
    if (found.rows && settings->out) {
        char *folder = folder_of(settings, result->run.method, result->run.steps);
        result->run.is_unsaved |= !findings_write(&found, folder);
        free(folder);
    }
    findings_release(&found);
}

static bl_status rank_rows(comparison *base, const cleaning *problem, bl_solver *solver,
                           clean_result *result)
{
    const size_t row_bytes = (size_t)problem->sets.train.classes * sizeof(double);
    const size_t train_bytes = (size_t)problem->sets.train.count * row_bytes;
    const size_t valid_bytes = (size_t)problem->sets.valid.count * row_bytes;
    bl_status status = BL_OK;
    double *valid = cleaning_read(problem, solver, problem->valid_logits, &status);
    double *logits = cleaning_held_out_logits(problem, solver, &status);
    if (status == BL_OK && process_is_first()) {
        logits = or_exit(realloc(logits, train_bytes + valid_bytes));
        memcpy((char *)logits + train_bytes, valid, valid_bytes);
        report_findings((const inquiry *)base, logits, result);
    }
    free(logits);
    free(valid);
    return status;
}

/* A single loop's y has seen every row, so plain inner steps at its x give the held-out models. */
static bl_status find_suspects(comparison *base, bl_solver *solver, clean_result *result)
{
    if (result->run.repeat > 0)
        return BL_OK;
    if (!bl_is_single_loop(result->run.method))
        return rank_rows(base, &base->problem, solver, result);
    bl_status status = BL_OK;
    double *x = cleaning_read(&base->problem, solver, base->problem.x, &status);
    cleaning plain = cleaning_create(&base->problem.sets, &base->spec);
    bl_solver *steps = bl_solver_create(plain.graph);
    if (status == BL_OK)
        status = plan_configure(base->settings, steps, "rhg", result->run.steps);
    if (status == BL_OK)
        status = bl_solver_write(steps, plain.x, x, plain.sets.train.count);
    if (status == BL_OK)
        status = rank_rows(base, &plain, steps, result);
    if (status != BL_OK)
        run_fail(&result->run, steps, status);
    bl_solver_destroy(steps);
    cleaning_destroy(&plain);
    free(x);
    return status;
}

static bool read_files(inquiry *self)
{
    const plan *settings = self->comparison.settings;
    const text_list *methods = &settings->methods;
    dataset_request request;
    if (!own_files_request(settings->given, &request))
        return false;
    for (int i = 0; settings->out && i < methods->count * settings->step_counts.count; i++) {
        char *folder = folder_of(settings, methods->items[i % methods->count],
                                 settings->step_counts.items[i / methods->count]);
        findings_set_aside(folder);
        free(folder);
    }
    if (!own_files_read(&request, &self->data) || !blank_leaks(settings, &self->data))
        return false;
    dataset_standardise(&self->data);
    return true;
}

exit_status clean_own_data(const plan *settings)
{
    inquiry self = {0};
    comparison *base = &self.comparison;
    exit_status status = STATUS_BAD_INPUT;
    if (comparison_begin(base, settings) &&
        argument_count(settings->given, "show", 0, INT32_MAX, &self.shown) && read_files(&self)) {
        const examples *rows = self.data.sets;
        const split sets = {rows[TRAIN_SET], rows[VALID_SET], rows[TEST_SET], UNKNOWN_COUNT};
        base->path = argument(settings->given, "train");
        base->heading = own_files_heading(&self.data);
        base->notes = &self.data.notes;
        base->data = comparison_fingerprint(base, &self.data.all);
        base->judge = find_suspects;
        status = comparison_run(base, &sets);
    }
    dataset_release(&self.data);
    return status;
}
