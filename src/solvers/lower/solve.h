/* Solving the lower level, and the derivative of F through the solution, by the means that suit it.
 */
#ifndef BILEVEL_SOLVERS_LOWER_SOLVE_H
#define BILEVEL_SOLVERS_LOWER_SOLVE_H

#include "solvers/lower/augmented_lagrangian.h"
#include "solvers/lower/newton.h"

enum {
    MANY_ELEMENTS = 4 /* of y, from which a search also moves them one at a time */
};

/* Does nothing to one that is set up. A zeroed one is not. */
bl_status lower_solver_init(lower_solver *made, lower_level *lower);
void lower_solver_free(lower_solver *made);

/* Forgets what earlier solves have taught it. */
void lower_solver_renew(lower_solver *solver);

/* Call at each new x. The budget counts gradients and Hessian products. */
bl_status lower_solver_begin(lower_solver *solver, double tolerance, int64_t budget);

/* Minimises f + g from `at->y`, and fills in the rest of the iterate. */
bl_status solve_lower(lower_solver *solver, lower_iterate *at, lower_ending *ending);

/* Ends where descent from the start of y does, and so RHG. It spends `budget` twice at most. */
bl_status solve_as_descent_does(lower_solver *solver, int64_t budget, lower_iterate *at,
                                lower_ending *ending);

/* Solves again from a point `reach` away along a direction, and keeps the multipliers. */
bl_status solve_from_perturbed(lower_solver *solver, const lower_iterate *solution,
                               const double *direction, double reach, lower_iterate *other,
                               lower_ending *ending);

/* Whether two solutions differ in f + g by no more than rounding. */
bool have_equal_values(const lower_solver *solver, const lower_iterate *one,
                       const lower_iterate *other);

typedef enum derivative_kind {
    DERIVATIVE_FOUND,
    DERIVATIVE_UNFINISHED,
    DERIVATIVE_TIED /* F differs among many solutions; `found->solve.flat` leads to another */
} derivative_kind;

/* Where the solution proves to be a saddle, this moves it to a better one. */
bl_status differentiate_solution(lower_solver *solver, lower_iterate *solution, sensitivity *found,
                                 derivative_kind *kind);

/* What an ending other than LOWER_SOLVED means, as a clause. */
const char *lower_ending_text(lower_ending ending);

/* Declares an iterate with vectors of its own. */
#define TAKE_ITERATE(space, name) \
    lower_iterate name = {0};     \
    TAKE_SOME_VECTORS(space, &(name), offsetof(lower_iterate, value) / sizeof(double *))

/* tikhonov.c: of many solutions, the one with the least preference R. */

/* `weight` is 0 at first, and is lowered whenever it proves too large. The shortfall that is found
 * is an estimate of the error in F. */
bl_status tikhonov_path(lower_solver *solver, bl_value preference, double *weight,
                        lower_iterate *solution, sensitivity *found, lower_ending *ending);

#endif
