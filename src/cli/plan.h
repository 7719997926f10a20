/* What the solver flags ask for: every method with every K, and the options that they share. */
#ifndef CLI_PLAN_H
#define CLI_PLAN_H

#include "command.h"

#include <bilevel/bilevel.h>

/* The flags that plan_read needs beside the library's options, for a command's list. */
// clang-format off
#define PLAN_FLAGS(default_dtype)                                                    \
    {"dtype", "TYPE", default_dtype, "the type of real numbers", "f32 or f64"},      \
    {.name = "json", .help = "print one JSON object for each run, and no table"},    \
    {.name = "quiet", .help = "show no progress"}
// clang-format on

typedef struct word_list {
    char *storage;
    const char **words;
    int count;
} word_list;

typedef struct plan {
    const arguments *given;
    word_list methods;
    word_list step_counts; /* the values of K */
    bl_dtype dtype;
    bool json;
    bool quiet;
} plan;

/* Has the library check every option, so that a slip shows before any data is loaded. Complains
 * and returns false at the first. Release the plan either way. */
bool plan_read(plan *self, const arguments *given);
void plan_release(plan *self);

/* Gives a solver the plan's options, with this method and K. */
bl_status plan_configure(const plan *self, bl_solver *solver, const char *method,
                         const char *step_count);

/* The value of a numeric option, such as "seed". */
double plan_number(const plan *self, const char *option);

#endif
