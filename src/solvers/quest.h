/* Method auto on a small problem: after BDA has had its turn, a search from several starts. */
#ifndef BILEVEL_SOLVERS_QUEST_H
#define BILEVEL_SOLVERS_QUEST_H

#include "solvers/solver.h"

/* With constraints the optimum is often at a jump of y, which BDA's steps can only creep up to. */
static inline int64_t steps_before_search(const bl_solver *solver)
{
    const int64_t size = solver->size + solver->phi.model.y.size;
    return solver->asked.graph->constraint_count > 0 ? 1 + 40 / size : 500;
}

/* Takes in how BDA ended, and returns BL_OK unless that failure ends the solve. */
bl_status begin_search(bl_solver *solver, bl_status ending);

/* Each start counts as an iteration. */
bl_status run_search(bl_solver *solver, bl_callback callback, void *user);

/* The diagnosis of a search's answer. */
void explain_search(const bl_solver *solver, diagnosis *found);

/* Warns if another method's y is not the follower's best response. */
bl_status challenge_response(bl_solver *solver, diagnosis *found);

#endif
