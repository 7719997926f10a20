/* The paper's Table 1, to show beside measured figures. */
#include "paper.h"

#include <math.h>
#include <string.h>

static const int64_t step_counts[] = {50, 100, 200, 800};

static const struct {
    const char *method;
    double truncate; /* 0 where it plays no part */
    double accuracy[COUNT_OF(step_counts)];
} table[] = {
    {"rhg", 0, {88.96, 89.73, 90.13, 90.15}},
    {"trhg", 25, {87.90, 88.28, 88.50, 89.99}},
    {"bda", 0, {89.12, 90.12, 90.57, 90.86}},
};

static bool has_paper_sizes(const split *sets)
{
    return sets->train.count == 7000 && sets->valid.count == 7000 && sets->test.count == 56000 &&
           sets->changed == 3500 && sets->train.width == 784 && sets->train.classes == 10;
}

double paper_accuracy(const plan *settings, const split *sets, const run *one)
{
    if (!has_paper_sizes(sets))
        return NAN;
    for (size_t row = 0; row < COUNT_OF(table); row++) {
        if (strcmp(table[row].method, one->method) != 0 ||
            (table[row].truncate > 0 && table[row].truncate != plan_number(settings, "truncate")))
            continue;
        for (size_t column = 0; column < COUNT_OF(step_counts); column++)
            if (step_counts[column] == one->step_count)
                return table[row].accuracy[column];
    }
    return NAN;
}
