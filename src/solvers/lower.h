/* The lower level on its own, apart from any method. */
#ifndef BILEVEL_SOLVERS_LOWER_H
#define BILEVEL_SOLVERS_LOWER_H

#include "solvers/solver.h"

typedef struct lower_solution {
    double *y;
    double value;    /* f + g */
    double residual; /* the norm of (y - T(y)) / s */
    double enough;   /* the residual that counts as solved there */
    bool is_solved;
} lower_solution;

/* All of it follows from y_0, so that it is the same whichever method ran. */
typedef struct lower_goal {
    double step; /* to begin with */
    double first_residual, first_norm;
    int64_t iterations;
} lower_goal;

/* The residual at y, for steps of this size. Leaves T(y) in spare 0, and df/dy in spare 1. */
bl_status lower_residual(bl_solver *solver, const double *y, double step, double *residual);

bl_status lower_value(bl_solver *solver, const double *y, double *value);

/* Descends from solution->y. Uses spares 0 to 4. */
bl_status solve_lower(bl_solver *solver, const lower_goal *goal, lower_solution *solution);

typedef struct verdict {
    enum {
        ONE_SOLUTION,
        MANY_SOLUTIONS,
        NOT_SOLVED,
        TOO_FLAT_TO_TELL
    } kind;
    double distance;   /* to another solution */
    double upper_fall; /* from descent's solution to a better one, or 0 */
} verdict;

/* Whether the solution that descent reaches from y_0 has others beside it. Uses all the spares. */
bl_status test_singleton(bl_solver *solver, const lower_goal *goal, verdict *found);

#endif
