/* Solving the lower level, and the derivative of F through the solution, by the means that suit it.
 */
#ifndef BILEVEL_SOLVERS_LOWER_SOLVE_H
#define BILEVEL_SOLVERS_LOWER_SOLVE_H

#include "solvers/lower/adjoint.h"
#include "solvers/lower/multipliers.h"

/* Free it even when this fails. */
bl_status lower_solver_init(lower_solver *made, lower_level *lower);
void lower_solver_free(lower_solver *made);

/* Call at each new x. The budget counts gradients and Hessian products. */
bl_status lower_solver_begin(lower_solver *solver, double tolerance, int64_t budget);

/* Minimises f + g from `at->y`, and fills in the rest of the spot. */
bl_status solve_lower(lower_solver *solver, spot *at, lower_ending *ending);

/* Solves again from a point `reach` away along a direction, and keeps the multipliers. */
bl_status solve_from_aside(lower_solver *solver, const spot *solution, const double *direction,
                           double reach, spot *other, lower_ending *ending);

/* Whether two solutions differ in f + g by no more than rounding. */
bool are_level(const lower_solver *solver, const spot *one, const spot *other);

typedef enum derivative_kind {
    DERIVATIVE_FOUND,
    DERIVATIVE_UNFINISHED,
    DERIVATIVE_TIED /* F differs among many solutions; `found->solve.flat` leads to another */
} derivative_kind;

/* Where the solution proves to be a saddle, this moves it to a better one. */
bl_status derive_at(lower_solver *solver, spot *solution, sensitivity *found,
                    derivative_kind *kind);

/* What an ending other than LOWER_SOLVED means, as a clause. */
const char *lower_ending_text(lower_ending ending);

/* Declares a spot with vectors of its own. */
#define TAKE_SPOT(space, name) \
    spot name = {0};           \
    TAKE_SOME_VECTORS(space, &(name), offsetof(spot, value) / sizeof(double *))

#endif
