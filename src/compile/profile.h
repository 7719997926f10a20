/* Where a program's time goes. */
#ifndef BILEVEL_COMPILE_PROFILE_H
#define BILEVEL_COMPILE_PROFILE_H

#include "compile/program.h"

#include <stdio.h>

typedef struct program_profile {
    const program *program;
    int64_t runs;
    double seconds; /* on the wall clock */
    double *each;   /* instruction's seconds, summed over the threads */
} program_profile;

/* False when memory runs out. Free the profile either way. */
bool profile_init(program_profile *made, const program *compiled);
void profile_free(program_profile *made);

/* As program_run. */
void profile_run(program_profile *made, workspace *space, void *record);

/* In seconds: all the work, and the longest chain of it, which no number of threads shortens. */
typedef struct work_and_span {
    double work, span;
} work_and_span;

/* Adds the program's. */
void profile_add_up(const program_profile *made, work_and_span *total);

/* Lists the groups and instructions with their times, if the program has run. */
void profile_write(const program_profile *made, const char *title, FILE *text);

#endif
