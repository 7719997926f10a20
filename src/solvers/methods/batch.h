/* Running the inner steps of every task. */
#ifndef BILEVEL_SOLVERS_METHODS_BATCH_H
#define BILEVEL_SOLVERS_METHODS_BATCH_H

#include "solvers/methods/unroll.h"

/* F, f and the gradient are sums over the tasks, and y is that of the first. */
typedef struct outcome {
    double upper, lower;
    double schedule[SCHEDULE_COUNT]; /* in the last step */
    double *y, *gradient;
    double *multipliers; /* of the lower constraints */
} outcome;

bl_status run_batch(unroll *steps_of, int64_t steps, bool differentiate, outcome *results);

/* Runs the first task on the unroll's own tape, and takes in none of its results. */
bl_status run_first_task(unroll *steps_of, bool differentiate);

#endif
