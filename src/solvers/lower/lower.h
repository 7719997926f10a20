/* The lower level at the model's x, apart from any method.
 *
 * T(y) = P(y - s df/dy) is one plain step, with P the prox followed by the bounds. The lower
 * level's solutions are its fixed points. D is the Jacobian of P, and H the Hessian of f. */
#ifndef BILEVEL_SOLVERS_LOWER_LOWER_H
#define BILEVEL_SOLVERS_LOWER_LOWER_H

#include "solvers/linear/krylov.h"
#include "solvers/problem/model.h"

typedef struct lower_level {
    model *model;
    vector_space space, x_space; /* of y, and of x */
    double epsilon;              /* of the graph's type */
    bl_value F, f;
} lower_level;

lower_level lower_of(model *problem);

bl_status lower_start(lower_level *lower, double *y);
bl_status keep_in_bounds(lower_level *lower, double *y);

/* An objective's value and its gradient in y. Either may be NULL. */
bl_status slope_of(lower_level *lower, bl_value objective, const double *y, double *value,
                   double *slope);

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
    return (linear_operator){&at->lower->space, product, at, NULL};
}

#endif
