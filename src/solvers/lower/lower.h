/* The lower level at the model's x, apart from any method.
 *
 * T(y) = P(y - s df/dy) is one plain step, with P the prox followed by the bounds. The lower
 * level's solutions are its fixed points. D is the Jacobian of P, and H the Hessian of f. */
#ifndef BILEVEL_SOLVERS_LOWER_LOWER_H
#define BILEVEL_SOLVERS_LOWER_LOWER_H

#include "solvers/linear/linear.h"
#include "solvers/problem/model.h"

#include <math.h>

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

#define LEAST_SIZE 1e-3 /* a size counts as no less than this share of the usual one */

static inline bool is_double(const lower_level *lower)
{
    return lower->model->graph->real == BL_F64;
}

/* What rounding can add up to over a computation, relative to its result. */
static inline double rounding_of(const lower_level *lower)
{
    return 1e3 * lower->epsilon;
}

/* On a hypergradient: about the root of the rounding in a double, and ten times that in a float. */
static inline double usual_gradient_tolerance(const lower_level *lower)
{
    return is_double(lower) ? 1e-8 : 1e-6;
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

/* fista.c: first-order descent, which needs only the prox. */

/* T(y) and df/dy, and the norm of (y - T(y)) / s. */
typedef struct step_taken {
    const double *next, *gradient;
    double residual;
} step_taken;

/* Its vectors last until the next call. */
bl_status take_step(lower_level *lower, const double *y, double step, step_taken *taken);

/* 1 over the steepest curvature of f at y, or 1 where none shows. */
bl_status safe_step(lower_level *lower, const double *y, double *step);

/* Moves y as plain steps would in the end, but sooner. Takes at most `*iterations`, and leaves
 * there how many it took. */
bl_status fista(lower_level *lower, double *y, int64_t *iterations, bool *is_solved);

/* curvature.c */

/* The ends of the spectra of the Hessians in y, over all the points sampled. */
typedef struct curvatures {
    spectrum lower, upper;
} curvatures;

#define NONE_SAMPLED ((curvatures){{NAN, NAN}, {NAN, NAN}})

/* Widens `sampled` by the curvature at `centre` and at seeded points around it. */
bl_status sample_curvature(lower_level *lower, bl_value f, const double *centre, bool with_upper,
                           curvatures *sampled);

/* Whether the lower level is convex at the model's x: by its graph, or for a quadratic by its
 * Hessian, which is the same at every y. This y is a stationary point. */
bl_status is_convex_at_x(lower_level *lower, const double *y, bool *is_convex);

/* fixed_point.c: solves v = dF/dy + (dT/dy)' v, and gives dF/dx + (dT/dx)' v. Without a prox or
 * bounds, s v is the usual H^-1 dF/dy. */

/* Give `solve` its caps. The gradient is from as far as it got. */
bl_status through_fixed_point(const linearised *at, linear_solver *solver, linear_solve *solve,
                              double *gradient);

#endif
