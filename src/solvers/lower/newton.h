/* Solving the lower level to a tolerance, by Newton's method on its faces. */
#ifndef BILEVEL_SOLVERS_LOWER_NEWTON_H
#define BILEVEL_SOLVERS_LOWER_NEWTON_H

#include "solvers/lower/reduced_hessian.h"
#include "solvers/lower/working_set.h"

#define ROUGH_TOLERANCE 1e-2 /* for the first steps of a solve */

enum {
    USUAL_BUDGET = 40000 /* gradients and Hessian products at one x */
};

typedef struct lower_solver {
    lower_level *lower;
    y_bounds bounds;
    system_solver systems;
    working_set sparse;
    double tolerance;   /* on the last step, relative to y */
    int64_t budget;     /* the count of products at which to give up */
    int64_t iterations; /* a count, for callers to reset */
} lower_solver;

static inline bool uses_working_set(const lower_solver *solver, bl_value minimised)
{
    return working_set_suits(&solver->sparse) && minimised == solver->lower->model->curved;
}

typedef enum lower_ending {
    LOWER_SOLVED,
    LOWER_UNDEFINED, /* at the start */
    LOWER_INFEASIBLE,
    LOWER_UNBOUNDED,
    LOWER_RUNS_OFF, /* it levels out, but has no minimiser */
    LOWER_STUCK,    /* no step helps, as at a kink of f */
    LOWER_TOO_FLAT, /* it is strictly convex, but by less than rounding */
    LOWER_UNFINISHED
} lower_ending;

/* Minimises `objective`, which is f + g without the absolute values, from `at->y`. */
bl_status newton(lower_solver *solver, bl_value objective, lower_iterate *at, lower_ending *ending);

/* The tolerance beyond which only rounding is left. */
static inline double tightest_tolerance(const lower_level *lower)
{
    return is_double(lower) ? 1e-10 : 1e-5;
}

/* That of a final result. For a large y, each digit costs as much as the first. */
static inline double final_tolerance(const lower_level *lower)
{
    return lower->space.size > 256 && is_double(lower) ? 1e-7 : tightest_tolerance(lower);
}

/* adjoint.c: the derivative of F through a solution. */

typedef struct sensitivity {
    double *v;          /* H^-1 dF/dy on the face; it starts from what it holds */
    double *gradient;   /* of F by x, through y too */
    double upper;       /* F */
    double shortfall;   /* what F would still change by, were y solved exactly */
    double rounding;    /* the most that rounding in y is likely to change F by */
    bool is_unique;     /* the solution is known to be the only one */
    linear_solve solve; /* not definite if F slopes along a direction in which nothing curves */
} sensitivity;

/* `curved_at` is where to take the curvature: the solution, or a point beside it. */
bl_status differentiate(lower_solver *solver, bl_value objective, const lower_iterate *solution,
                        const double *curved_at, sensitivity *found);

#endif
