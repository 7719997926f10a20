/* The diagnosis of a single loop. */
#ifndef BILEVEL_SOLVERS_SECOND_OPINION_H
#define BILEVEL_SOLVERS_SECOND_OPINION_H

#include "solvers/solver.h"

/* Makes a new solver that solves the lower level, at the loop's x and from its y. It may be NULL,
 * and is the caller's to destroy. */
bl_status consult(bl_solver *solver, bl_solver **exact);

/* Adds what that solver finds, once it has solved the lower level and been diagnosed. */
void compare_with(const bl_solver *solver, bl_solver *exact, diagnosis *found);

#endif
