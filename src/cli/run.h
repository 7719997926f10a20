/* One run: a method and a K solve a problem. These figures are common to all commands. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "json_line.h"
#include "plan.h"

typedef struct run {
    const char *method;
    int64_t step_count; /* K */
    bl_status status;
    int64_t iterations;
    double seconds;    /* for the command to fill in, since they include its loading */
    double upper;      /* F; this and the next two are NaN after a failure */
    double lower;      /* f */
    double lower_step; /* as given or as chosen */
} run;

/* Configures the solver and solves, showing progress unless the plan is quiet. */
run run_solver(const plan *settings, bl_solver *solver, const char *method, const char *step_count);

/* Complains with the solver's message, and marks the run as failed. */
void run_fail(run *self, const bl_solver *solver, bl_status failure);

/* The worse of `so_far` and what this run's status means for the program. */
exit_status run_exit_status(const run *self, exit_status so_far);

/* A new object, to which the command adds figures of its own. */
json_t *run_as_json(const run *self);

#endif
