/* What a solver does differently for a single-loop method. */
#ifndef BILEVEL_SOLVERS_SINGLE_LOOP_H
#define BILEVEL_SOLVERS_SINGLE_LOOP_H

#include "solvers/solver.h"

/* Finds F, f and the direction for x on all the rows, at the loop's x and y. */
bl_status single_loop_learn(bl_solver *solver);

bl_status single_loop_step(bl_solver *solver);
bl_status single_loop_solve(bl_solver *solver, bl_callback callback, void *user);

#endif
