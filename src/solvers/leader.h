/* The upper constraints. Each time that the outer loop ends, their multipliers change. */
#ifndef BILEVEL_SOLVERS_LEADER_H
#define BILEVEL_SOLVERS_LEADER_H

#include "solvers/solver.h"

/* Given how a step ended: the same status if it stands, or BL_OK if the loop is to go on. */
bl_status meet_upper_constraints(bl_solver *solver, bl_status ending, bool may_move);

#endif
