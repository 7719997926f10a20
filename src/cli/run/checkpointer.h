/* Keeps a run's checkpoint in the plan's folder: resumes from it, and decides when to save. */
#ifndef CLI_RUN_CHECKPOINTER_H
#define CLI_RUN_CHECKPOINTER_H

#include "run/run.h"
#include "run/snapshot.h"

typedef struct checkpointer {
    const plan *settings;
    const run_request *request;
    run *run;
    char *path; /* NULL in a process that writes no checkpoints */
    int lock;
    snapshot *latest;
    double last_save, last_copy; /* on the clock of seconds_now */
    bl_status ending;            /* of a resumed run that has no step left to take, else BL_OK */
} checkpointer;

/* With --resume, restores the configured solver and the run's history and seconds; a checkpoint
 * that does not fit ends the program as bad input. Without it, sets unfinished work aside. */
checkpointer checkpointer_begin(const plan *settings, const run_request *request, run *one,
                                bl_solver *solver);

/* Between steps: copies the state, and saves it if the interval has passed. */
void checkpointer_tend(checkpointer *self, bl_solver *solver, double seconds);

/* Saves the run, unless it failed. After Ctrl-C or SIGTERM, this ends the program. */
void checkpointer_end(checkpointer *self, bl_solver *solver, double seconds);

/* The path of a run's checkpoint without ".npz", for free(). */
char *checkpointer_stem(const plan *settings, const run_request *request, const char *steps);

#endif
