/* First-order descent on the lower level, which needs only the prox. */
#ifndef BILEVEL_SOLVERS_LOWER_FISTA_H
#define BILEVEL_SOLVERS_LOWER_FISTA_H

#include "solvers/lower/lower.h"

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

#endif
