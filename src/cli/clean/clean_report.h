/* The results of `bilevel clean`, as a table or as JSON. */
#ifndef CLI_CLEAN_CLEAN_REPORT_H
#define CLI_CLEAN_CLEAN_REPORT_H

#include "clean/baselines.h"
#include "clean/cleaning.h"
#include "report/table.h"
#include "run/run.h"

typedef struct clean_result {
    run run;
    cleaning_score score;
    double paper_accuracy; /* NaN where the paper has none */
} clean_result;

void print_clean_json(const clean_result *result, const baseline baselines[BASELINE_COUNT]);

/* The heading describes the data; a table then follows for each K, with a row for each method. */
char *clean_heading(const split *sets);
table clean_table(const clean_result *results, int count, const baseline baselines[BASELINE_COUNT]);

#endif
