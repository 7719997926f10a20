/* The results of `bilevel clean`, as a table or as JSON. */
#ifndef CLI_CLEAN_CLEAN_REPORT_H
#define CLI_CLEAN_CLEAN_REPORT_H

#include "clean/baselines.h"
#include "report/table.h"
#include "run/run.h"

/* NaN stands for a figure that does not exist. */
typedef struct clean_result {
    run run;
    double accuracy;       /* of y_K on the test rows, in percent */
    double test_loss;      /* their mean cross-entropy */
    double paper_accuracy; /* for the same run in the paper */
    double f1;             /* of the flags against the changed labels, in percent */
    double flagged;        /* rows of a user's data */
    const char *model;     /* that the audit chose, or NULL */
} clean_result;

/* A result with none of the figures yet. */
clean_result clean_result_of(run one);

/* The first result, with the median of each figure. */
clean_result clean_medians(const clean_result *results, int count);

void print_clean_json(const clean_result *result, const baseline baselines[BASELINE_COUNT]);

/* For one K, with a row for each method. */
table clean_table(const clean_result *results, int count, const baseline baselines[BASELINE_COUNT],
                  const split *sets);

#endif
