/* The paper's Tables 1 and 2, to show beside measured figures. */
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

/* Fashion-MNIST has the same sizes, but 7,000 of each class. */
bool paper_uses(const examples *all)
{
    int64_t left[] = {6903, 7877, 6990, 7141, 6824, 6313, 6876, 7293, 6825, 6958};
    bool fits = all->count == 70000 && all->classes == COUNT_OF(left);
    for (int64_t i = 0; fits && i < all->count; i++)
        fits = left[all->labels[i]]-- > 0;
    return fits;
}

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

double paper_few_shot(const char *method, int ways, int shots)
{
    static const struct {
        const char *method;
        double accuracy[2][2]; /* 5 and 20 ways, by 1 and 5 shots */
    } rows[] = {
        {"maml", {{98.70, 99.91}, {95.80, 98.90}}},
        {"meta-sgd", {{97.97, 98.96}, {93.98, 98.40}}},
        {"reptile", {{97.68, 99.48}, {89.43, 97.12}}},
        {"rhg", {{98.60, 99.50}, {95.50, 98.40}}},
        {"trhg", {{98.74, 99.52}, {95.82, 98.95}}},
        {"bda", {{99.04, 99.62}, {96.50, 99.10}}},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (strcmp(rows[i].method, method) == 0 && (ways == 5 || ways == 20) &&
            (shots == 1 || shots == 5))
            return rows[i].accuracy[ways == 20][shots == 5];
    return NAN;
}
