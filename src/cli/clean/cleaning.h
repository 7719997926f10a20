/* Hyper-cleaning as a bi-level problem, and what its solution predicts.
 *
 * x has one entry for each training row, and y is a softmax model.
 *   f = mean over training rows of sigmoid(x_i) loss_i
 *   F = mean over validation rows of loss_i, plus a small penalty on y
 * With a ridge, the penalty is in f instead. */
#ifndef CLI_CLEAN_CLEANING_H
#define CLI_CLEAN_CLEANING_H

#include "clean/split.h"

#include <bilevel/bilevel.h>

typedef struct cleaning_spec {
    bl_dtype dtype;
    int64_t hidden; /* units in the hidden layer; 0 for a linear model */
    int64_t batch;  /* rows of each set in an inner step; 0 for all */
    uint64_t seed;  /* of the hidden layer's starting weights */
    bool has_ridge; /* in f, for methods that do not stop the inner steps early */
} cleaning_spec;

typedef struct cleaning {
    split sets;
    bl_graph *graph;
    bl_value x;
    bl_value train_logits, valid_logits;
    bl_value test_logits, test_loss; /* BL_NONE without test rows */
} cleaning;

/* The examples must outlive the problem, and each process takes a share of their rows. A solver's
 * first run reports any fault. */
cleaning cleaning_create(const split *sets, const cleaning_spec *spec);
void cleaning_destroy(cleaning *self);

/* Reads a value at the solver's x into new memory, for free(). Does nothing to a failed `*status`.
 */
double *cleaning_read(const cleaning *self, bl_solver *solver, bl_value value, bl_status *status);

/* The training rows' logits, each from a y_K whose inner steps left that row out, so that a label
 * that the model learns by heart does not pass for right. This changes the solver's x. */
double *cleaning_held_out_logits(const cleaning *self, bl_solver *solver, bl_status *status);

/* Of y_K on the test rows, in percent; NaN without such rows, or after a failure. */
double cleaning_accuracy(const cleaning *self, bl_solver *solver, bl_status *status);

#endif
