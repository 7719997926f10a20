/* An outer optimiser, and all that it sees of a problem: a function on a set. */
#ifndef BILEVEL_SOLVERS_OUTER_OPTIMIZER_H
#define BILEVEL_SOLVERS_OUTER_OPTIMIZER_H

#include "core/vector_space.h"
#include "solvers/outer/projection.h"

#define ADAM_SQUARE_DECAY 0.999
#define ADAM_EPSILON 1e-8
#define USUAL_RATE 0.05 /* of gd and Adam, for an x of about unit size */

enum {
    LARGEST_BLOCK = 8 /* that is worth taking apart */
};

/* Block b of x has `elements` from index `first[b]` to before `first[b + 1]`. */
typedef struct partition {
    int32_t count;
    int32_t *first, *elements;
} partition;

/* A function, with the point that it stands at. */
typedef struct objective {
    const feasible_set *set;
    double *x;
    const double *value, *gradient;
    double epsilon;                       /* of the arithmetic that computes them */
    double noise;                         /* in the value, beyond that */
    double negligible;                    /* a fall that is not worth an evaluation */
    bl_status (*evaluate)(void *context); /* brings them up to date with x */
    void *context;
    const double *units; /* of the elements of x, or NULL if they are alike */

    /* If it is a sum over independent blocks: their values after an evaluation, and room for them.
     */
    const partition *blocks;
    bl_status (*split)(void *context, double *values);
    double *block_values;
} objective;

/* Whether an evaluation failed for the sake of its x, so that another x may do. */
static inline bool rules_out_x(bl_status status)
{
    return status == BL_DIVERGED || status == BL_LINEAR_SOLVE_FAILED || status == BL_INFEASIBLE ||
           status == BL_UNBOUNDED || status == BL_UNSOLVED;
}

/* Where a step stands in its solve. */
typedef struct outer_step {
    double rate; /* NaN for the optimiser's own */
    int64_t taken, planned;
    int64_t terms; /* that the function is the sum of */
} outer_step;

typedef struct optimizer_rules {
    /* In doubles, which start as zeros and are saved with the progress. The first is a count. */
    int64_t (*memory_size)(int64_t size);
    /* Finds the function evaluated, and moves x. */
    bl_status (*step)(const objective *function, const outer_step *now, double *memory);
    /* It evaluates the function, last at the new x, and so needs it to stay the same. */
    bool searches;
} optimizer_rules;

typedef struct optimizer {
    const optimizer_rules *rules;
    int64_t memory_size;
    double *memory; /* NULL until it is started */
} optimizer;

static inline int64_t memory_size(const optimizer_rules *rules, int64_t size)
{
    return rules->memory_size ? rules->memory_size(size) : 0;
}

/* Does nothing to one that has been started with these rules. */
bl_status optimizer_start(optimizer *made, const optimizer_rules *rules, int64_t size,
                          fault *failure);
void optimizer_free(optimizer *made);

/* For when the function has become another. */
void optimizer_renew(optimizer *made);

/* x = from + distance * direction, projected. */
void move_to(const objective *function, const double *from, double distance,
             const double *direction);

static inline double rate_or(const outer_step *now, double automatic)
{
    return now->rate > 0 ? now->rate : automatic;
}

/* line_search.c: along a path that is projected onto X. */

/* Where a search starts. */
typedef struct search_start {
    const double *x, *gradient;
    double value;
    bool is_strict; /* the slope must flatten even after a trial went too far, as it must past a
                       kink */
} search_start;

/* Leaves the function evaluated at a better point, or returns BL_STALLED and
 * leaves it anywhere. A trial that diverges only shortens the step. */
bl_status line_search(const objective *function, const search_start *from, const double *direction,
                      double distance);

/* units.c: searches along the gradient in the units that the `steepest` slopes suggest, for a
 * function that varies by `extent`. If that gains enough, it stays there and sets `units`, which
 * are zeros at first. Otherwise it returns BL_STALLED, with the function as it was. */
bl_status try_units(const objective *function, vector_space *space, const double *steepest,
                    double extent, double least_gain, double *units);

#endif
