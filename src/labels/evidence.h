/* What an audit has to go on, and the calls through which it puts the library to work. */
#ifndef BILEVEL_LABELS_EVIDENCE_H
#define BILEVEL_LABELS_EVIDENCE_H

#include "core/fault.h"
#include "core/memory.h"
#include "core/number.h"
#include "labels/rows.h"

#include <bilevel/bilevel.h>

typedef struct evidence {
    lent_rows rows;
    const int32_t *labels;
    int32_t classes;
    int64_t doubted, labelled; /* where the doubted rows end, and the trusted ones */

    /* The labelled rows by their content, so that nothing depends on the order that they came in,
     * and whether each equals the one before, in its label too. */
    int32_t *sorted;
    bool *is_twin;

    int32_t *next_copy; /* by row: the next of its family, or -1 */

    /* The row at each position: the head of each family, and from `learned` on the unlabelled rows.
     * Every sample is a prefix, which favours small classes and trusted rows. */
    int32_t *order;
    int64_t learned, positions;

    uint64_t seed;
    char threads[32], kernels[32];
    int (*poll)(void *user);
    void *user;
    fault failure;
} evidence;

/* Makes room for the arrays, unless they have it. */
bl_status evidence_prepare(evidence *self);
void evidence_release(evidence *self);

/* Puts the heads of the families in their order, and the unlabelled rows after them. */
bl_status evidence_shuffle(evidence *self);

/* Rows of one label and one kind, doubted or trusted, are a group. */
static inline int32_t evidence_group(const evidence *self, int64_t row)
{
    return 2 * self->labels[row] + (row >= self->doubted);
}

/* The labels at some positions, with 0 for a row that has none or lies past the end. */
void evidence_labels(const evidence *self, int64_t first, int64_t count, int32_t *labels);

/* Weights that undo the favours in the first `count` positions. Their mean is 1, among the doubted
 * rows and among the trusted. */
bl_status evidence_weights(evidence *self, int64_t count, double *weights);

/* A solver that takes one inner step, and L-BFGS outside; and a function. NULL without memory. */
bl_solver *evidence_solver(const evidence *self, const bl_graph *graph);
bl_function *evidence_function(const evidence *self, const bl_graph *graph, int count,
                               const bl_value *outputs);

/* Returns the status, unless the poll interrupts. */
bl_status evidence_poll(evidence *self, bl_status status);

/* Each polls, and records a failure: that of a call on the solver, or of running the function. */
bl_status evidence_check(evidence *self, const bl_solver *solver, bl_status status);
bl_status evidence_run(evidence *self, bl_function *function);

/* Rows of a 1 among 0s. */
bl_value one_hot(bl_graph *g, bl_value labels, int32_t classes);

/* A vector as a matrix of one column. */
static inline bl_value upright(bl_graph *g, bl_value vector)
{
    return bl_reshape(g, vector, 2, (int64_t[]){-1, 1});
}

static inline bl_value plus(bl_graph *g, double number, bl_value a)
{
    return bl_add(g, bl_scalar(g, number), a);
}

#endif
