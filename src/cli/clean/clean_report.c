/* Lays out the results of `bilevel clean`. */
#include "clean/clean_report.h"

#include <inttypes.h>
#include <math.h>

void print_clean_json(const clean_result *result, const baseline baselines[BASELINE_COUNT])
{
    json_t *accuracies = json_object();
    for (int i = 0; i < BASELINE_COUNT; i++)
        json_object_set_new(accuracies, baselines[i].key, number_or_null(baselines[i].accuracy));

    json_t *object = run_as_json(&result->run);
    json_object_set_new(object, "accuracy", number_or_null(result->score.accuracy));
    json_object_set_new(object, "f1", number_or_null(result->score.f1));
    json_object_set_new(object, "baselines", accuracies);
    print_json_line(object);
}

char *clean_heading(const split *sets)
{
    return format_text("%" PRId64 " training rows (%" PRId64 " with a changed label), %" PRId64
                       " for validation, %" PRId64 " for testing\n"
                       "%" PRId64 " features, %" PRId32 " classes; test accuracy and F1 in percent",
                       sets->train.count, sets->changed, sets->valid.count, sets->test.count,
                       sets->train.width, sets->train.classes);
}

static void add_result(table *scores, const clean_result *result, bool with_paper, bool with_check)
{
    table_add_row(scores, text_cell(result->run.method));
    table_add_cell(scores, percent_cell(result->score.accuracy));
    if (with_paper)
        table_add_cell(scores, percent_cell(result->paper_accuracy));
    table_add_cell(scores, percent_cell(result->score.f1));
    table_add_cell(scores, format_text("%.1f", result->run.seconds));
    table_add_cell(scores, format_text("%" PRId64, result->run.iterations));
    if (with_check)
        table_add_cell(scores, number_cell(result->run.check_error, 2));
    /* Using up the iterations is how a run is meant to end. */
    if (result->run.status != BL_OUT_OF_ITERATIONS)
        table_add_cell(scores, text_cell(run_status_name(&result->run)));
}

table clean_table(const clean_result *results, int count, const baseline baselines[BASELINE_COUNT])
{
    bool with_paper = false;
    bool with_check = false;
    for (int i = 0; i < count; i++) {
        with_paper |= isfinite(results[i].paper_accuracy);
        with_check |= isfinite(results[i].run.check_error);
    }

    table scores = {0};
    table_add_row(&scores, format_text("K = %" PRId64, results->run.step_count));
    table_add_cell(&scores, text_cell("accuracy"));
    if (with_paper)
        table_add_cell(&scores, text_cell("paper (MNIST)"));
    table_add_cell(&scores, text_cell("F1"));
    table_add_cell(&scores, text_cell("seconds"));
    table_add_cell(&scores, text_cell("iters"));
    if (with_check)
        table_add_cell(&scores, text_cell("check"));

    for (int i = 0; i < count; i++)
        add_result(&scores, &results[i], with_paper, with_check);
    table_add_row(&scores, text_cell("no cleaning, trained on the"));
    for (int i = 0; i < BASELINE_COUNT; i++) {
        table_add_row(&scores, format_text("  %s", baselines[i].title));
        table_add_cell(&scores, percent_cell(baselines[i].accuracy));
    }
    return scores;
}
