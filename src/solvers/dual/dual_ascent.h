/* A large lower level in the dual form, by compiled steps of FISTA. It needs no factors. */
#ifndef BILEVEL_SOLVERS_DUAL_DUAL_ASCENT_H
#define BILEVEL_SOLVERS_DUAL_DUAL_ASCENT_H

#include "solvers/dual/dual_form.h"
#include "solvers/lower/newton.h"

enum {
    STEPS_IN_PROBE = 10
};

/* A point of a fixed-point iteration, and where its momentum has it look next. */
typedef struct momentum {
    variables at, ahead;
} momentum;

/* It starts as zeros. */
typedef struct dual_ascent {
    lower_level *lower;
    dual_form form;
    vector_space space; /* of p */
    momentum duals, adjoint;
    variables step, inertia; /* scalars: one, and one for each step in a probe */
    bool is_step_fixed;      /* it is the same at every x */
    uint64_t step_revision;  /* 1 more than that of the data which it is for */

    /* Each holds p as shares of its weights, and then its adjoint. */
    double *accepted, *latest;
    double out_of_reach; /* an accuracy that it has failed to get, or 0 */
    int64_t iterations;
} dual_ascent;

void dual_free(dual_ascent *self);

/* Sets it up, unless the lower level is small or has another form. Then `latest` stays NULL. */
bl_status dual_init(dual_ascent *self, lower_level *lower);
void dual_transfer(dual_ascent *self, archive *stored);

/* F is to be right to this share of its size plus `scale`. */
typedef struct accuracy {
    double share, scale;
} accuracy;

/* Goes on from `latest`. Without `is_solved`, another solver is to try. */
bl_status dual_solve(dual_ascent *self, accuracy wanted, double *y, sensitivity *found,
                     bool *is_solved);

/* dual_probes.c: each works at the stored p. */

/* The weight for each element of p. Tells whether the Hessian is diagonal and positive. */
bl_status dual_prepare(dual_ascent *self, double *weights, bool *is_diagonal);

/* The Hessian of the dual, without the bounds of y. */
product_rule dual_hessian;

/* Takes STEPS_IN_PROBE steps, and gives the slope that the momentum last went against. */
bl_status dual_advance(dual_ascent *self, momentum *which, double *uphill);

/* y, the duality gap, and what the kinks and the quadratic have added to f. */
bl_status dual_response(dual_ascent *self, double *y, double *gap_and_bulk);

/* The adjoint of y, or if that is NULL the hypergradient. */
bl_status dual_derive(dual_ascent *self, double *v, double *gradient);

#endif
