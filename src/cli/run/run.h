/* One run: a method and a K solve a problem. These figures are common to all commands. */
#ifndef CLI_RUN_RUN_H
#define CLI_RUN_RUN_H

#include "json_line.h"
#include "run/fingerprint.h"
#include "run/history.h"
#include "run/plan.h"

/* How much of each budget a run has used, from 0 to 1. */
typedef struct budget_use {
    double iterations, time;
} budget_use;

/* A command's own work before each outer step, such as setting the learning rate. */
typedef struct step_callback {
    bl_status (*before_step)(struct step_callback *self, bl_solver *solver, budget_use used);
    char remark[48]; /* for the progress bar */
} step_callback;

/* What these point to must outlive the run. */
typedef struct run_request {
    const char *problem; /* the path of its file or its data */
    fingerprint data;    /* of what is at that path; only checkpoints need it */
    bool is_interpreted; /* reading it took choices, which earlier releases made otherwise */
    const char *method;
    const char *step_count;
    const tracker *tracked;       /* for the history, or NULL */
    step_callback *step_callback; /* or NULL */
    double progress_delay;        /* seconds */
    int problem_number;           /* from 1 when the command has several problems, else 0 */
    int repeat;                   /* from 0, and added to the seed */
} run_request;

/* A figure that does not exist is NaN, as all are after a failure. */
typedef struct run {
    const char *problem;
    const char *method;
    char *steps;        /* K as it was asked for: "auto", or a whole number */
    int64_t step_count; /* K as it was last used */
    char *label;        /* such as "bda with K = 50" */
    int repeat;
    int64_t seed;
    bl_status status;
    bool is_out_of_time; /* the status is then BL_STOPPED */
    bool is_unsaved;     /* its last checkpoint, or a file of results, could not be written */
    int64_t iterations;
    double seconds;     /* before a resume; the command adds its own, with its loading */
    double check_error; /* from --check */
    double stats[BL_STAT_PROVED + 1]; /* by bl_stat, at the final x */
    text_list notes;
    text_list warnings;
    char *plan;      /* what was recognised, and which driver ran; or NULL */
    char *failure;   /* the solver's message, or NULL */
    history history; /* empty unless the plan has a folder for a report */
} run;

/* Configures the solver, checks it if the plan says so, solves with progress, and diagnoses. With a
 * folder it keeps a checkpoint, and may end the program; see checkpointer.h. */
run run_solver(const plan *settings, bl_solver *solver, const run_request *request);
void run_release(run *self);

/* Complains with the solver's message, and marks the run as failed. */
void run_fail(run *self, const bl_solver *solver, bl_status failure);

/* The worse of `so_far` and what this run's status means for the program. */
exit_status run_exit_status(const run *self, exit_status so_far);

/* Such as "converged" or "out_of_time". */
const char *run_status_name(const run *self);

/* How many solutions the lower level has: "one", "many" or "unknown". */
const char *run_solutions(const run *self);

/* A new object, to which the command adds figures of its own. */
json_t *run_as_json(const run *self);

#endif
