/* The results of `bilevel solve`, as a table or as JSON. */
#ifndef CLI_SOLVE_SOLVE_REPORT_H
#define CLI_SOLVE_SOLVE_REPORT_H

#include "report/table.h"
#include "run/run.h"
#include "solve/problem.h"

/* The arrays are flat, and mean nothing after a failed run. */
typedef struct solution {
    run run;
    double *x;
    double *y;
    double *hypergradient;
    double *reports;
    double *slacks, *multipliers;
} solution;

void print_solution_json(const problem *solved, const solution *found);

/* Writes x, y and the reports by name and shape, beside the run's checkpoint. Complains at a fault.
 */
bool save_solution(const problem *solved, const solution *found, const run_request *request);

/* The solutions side by side, a column for each. */
table solution_table(const problem *solved, const solution *found, int count);

/* Why BDA and another method differ, or that RHG would from auto, for free(); NULL when the
 * diagnosis gives no reason. */
char *explain_difference(const solution *found, int count);

void print_notes(const run *one);

#endif
