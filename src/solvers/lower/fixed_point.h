/* The derivative through a fixed point of the plain step T. It solves
 *
 *     v = dF/dy + (dT/dy)' v,
 *
 * and gives dF/dx + (dT/dx)' v. Without a prox or bounds, s v is the usual H^-1 dF/dy. */
#ifndef BILEVEL_SOLVERS_LOWER_FIXED_POINT_H
#define BILEVEL_SOLVERS_LOWER_FIXED_POINT_H

#include "solvers/lower/lower.h"

/* Give `solve` its limits. The gradient is from as far as it got. */
bl_status through_fixed_point(const linearised *at, linear_solver *solver, linear_solve *solve,
                              double *gradient);

#endif
