/* The results of `bilevel solve`, as a table or as JSON. */
#ifndef CLI_SOLVE_REPORT_H
#define CLI_SOLVE_REPORT_H

#include "problem.h"
#include "run.h"
#include "table.h"

/* The arrays are flat, and mean nothing after a failed run. */
typedef struct solution {
    run run;
    double *x;
    double *y;
    double *hypergradient;
} solution;

void print_solution_json(const problem *solved, const solution *found);

/* The solutions side by side, a column for each. */
table solution_table(const problem *solved, const solution *found, int count);

/* Why BDA and another method differ, for free(); NULL when the diagnosis gives no reason. */
char *explain_difference(const solution *found, int count);

void print_notes(const run *one);

#endif
