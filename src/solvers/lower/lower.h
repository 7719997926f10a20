/* The lower level at the model's x, apart from any method.
 *
 * T(y) = P(y - s df/dy) is one plain step, with P the prox followed by the bounds. The lower
 * level's solutions are its fixed points. D is the Jacobian of P, and H the Hessian of f. */
#ifndef BILEVEL_SOLVERS_LOWER_LOWER_H
#define BILEVEL_SOLVERS_LOWER_LOWER_H

#include "solvers/linear/linear.h"
#include "solvers/problem/model.h"

typedef struct lower_level {
    model *model;
    vector_space space, x_space; /* of y, and of x */
    double epsilon;              /* of the graph's type */
    bl_value F, f;
    variables step, tikhonov_weight; /* scalars, for probes */
    variables adjoint_multipliers;   /* one for each lower constraint c */
    bl_value adjoint_term;           /* their product with c */
    bl_value fully_active; /* f, with the curvature that the constraints would add if all held y */
} lower_level;

/* Free it even when this fails. `x_space` is for the caller to set, once x is complete. */
bl_status lower_init(lower_level *made, model *problem);
void lower_free(lower_level *made);

/* What rounding can add up to over a computation, relative to its result. */
static inline double rounding_of(const lower_level *lower)
{
    return 1e3 * lower->epsilon;
}

/* On a hypergradient: about the root of the rounding in a double, and ten times that in a float. */
static inline double usual_gradient_tolerance(const lower_level *lower)
{
    return lower->model->graph->real == BL_F64 ? 1e-8 : 1e-6;
}

bl_status keep_in_bounds(lower_level *lower, double *y);

/* An objective's value and its gradient in y. Either may be NULL. */
bl_status value_and_gradient(lower_level *lower, bl_value objective, const double *y, double *value,
                             double *gradient);

/* An objective, usually f, linearised at y. Of many products in a row, only the first works out
 * what does not depend on v. */
typedef struct linearised {
    lower_level *lower;
    bl_value objective;
    const double *y;
    double step; /* s, for what involves T */
} linearised;

/* T(y), and df/dy. */
bl_status plain_step(const linearised *at, double *next, double *gradient);

typedef bl_status product_rule(const void *at, const double *v, double *product);
product_rule hessian;      /* H v */
product_rule free_part;    /* D v */
product_rule free_hessian; /* D (I - dT/dy)' v / s: the curvature of f + g where nothing holds y */
product_rule step_back;    /* (dT/dy)' v */
product_rule through_x;    /* dF/dx + (dT/dx)' v, which has the size of x */

static inline linear_operator operator_at(const linearised *at, product_rule *product)
{
    return (linear_operator){&at->lower->space, product, .context = at};
}

#endif
