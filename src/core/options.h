/* The values of the options. One table in options.c describes and validates them. */
#ifndef BILEVEL_CORE_OPTIONS_H
#define BILEVEL_CORE_OPTIONS_H

#include "core/fault.h"

#include <bilevel/problem.h>

#include <stdbool.h>
#include <stdint.h>

/* Each choice lists its words in the order of its enum. */
typedef enum inner_id {
    INNER_GD,
    INNER_MOMENTUM,
    INNER_NESTEROV,
    INNER_ADAM
} inner_id;
typedef enum optimizer_id {
    OPTIMIZER_AUTO,
    OPTIMIZER_GD,
    OPTIMIZER_ADAM,
    OPTIMIZER_LBFGS
} optimizer_id;
typedef enum tape_policy {
    TAPE_AUTO,
    TAPE_KEEP,
    TAPE_RECOMPUTE,
    TAPE_CHECKPOINT
} tape_policy;
typedef enum kernel_level {
    KERNELS_AUTO,
    KERNELS_PLAIN,
    KERNELS_BASELINE,
    KERNELS_AVX2,
    KERNELS_AVX512
} kernel_level;

enum {
    MAX_OPTION_TEXT = 256,
    SCHEDULE_COUNT = BL_LOWER_WEIGHT + 1
};

/* A number that may be "auto" is NaN then, and a whole number 0. */
typedef struct options {
    int method;
    int64_t steps;
    int64_t truncate;
    char schedule[SCHEDULE_COUNT][MAX_OPTION_TEXT]; /* by bl_schedule */
    double gamma;
    int inner;
    double momentum;
    int warm_start;
    int64_t tasks;
    int adapt;
    int64_t linear_iters;
    double linear_tol;
    int optimizer;
    double lr;
    int64_t iters;
    double tol;
    int64_t seed;
    int64_t threads;
    int64_t memory;
    int tape;
    int kernels;
} options;

/* What a change to an option puts out of date; each includes those before it. */
typedef enum option_reach {
    REACH_NOTHING,
    REACH_WORKSPACES,
    REACH_OPTIMIZER,
    REACH_RESULTS,
    REACH_PROGRAMS
} option_reach;

options options_default(void);

/* Sets `reach` to REACH_NOTHING when the value is refused or unchanged. */
bl_status options_set(options *all, const char *name, const char *text, option_reach *reach,
                      fault *failure);

int options_threads(const options *all);

#endif
