/* Lays out the results of `bilevel clean`. */
#include "clean/clean_report.h"

#include "report/spread.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct shown_columns {
    bool accuracy, paper, f1, check; /* the count of flagged rows stands in for F1 */
} shown_columns;

clean_result clean_result_of(run one)
{
    return (clean_result){one, NAN, NAN, NAN, NAN, NAN, NULL};
}

clean_result clean_medians(const clean_result *results, int count)
{
    clean_result typical = *results;
    double *const figures[] = {&typical.accuracy, &typical.f1, &typical.run.seconds};
    double *numbers = allocate((size_t)count, sizeof *numbers);
    for (size_t which = 0; which < COUNT_OF(figures); which++) {
        for (int i = 0; i < count; i++)
            numbers[i] =
                (double[]){results[i].accuracy, results[i].f1, results[i].run.seconds}[which];
        *figures[which] = spread_of(numbers, count).median;
    }
    free(numbers);
    return typical;
}

void print_clean_json(const clean_result *result, const baseline baselines[BASELINE_COUNT])
{
    json_t *accuracies = json_object();
    for (int i = 0; i < BASELINE_COUNT; i++)
        json_object_set_new(accuracies, baselines[i].key, number_or_null(baselines[i].accuracy));

    json_t *object = run_as_json(&result->run);
    json_object_set_new(object, "accuracy", number_or_null(result->accuracy));
    json_object_set_new(object, "test_loss", number_or_null(result->test_loss));
    json_object_set_new(object, "f1", number_or_null(result->f1));
    json_object_set_new(object, "flagged",
                        isnan(result->flagged) ? json_null()
                                               : json_integer((json_int_t)result->flagged));
    json_object_set_new(object, "model", result->model ? json_string(result->model) : json_null());
    json_object_set_new(object, "baselines", accuracies);
    print_json_line(object);
}

static void add_header(table *scores, int64_t step_count, shown_columns shown)
{
    table_add_row(scores, format_text("K = %" PRId64, step_count));
    if (shown.accuracy)
        table_add_cell(scores, text_cell("accuracy"));
    if (shown.paper)
        table_add_cell(scores, text_cell("paper (MNIST)"));
    table_add_cell(scores, text_cell(shown.f1 ? "F1" : "flagged"));
    table_add_cell(scores, text_cell("seconds"));
    table_add_cell(scores, text_cell("iters"));
    if (shown.check)
        table_add_cell(scores, text_cell("check"));
}

static void add_result(table *scores, const clean_result *result, shown_columns shown)
{
    table_add_row(scores, text_cell(result->run.method));
    if (shown.accuracy)
        table_add_cell(scores, percent_cell(result->accuracy));
    if (shown.paper)
        table_add_cell(scores, percent_cell(result->paper_accuracy));
    table_add_cell(scores, shown.f1 ? percent_cell(result->f1) : number_cell(result->flagged, 12));
    table_add_cell(scores, format_text("%.1f", result->run.seconds));
    table_add_cell(scores, format_text("%" PRId64, result->run.iterations));
    if (shown.check)
        table_add_cell(scores, number_cell(result->run.check_error, 2));
    /* Using up the iterations is how a run is meant to end. */
    if (result->run.status != BL_OUT_OF_ITERATIONS)
        table_add_cell(scores, text_cell(run_status_name(&result->run)));
}

table clean_table(const clean_result *results, int count, const baseline baselines[BASELINE_COUNT],
                  const split *sets)
{
    shown_columns shown = {.accuracy = sets->test.count > 0, .f1 = sets->changed != UNKNOWN_COUNT};
    for (int i = 0; i < count; i++) {
        shown.paper |= isfinite(results[i].paper_accuracy);
        shown.check |= isfinite(results[i].run.check_error);
    }
    table scores = {0};
    add_header(&scores, results->run.step_count, shown);
    for (int i = 0; i < count; i++)
        add_result(&scores, &results[i], shown);
    if (shown.accuracy)
        table_add_row(&scores, text_cell("no cleaning, trained on the"));
    baselines_add_rows(baselines, &scores);
    return scores;
}
