/* Solving the lower level by first-order descent. */
#ifndef BILEVEL_SOLVERS_LOWER_DESCENT_H
#define BILEVEL_SOLVERS_LOWER_DESCENT_H

#include "solvers/lower/lower.h"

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

/* T(y) and df/dy, and the norm of (y - T(y)) / s. */
typedef struct step_taken {
    const double *next, *gradient;
    double residual;
} step_taken;

/* Its vectors last until the next call. */
bl_status take_step(lower_level *lower, const double *y, double step, step_taken *taken);

/* Descends from solution->y. */
bl_status descend(lower_level *lower, const lower_goal *goal, lower_solution *solution);

#endif
