/* Under an l1 penalty most of y stays at 0, so Newton's method needs few columns of the Hessian.
 * They are kept from one solve to the next, and one product gives a column for each block. */
#ifndef BILEVEL_SOLVERS_LOWER_WORKING_SET_H
#define BILEVEL_SOLVERS_LOWER_WORKING_SET_H

#include "solvers/linear/box_qp.h"
#include "solvers/lower/active_set.h"

typedef struct candidate {
    double urge;
    int32_t element;
} candidate;

typedef struct working_block {
    candidate *members; /* the chosen ones come first */
    int size, chosen, slots;
    scaled_factor factor;
} working_block;

/* One of zeros suits nothing. */
typedef struct working_set {
    lower_level *lower;
    int32_t block_count;
    int most_chosen, most_slots; /* in a block */
    working_block *blocks;
    candidate *members;

    /* Results depend on these alone, and not on which columns happen to be kept. */
    double *taken_at; /* the (x, y) that the columns belong to */
    double debt;      /* products that fresh ones would have saved; infinite before the first */

    uint64_t data_revision; /* of the columns */
    int32_t *slot_of;       /* for each element, the product that holds its column; or -1 */
    double *columns, *numbers;
    int *orders;
    int32_t column_room, number_room;
} working_set;

/* Free it even when this fails. */
bl_status working_set_init(working_set *made, lower_level *lower);
void working_set_free(working_set *made);
void working_set_forget(working_set *made);
void working_set_transfer(working_set *set, archive *stored);

static inline bool working_set_suits(const working_set *set)
{
    return set->lower && set->lower->model->known.is_made &&
           set->lower->model->known.follower.is_convex;
}

typedef enum model_step {
    STEP_IS_NONE, /* too much of y is not 0 */
    STEP_IS_PARTIAL,
    STEP_IS_WHOLE
} model_step;

/* The move to the minimum of Newton's model, over what is off 0 and what most wants to leave it. */
bl_status working_set_step(working_set *set, const y_bounds *bounds, const lower_iterate *at,
                           double *direction, model_step *kind);

/* After a step: the share of the residual that the columns' age has left. */
double working_set_judge(working_set *set, const lower_iterate *from, const lower_iterate *to);

/* Solves for the free elements by conjugate gradients, unless they are too many or singular. */
bl_status working_set_solve(working_set *set, const linearised *at, const double *is_free,
                            const double *right, double *solution, linear_solve *solve,
                            bool *is_solved);

#endif
