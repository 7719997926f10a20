/* A problem file, with the plan that its `option` lines and the command line make together. */
#ifndef CLI_SOLVE_PROBLEM_H
#define CLI_SOLVE_PROBLEM_H

#include "run/fingerprint.h"
#include "run/history.h"
#include "run/plan.h"

typedef struct variable {
    const char *name;
    bl_value value;
    int64_t offset; /* among the elements of its level */
    int64_t size;
} variable;

/* The variables of x or of y, or the constraints, in order of declaration. */
typedef struct level {
    variable *variables;
    int count;
    int64_t size;
} level;

typedef struct problem {
    const char *path;
    int number; /* from 1 among several problems, else 0 */
    bl_problem_file *file;
    fingerprint data; /* of the file, and the data that it loads */
    arguments *given;
    plan settings;
    level x;
    level y;
    level constraints;
    level reports;
    tracker elements; /* of x, when it has few */
    double loading_seconds;
} problem;

/* Complains and returns false at the first fault. Release the problem either way; until then it
 * must stay where it is. */
bool problem_load(problem *self, const char *path, int number, const arguments *command_line);
void problem_release(problem *self);

/* Reads all variables of a level into one flat array, by bl_solver_read or its like. */
typedef bl_status (*variable_reader)(bl_solver *, bl_value, double *, int64_t);
bl_status level_read(const level *self, bl_solver *solver, variable_reader read, double *numbers);

#endif
