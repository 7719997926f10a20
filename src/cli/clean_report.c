/* Prints the results of `bilevel clean`. */
#include "clean_report.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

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

void print_clean_heading(const split *sets)
{
    printf("%" PRId64 " training rows (%" PRId64 " with a changed label), %" PRId64
           " for validation, %" PRId64 " for testing\n",
           sets->train.count, sets->changed, sets->valid.count, sets->test.count);
    printf("%" PRId64 " features, %" PRId32 " classes; test accuracy and F1 in percent\n",
           sets->train.width, sets->train.classes);
    fflush(stdout);
}

static void print_cell(int width, int decimals, double number)
{
    if (isfinite(number))
        printf(" %*.*f", width, decimals, number);
    else
        printf(" %*s", width, "-");
}

static void print_result(const clean_result *result, bool with_paper)
{
    printf("%-17s", result->run.method);
    print_cell(8, 2, result->score.accuracy);
    if (with_paper)
        print_cell(14, 2, result->paper_accuracy);
    print_cell(6, 2, result->score.f1);
    print_cell(8, 1, result->run.seconds);
    printf(" %6" PRId64, result->run.iterations);
    /* Using up the iterations is how a run is meant to end. */
    if (result->run.status != BL_OUT_OF_ITERATIONS)
        printf("  %s", bl_status_name(result->run.status));
    putchar('\n');
}

void print_clean_table(const clean_result *results, int count,
                       const baseline baselines[BASELINE_COUNT])
{
    bool with_paper = false;
    for (int i = 0; i < count; i++)
        with_paper |= isfinite(results[i].paper_accuracy);

    printf("\nK = %-13" PRId64 " accuracy%s     F1  seconds  iters\n", results->run.step_count,
           with_paper ? "  paper (MNIST)" : "");
    for (int i = 0; i < count; i++)
        print_result(&results[i], with_paper);
    puts("no cleaning, trained on the");
    for (int i = 0; i < BASELINE_COUNT; i++) {
        printf("  %-15s", baselines[i].title);
        print_cell(8, 2, baselines[i].accuracy);
        putchar('\n');
    }
    fflush(stdout);
}
