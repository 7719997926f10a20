/* Hyper-cleaning as a bi-level problem, and the scores of a solution.
 *
 * x has one entry for each training row, and y is a linear softmax model.
 *   f = mean over training rows of sigmoid(x_i) loss_i
 *   F = mean over validation rows of loss_i, plus a small penalty on y */
#ifndef CLI_CLEAN_CLEANING_H
#define CLI_CLEAN_CLEANING_H

#include "clean/split.h"

#include <bilevel/bilevel.h>

typedef struct cleaning {
    split sets;
    bl_graph *graph;
    bl_value x;
    bl_value test_logits;
} cleaning;

/* Percentages; NaN stands for one that does not exist. */
typedef struct cleaning_score {
    double accuracy; /* of y_K on the test rows */
    double f1;       /* of the flags x_i < 0 against the changed labels */
} cleaning_score;

/* The examples must outlive the problem. A solver's first run reports any fault. */
cleaning cleaning_create(const split *sets, bl_dtype dtype);
void cleaning_destroy(cleaning *self);

/* Scores the solver's current x. A failure leaves `score` as it is. */
bl_status cleaning_measure(const cleaning *self, bl_solver *solver, cleaning_score *score);

#endif
