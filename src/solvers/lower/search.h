/* The search for a better response, at any size: Newton's method from seeded starts. */
#ifndef BILEVEL_SOLVERS_LOWER_SEARCH_H
#define BILEVEL_SOLVERS_LOWER_SEARCH_H

#include "solvers/lower/solve.h"

/* A local solve on a small budget, in place. */
bl_status respond_from(lower_solver *solver, double *y, lower_ending *ending);

/* Solves from `y` and from `rival`, and leaves the better of each block in the first and the other
 * in the second. A start that leads nowhere loses. */
bl_status race_responses(lower_solver *solver, double *y, double *rival);

/* Improves a local solution from as many starts as gain, within a budget of work. Unless the search
 * `is_global`, it only leaves a saddle. */
bl_status search_responses(lower_solver *solver, bool is_global, double *y, bool *has_gained);

#endif
