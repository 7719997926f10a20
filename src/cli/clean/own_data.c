/* Cleans a user's own data: reads the files, and hands each run's suspects to the report. */
#include "clean/contest.h"
#include "clean/modes.h"
#include "clean/suspects_report.h"
#include "data/sparse.h"
#include "files/folder.h"
#include "files/output.h"
#include "processes/processes.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct inquiry {
    contest contest; /* first, so that its callback finds the rest */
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

/* Should this run fail, an earlier one's weights must not pass for its own. */
static void set_weights_aside(const plan *settings)
{
    for (int i = 0; settings->out && i < settings->methods.count * settings->step_counts.count;
         i++) {
        char *folder = folder_of(settings, settings->methods.items[i % settings->methods.count],
                                 settings->step_counts.items[i / settings->methods.count]);
        char *path = format_text("%s/weights.csv", folder);
        char *aside = format_text("%s/weights.old.csv", folder);
        output_protect_inputs(path);
        output_protect_inputs(aside);
        rename(path, aside);
        free(aside);
        free(path);
        free(folder);
    }
}

static bool write_weights(const plan *settings, const run *one, const findings *found)
{
    char *folder = folder_of(settings, one->method, one->steps);
    char *aside = format_text("%s/weights.old.csv", folder);
    const bool is_written =
        folder_create(folder) && folder_write(folder, "weights.csv", findings_write_csv, found);
    if (is_written)
        remove(aside);
    free(aside);
    free(folder);
    return is_written;
}

static bl_status rank_rows(contest *base, const cleaning *problem, bl_solver *solver,
                           clean_result *result)
{
    const inquiry *self = (const inquiry *)base;
    bl_status status = BL_OK;

    double *valid = cleaning_read(problem, solver, problem->valid_logits, &status);
    double *train = cleaning_held_out_logits(problem, solver, &status);
    if (status == BL_OK && process_is_first()) {
        findings found = {&self->data, suspects_rank(&problem->sets, train, valid)};
        result->flagged = (double)found.list.flagged;
        findings_show(&found, base->results, result->run.label, self->shown);
        if (base->settings->out && !write_weights(base->settings, &result->run, &found))
            result->run.is_unsaved = true;
        free(found.list.rows);
    }

    free(train);
    free(valid);
    return status;
}

/* A single loop's y has seen every row, so plain inner steps at its x give the held-out models. */
static bl_status find_suspects(contest *base, bl_solver *solver, clean_result *result)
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
    static const char *const flags[SET_COUNT][2] = {
        {"train", "train-labels"}, {"valid", "valid-labels"}, {"test", "test-labels"}};
    const arguments *given = self->contest.settings->given;
    dataset_request request = {.ignore = argument(given, "ignore")};
    for (int set = 0; set < SET_COUNT; set++)
        request.sets[set] = (source_request){
            .path = argument(given, flags[set][0]),
            .labels_path = argument(given, flags[set][1]),
            .labels_flag = flags[set][1],
            .label = argument(given, "label"),
            .encoding = argument(given, "encoding"),
        };
    if (request.sets[TEST_SET].labels_path && !request.sets[TEST_SET].path)
        return accept_unless(format_text("--test-labels needs --test FILE"));
    for (int i = 0; i < 2 * SET_COUNT; i++)
        if (argument(given, flags[i / 2][i % 2]))
            output_note_input(argument(given, flags[i / 2][i % 2]));
    set_weights_aside(self->contest.settings);
    return is_sparse_file(request.sets->path, request.sets->encoding)
               ? sparse_dataset_read(&self->data, &request)
               : dataset_read(&self->data, &request);
}

static char *heading(const dataset *data)
{
    const examples *sets = data->sets;
    return format_text("%" PRId64 " training rows, %" PRId64 " for validation, %" PRId64
                       " for testing; %" PRId64 " features, %" PRId32 " classes",
                       sets[TRAIN_SET].count, sets[VALID_SET].count, sets[TEST_SET].count,
                       data->all.width, data->all.classes);
}

exit_status clean_own_data(const plan *settings)
{
    inquiry self = {0};
    contest *base = &self.contest;
    exit_status status = STATUS_BAD_INPUT;
    if (contest_begin(base, settings) &&
        argument_count(settings->given, "show", 0, INT32_MAX, &self.shown) && read_files(&self)) {
        const examples *rows = self.data.sets;
        const split sets = {rows[TRAIN_SET], rows[VALID_SET], rows[TEST_SET], UNKNOWN_COUNT};
        base->path = argument(settings->given, "train");
        base->heading = heading(&self.data);
        base->notes = &self.data.notes;
        base->data = contest_fingerprint(base, &self.data.all);
        base->judge = find_suspects;
        status = contest_run(base, &sets);
    }
    dataset_release(&self.data);
    return status;
}
