/* The inside of the public solver, which only the files of this folder see. */
#ifndef BILEVEL_SOLVERS_API_SOLVER_H
#define BILEVEL_SOLVERS_API_SOLVER_H

#include "solvers/drivers/answer.h"

#include <bilevel/solver.h>

struct bl_solver {
    job job;
    char *profile;
    char plan[320];
};

static inline bl_status solver_ready(bl_solver *solver)
{
    return solver ? job_ready(&solver->job) : BL_BAD_ARGUMENT;
}

/* migration.c: lists the sections of progress in versions 1 to 3. `current` lists what the job
 * would save today. Returns false if the numbers do not fit it. */
bool migrate_progress(const job *work, const archive *current, const double *numbers, int64_t count,
                      archive *stored);

#endif
