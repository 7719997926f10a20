/* When a solve ends, and what it may then claim. */
#ifndef BILEVEL_SOLVERS_ENDING_H
#define BILEVEL_SOLVERS_ENDING_H

#include "solvers/solver.h"

/* Takes note of the point that a step starts from, or has reached. The second may fail the solve.
 */
bl_status note_departure(bl_solver *solver);
bl_status note_arrival(bl_solver *solver, double earlier_upper);

/* What a step need not pursue, since the test for an end will. */
double negligible_fall(const bl_solver *solver);

/* Whether it is time to test for an end. */
bl_status seems_settled(bl_solver *solver, bool *does);

/* With a settled x, or one that no step improves: the status to end with. It is BL_OK if the solve
 * should go on, which it does from a better x if that `may_move`. */
bl_status conclude(bl_solver *solver, bool is_settled, bool may_move);

#endif
