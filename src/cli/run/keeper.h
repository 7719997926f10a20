/* Keeps a run's checkpoint in the plan's folder: resumes from it, and decides when to save. */
#ifndef CLI_RUN_KEEPER_H
#define CLI_RUN_KEEPER_H

#include "run/run.h"
#include "run/snapshot.h"

typedef struct keeper {
    const plan *settings;
    const run_request *request;
    run *run;
    char *path; /* NULL in a process that writes no checkpoints */
    int lock;
    snapshot *latest;
    double last_save, last_copy; /* on the clock of seconds_now */
    bl_status ending;            /* of a resumed run that has no step left to take, else BL_OK */
} keeper;

/* The K to run with. Before 0.2 a command without one meant 1000, and its checkpoint resumes so. */
const char *keeper_steps(const plan *settings, const run_request *request);

/* A flag's value in the checkpoint that --resume will find for a given K, or NaN. */
double keeper_stored_number(const plan *settings, const run_request *request,
                            const char *flag_name);

/* With --resume, restores the configured solver and the run's history and seconds; a checkpoint
 * that does not fit ends the program as bad input. Without it, sets unfinished work aside. */
keeper keeper_begin(const plan *settings, const run_request *request, run *one, bl_solver *solver);

/* Between steps: copies the state, and saves it if the interval has passed. */
void keeper_tend(keeper *self, bl_solver *solver, double seconds);

/* Saves the run, unless it failed. After Ctrl-C or SIGTERM, this ends the program. */
void keeper_end(keeper *self, bl_solver *solver, double seconds);

/* The path of a run's checkpoint without ".npz", for free(). */
char *keeper_stem(const plan *settings, const run_request *request, const char *steps);

#endif
