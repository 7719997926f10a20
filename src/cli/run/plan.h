/* What the solver flags ask for: every method with every K, and the options that they share. */
#ifndef CLI_RUN_PLAN_H
#define CLI_RUN_PLAN_H

#include "command.h"
#include "text_list.h"

#include <bilevel/bilevel.h>

/* The flags that plan_read needs beside the library's options, for a command's list. */
// clang-format off
#define PLAN_FLAGS(default_dtype, default_diagnose)                                  \
    {"dtype", "TYPE", default_dtype, "the type of real numbers", "f32 or f64"},      \
    {"out", "DIR", .help = "write the report and each run's checkpoint there"},      \
    {.name = "resume", .help = "go on from the checkpoints in --out"},               \
    {"save-every", "S", "30", .help = "seconds between checkpoints"},                \
    {"minutes", "M", .help = "end each run after this long, if its iters last"},     \
    {.name = "profile", .help = "show where a hypergradient's time goes"},           \
    {.name = "check", .help = "test the hypergradient against finite differences"},  \
    {"diagnose", "WORD", default_diagnose, "test the lower level", "on or off"},     \
    {.name = "json", .help = "print one JSON object for each run, and no table"},    \
    {.name = "quiet", .help = "show no progress"}
// clang-format on

#define SEEDS_FLAG                                                                               \
    {                                                                                            \
        "seeds", "N", .help = "repeat each run with N seeds from --seed on, and show the median" \
    }

typedef struct plan {
    const arguments *given;
    text_list methods;
    text_list step_counts; /* the values of K */
    bl_dtype dtype;
    const char *out;      /* the folder for the report and the checkpoints, or NULL */
    bool has_checkpoints; /* also in the processes that write nothing, whose `out` is NULL */
    double minutes;       /* for each run; infinite without a limit */
    double save_interval; /* seconds */
    int64_t seeds;        /* runs of each method */
    bool resume;
    bool check;
    bool profile;
    bool diagnose;
    bool json;
    bool quiet;
} plan;

/* Has the library check every option, so that a slip shows before any data is loaded. Complains
 * and returns false at the first. Release the plan either way. */
bool plan_read(plan *self, const arguments *given);
void plan_release(plan *self);

/* The type that a plan would have, before anything is checked. */
bl_dtype plan_dtype(const arguments *given);

/* Gives a solver the plan's options, with this method and K. */
bl_status plan_configure(const plan *self, bl_solver *solver, const char *method,
                         const char *step_count);

/* Complains of the option that a message of the library opens with, at its place in a file. */
void plan_complain(const plan *self, const char *message);

/* The value of a numeric option, such as "seed". */
double plan_number(const plan *self, const char *option);

#endif
