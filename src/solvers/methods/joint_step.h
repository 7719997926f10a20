/* What a single-loop method supplies: one step of y and of an auxiliary variable, and a direction
 * for x. */
#ifndef BILEVEL_SOLVERS_METHODS_JOINT_STEP_H
#define BILEVEL_SOLVERS_METHODS_JOINT_STEP_H

#include "solvers/problem/model.h"

typedef struct joint_step {
    bl_graph *graph;
    const model *model;
    bl_value F, f;    /* on this iteration's mini-batches */
    bl_value rho, mu; /* the step of y, and the weight on F in a blend f + mu F */
    value_list y, auxiliary;
    value_array next_y, next_auxiliary; /* for the method to fill */

    /* For `saga_estimate`. */
    value_list stored, means;
    bl_value trust, share;
    value_array terms, next_means;
} joint_step;

typedef struct joint_rules {
    /* Returns a scalar whose gradient in x is the direction. */
    bl_value (*step)(joint_step *at);
    bool aggregates;     /* it uses mu, and so can tell the lower level's solutions apart */
    bool auxiliary_is_y; /* the auxiliary starts as y does, and not at 0 */
    bool uses_saga;      /* two for each tensor of y */
} joint_rules;

/* A term on this batch, less its stored value on this batch, plus the mean of all that are stored.
 * Where nothing is stored it is the term itself. */
bl_value saga_estimate(joint_step *at, bl_value term);

/* Appends a proximal step from each tensor of `from` to `next`, and the points before the prox, as
 * constants, to `points`. */
void step_down(joint_step *at, bl_value objective, value_list from, value_array *points,
               value_array *next);

#endif
