/* Cleans a user's own data: reads the files, and hands each run's suspects to the report. */
#include "clean/contest.h"
#include "clean/modes.h"
#include "clean/suspects_report.h"
#include "files/folder.h"
#include "processes/processes.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct inquiry {
    contest contest; /* first, so that its callback finds the rest */
    dataset data;
    int64_t shown; /* suspect rows to print */
} inquiry;

static bool write_weights(const plan *settings, const run *one, const findings *found)
{
    const bool is_alone = settings->methods.count * settings->step_counts.count == 1;
    char *folder =
        is_alone ? format_text("%s", settings->out)
                 : format_text("%s/%s-K%" PRId64, settings->out, one->method, one->step_count);
    const bool is_written =
        folder_create(folder) && folder_write(folder, "weights.csv", findings_write_csv, found);
    free(folder);
    return is_written;
}

static bl_status find_suspects(contest *base, bl_solver *solver, clean_result *result)
{
    const inquiry *self = (const inquiry *)base;
    const cleaning *problem = &base->problem;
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
    return dataset_read(&self->data, &request);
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
