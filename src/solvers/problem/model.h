/* A declared problem as a solver runs it: a private copy of the graph, and values for its inputs.
 */
#ifndef BILEVEL_SOLVERS_PROBLEM_MODEL_H
#define BILEVEL_SOLVERS_PROBLEM_MODEL_H

#include "compile/evaluator.h"
#include "compile/variables.h"
#include "core/vector_space.h"
#include "ops/sparse_twins.h"
#include "solvers/problem/constraints.h"
#include "solvers/problem/options.h"
#include "solvers/problem/recognition.h"
#include "solvers/problem/task.h"

/* A job of the library's own may solve a kindred problem. */
typedef enum variant {
    AS_DECLARED,
    RELAXES_EDGE,  /* see edge.c */
    SERVES_LEADER, /* f is F */
    STEERS         /* F is what the follower would lose at a given y */
} variant;

/* What the user has told a solver. It outlives each model. */
typedef struct request {
    const bl_graph *graph;
    options options;
    bool is_iters_given;
    bool ignores_estimates;
    variant variant;
    const double *ideal; /* the y to steer to */
    task_source tasks;
    poller *poll;
    double **starts; /* by input: the written start of a lower variable, or NULL */
    int32_t start_count;
} request;

enum {
    LARGE_BULK = 1000000
};

/* Budgets count work, so that a run repeats. A unit is about one element of one op. */
#define CHEAP_WORK 1e8 /* about a tenth of a second */
#define COMPILING_WORK 2e6

typedef struct model {
    const request *asked;
    const options *options;
    fault *failure;
    bl_graph *graph;

    variables x, y;
    variables direction; /* for probes: a vector like y */
    variables prices;    /* the multipliers of the lower constraints, as F sees them */
    variables margins;   /* see edge.c */
    variables ideal;     /* like y, if it is steered */
    variables written;   /* like y, if any start is */
    value_array y_start;
    double last_step;              /* k outside the steps: holds K as a real of either type */
    bl_task first_task;            /* the data that the probes see */
    uint64_t changes[PHASE_COUNT]; /* to the inputs of each phase */

    /* The graph's own F and f become ones to minimise, and gain their constraints' terms. */
    constraint_set upper_set, lower_set;
    bl_value bare_upper, bare_lower, bare_total; /* F, f and f + g without those terms */

    bl_value lower;     /* f + g */
    bl_value curved;    /* the same without the absolute values, or a term with a prox of its own */
    bool is_smooth;     /* y has no bounds, and there is no g */
    bool is_optimistic; /* F picks among responses that are as good */
    bool has_own_step, has_own_prox;
    bool has_prices; /* F or an upper constraint uses them */
    bool has_wholes; /* among x */
    int64_t bulk;    /* the elements of all the user's values, as a measure of what a probe costs */
    double work;     /* of all probes so far */
    recognition known;
    vector_space space; /* of z = (x, y) */
    double *anchor;     /* the z that scales are taken around, or NULL for the starts */

    fault singularity; /* that a probe last met, to explain a failure by */
    sparse_twins twins;
    struct kept_probe *probes;
} model;

/* In two parts, since a method may add to x between them. Failures stick to the model's graph, if
 * it has one. Free the model even when they fail. */
bl_status model_open(model *built, const request *asked, fault *failure);
bl_status model_close(model *built);
void model_free(model *built);

/* Call when the data or K may have changed. */
void model_refresh(model *built);

/* Makes the mini-batches and the first task those of an outer iteration, and tells if they are new.
 */
bl_status model_draw(model *built, int64_t iteration, bool *is_new);

/* What turns the objective that a level minimises into the user's. */
static inline double sign_of(const model *built, bl_level level)
{
    return built->graph->problem.maximizes[level] ? -1 : 1;
}

/* Says that a level's objective gets better without end as x or y goes the way of `numbers`. */
bl_status fail_unbounded(const model *built, bl_level level, const char *where,
                         const variables *list, const double *numbers);

static inline double probe_work(const model *built)
{
    return (double)built->bulk + 20.0 * built->asked->graph->node_count + 200;
}

/* Whether so many probes fit a budget. Processes must decide alike, and their data differs. */
static inline bool affords(const model *built, double budget, double probes)
{
    return built->graph->processes.count == 1 && probes * probe_work(built) <= budget;
}

/* Whether y may meet something that holds it. */
static inline bool has_kinks(const model *built)
{
    return !built->is_smooth || built->lower_set.size > 0;
}

static inline bool draws_batches(const model *built)
{
    return built->graph->problem.draw_key != BL_NONE && !built->asked->ignores_estimates;
}

static inline bool loads_tasks(const model *built)
{
    return built->asked->tasks.load && !built->options->adapt;
}

static inline int64_t task_count(const model *built)
{
    return loads_tasks(built) ? built->options->tasks : 1;
}

/* Call when f or g has changed. */
void describe_lower_level(model *built);

/* l1_terms.c: for a lower level that is to be solved. Call it before the model is closed. */
bl_status take_l1_from_f(model *built);

/* edge.c: lists the declared constraints as they then are, and after them the leader's new one for
 * each, whose slack is BL_NONE if there is none. */
bl_status relax_edge(model *built, constraint *relaxed);

/* Has the witness stay inside by this share of what each constraint varies by. */
void set_margins(model *built, double share);

/* starts.c: the starts of x and y, and the bounds of x. */

bl_status lower_start(model *of, double *y);
bl_status lower_anchor(model *of, double *y);

/* Not 0 for each element of x that is a whole number. */
bl_status upper_wholes(model *of, double *is_whole);

/* Each fails on numbers that cannot be used. */
bl_status upper_start(model *of, double *x);
bl_status upper_bounds(model *of, double *low, double *high);

#endif
