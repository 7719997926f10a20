/* The default for a user's own data: the library's audit, shown as one run. */
#include "clean/clean_report.h"
#include "clean/modes.h"
#include "clean/own_files.h"
#include "clean/suspects_files.h"
#include "clean/suspects_report.h"
#include "processes/processes.h"
#include "run/progress.h"

#include <math.h>
#include <stdlib.h>

static run begin_run(const plan *settings)
{
    run self = {
        .problem = argument(settings->given, "train"),
        .method = "audit",
        .steps = format_text("1"),
        .step_count = 1,
        .label = format_text("The audit"),
        .seed = (int64_t)plan_number(settings, "seed"),
        .status = BL_CONVERGED,
        .check_error = NAN,
        .history = history_begin(NULL),
    };
    for (size_t i = 0; i < COUNT_OF(self.stats); i++)
        self.stats[i] = NAN;
    return self;
}

static double test_accuracy(const findings *found)
{
    const examples *all = &found->data->all;
    const int64_t count = found->data->sets[TEST_SET].count;
    double right = 0;
    for (int64_t row = all->count - count; row < all->count; row++)
        right += bl_audit_suggestions(found->audit)[row] == all->labels[row];
    return count ? 100 * right / (double)count : NAN;
}

static void judge(const plan *settings, const dataset *data, report *results, int64_t shown,
                  clean_result *result)
{
    run *one = &result->run;
    progress_announce(settings->quiet, "judging the labels of", one->problem);
    findings found = findings_create(settings, data, NULL, one);
    if (found.rows) {
        result->flagged = (double)found.flagged;
        result->accuracy = test_accuracy(&found);
        result->model = bl_audit_model(found.audit);
        one->stats[BL_STAT_UPPER] = bl_audit_stat(found.audit, BL_AUDIT_LOSS);
        findings_show(&found, results, one->label, shown);
        one->is_unsaved = settings->out && !findings_write(&found, settings->out);
    }
    findings_release(&found);
}

static void measure_baselines(const plan *settings, dataset *data,
                              baseline baselines[BASELINE_COUNT])
{
    if (data->sets[TEST_SET].count > 0)
        dataset_standardise(data);
    const examples *rows = data->sets;
    const split sets = {rows[TRAIN_SET], rows[VALID_SET], rows[TEST_SET], UNKNOWN_COUNT};
    baselines_measure(settings, &(cleaning_spec){.dtype = settings->dtype}, &sets,
                      settings->step_counts.items[0], baselines);
}

static void show_accuracies(report *results, double accuracy,
                            const baseline baselines[BASELINE_COUNT])
{
    table scores = {0};
    table_add_row(&scores, text_cell("on the test rows"));
    table_add_cell(&scores, text_cell("accuracy"));
    table_add_row(&scores, text_cell("the audit's model"));
    table_add_cell(&scores, percent_cell(accuracy));
    table_add_row(&scores, text_cell("a linear model, trained on the"));
    baselines_add_rows(baselines, &scores);
    report_show_table(results, &scores);
    table_release(&scores);
}

static exit_status audit_and_report(const plan *settings, dataset *data, int64_t shown,
                                    double start)
{
    report *results = report_create(settings);
    if (!results)
        return STATUS_BAD_INPUT;
    clean_result result = clean_result_of(begin_run(settings));
    run *one = &result.run;
    report_add_given_settings(results, one->problem, settings->given);
    report_show_text(results, own_files_heading(data));
    for (int i = 0; i < data->notes.count; i++)
        report_show_note(results, data->notes.items[i]);
    if (process_is_first())
        judge(settings, data, results, shown, &result);

    baseline baselines[BASELINE_COUNT];
    measure_baselines(settings, data, baselines);
    if (isfinite(result.accuracy))
        show_accuracies(results, result.accuracy, baselines);
    one->seconds = seconds_now() - start;
    const double figures[HISTORY_TRACKED] = {0, one->stats[BL_STAT_UPPER], NAN, NAN, one->seconds};
    history_append(&one->history, figures, 1, HISTORY_TRACKED);
    report_add_run(results, one);
    report_warn(results);
    if (settings->json)
        print_clean_json(&result, baselines);
    return report_finish(results, command_name(settings->given));
}

exit_status audit_own_data(const plan *settings)
{
    const double start = seconds_now();
    int64_t shown = 0;
    dataset_request request;
    if (!argument_count(settings->given, "show", 0, INT32_MAX, &shown) ||
        !own_files_request(settings->given, &request))
        return STATUS_BAD_INPUT;
    if (settings->out)
        findings_set_aside(settings->out);
    dataset data;
    const exit_status status = own_files_read(&request, &data)
                                   ? audit_and_report(settings, &data, shown, start)
                                   : STATUS_BAD_INPUT;
    dataset_release(&data);
    return status;
}
