/* The values of a solver's options. The table in option_table.c describes and validates them. */
#ifndef BILEVEL_SOLVERS_PROBLEM_OPTIONS_H
#define BILEVEL_SOLVERS_PROBLEM_OPTIONS_H

#include "compile/engine.h"
#include "graph/graph.h"

typedef enum inner_id {
    INNER_AUTO,
    INNER_GD,
    INNER_MOMENTUM,
    INNER_NESTEROV,
    INNER_ADAM
} inner_id;

enum {
    SPARSE_AUTO = 0,
    SPARSE_OFF = 1,
    MAX_OWN_OPTIONS = 16,
    USUAL_STEPS = 1000
};

typedef union own_value {
    int choice;
    int64_t whole;
    double number;
} own_value;

typedef struct options {
    int method;
    int64_t steps;
    char schedule[SCHEDULE_COUNT][MAX_OPTION_TEXT]; /* by bl_schedule */
    double gamma;
    int inner;
    double momentum;
    int warm_start;
    int64_t tasks;
    int adapt;
    int early_stop;
    int optimizer;
    double lr;
    int64_t iters;
    double tol;
    double time_limit;
    int64_t starts;
    int64_t seed;
    int64_t memory;
    int tape;
    int sparse;
    engine engine;
    struct {
        const option_def *def;
        own_value value;
    } own[MAX_OWN_OPTIONS]; /* those that methods define */
} options;

/* K, for wherever steps are unrolled although it is "auto". */
static inline int64_t unrolled_steps(const options *all)
{
    return all->steps ? all->steps : USUAL_STEPS;
}

/* The value of an option that a method's row lists. */
static inline own_value own_option(const options *all, const option_def *def)
{
    int index = 0;
    while (all->own[index].def != def)
        index++;
    return all->own[index].value;
}

#endif
