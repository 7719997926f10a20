/* The derivative of F through a solution of the lower level. */
#ifndef BILEVEL_SOLVERS_LOWER_ADJOINT_H
#define BILEVEL_SOLVERS_LOWER_ADJOINT_H

#include "solvers/lower/newton.h"

typedef struct sensitivity {
    double *v;          /* H^-1 dF/dy on the face; it starts from what it holds */
    double *gradient;   /* of F by x, through y too */
    double upper;       /* F */
    double shortfall;   /* what F would still change by, were y solved exactly */
    double rounding;    /* the most that rounding in y is likely to change F by */
    linear_solve solve; /* not definite if F slopes along a direction in which nothing curves */
} sensitivity;

/* `curved_at` is where to take the curvature: the solution, or a point beside it. */
bl_status differentiate(lower_solver *solver, bl_value objective, const lower_iterate *solution,
                        const double *curved_at, sensitivity *found);

#endif
