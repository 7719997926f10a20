/* The inside of a solver for a problem file's text, for tests of single algorithms. */
#ifndef TESTS_SUPPORT_JOBS_H
#define TESTS_SUPPORT_JOBS_H

#include "solvers/api/solver.h"
#include "support/support.h"

typedef struct parsed {
    bl_problem_file *file;
    bl_solver *solver;
    job *work;
} parsed;

static inline parsed parsed_from(const char *text)
{
    parsed made = {.file = bl_problem_file_create(BL_F64)};
    if (bl_problem_file_parse(made.file, "test", text, (int64_t)strlen(text)) != BL_OK)
        fail_msg("%s", bl_problem_file_error(made.file));
    made.solver = bl_solver_create(bl_problem_file_graph(made.file));
    made.work = &made.solver->job;
    assert_status(made.solver, job_ready(made.work), BL_OK);
    return made;
}

static inline void parsed_release(const parsed *self)
{
    bl_solver_destroy(self->solver);
    bl_problem_file_destroy(self->file);
}

#endif
