/* Choosing among many solutions of the lower level: the one with the least preference R.
 *
 * The minimiser of f + g + w R tends to it as w falls to 0, with an error of the order of w. So two
 * small weights, extrapolated to 0, give it and its derivative. */
#ifndef BILEVEL_SOLVERS_LOWER_TIKHONOV_H
#define BILEVEL_SOLVERS_LOWER_TIKHONOV_H

#include "solvers/lower/solve.h"

/* `weight` is 0 at first, and is lowered whenever it proves too large. The shortfall that is found
 * is an estimate of the error in F. */
bl_status tikhonov_path(lower_solver *solver, bl_value preference, double *weight,
                        lower_iterate *solution, sensitivity *found, lower_ending *ending);

#endif
