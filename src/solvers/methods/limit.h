/* phi itself: what a method tends to as K grows, from a solved lower level. */
#ifndef BILEVEL_SOLVERS_METHODS_LIMIT_H
#define BILEVEL_SOLVERS_METHODS_LIMIT_H

#include "solvers/lower/solve.h"
#include "solvers/methods/batch.h"

#define ROUGH_TOLERANCE 1e-2 /* for the first steps of a solve */

enum {
    USUAL_BUDGET = 40000 /* gradients and Hessian products for one evaluation */
};

/* Why a limit was given up for unrolled steps: a lower_ending, or one of these. */
enum {
    NO_DERIVATIVE = LOWER_UNFINISHED + 1,
    PATH_MATTERS, /* there are many solutions, and only descent itself tells which it reaches */
    STEP_TOO_LARGE,
    RESUMED_WITH_STEPS
};

/* The results at one x. It is all doubles, so that it can be saved. */
typedef struct evaluation {
    struct evaluation_head {
        double is_valid, tolerance;
        double upper, lower, error, rounding, iterations;
    } * head;
    double *x, *gradient, *true_gradient, *y, *v, *multipliers;
} evaluation;

typedef struct limit {
    lower_solver solver;
    const unroll *unroll; /* of the method */
    double tolerance;     /* for the next evaluations */
    int obstacle;         /* why the last one failed, if unrolled steps might not; else 0 */

    evaluation accepted; /* where the outer loop stands; each other one starts from here */
    evaluation earlier;  /* where it stood before. It follows that one in memory */
    evaluation latest;
    int64_t evaluation_size;
    double tie_weight; /* above 0 once F has differed among solutions */
} limit;

/* Free it even when this fails. */
bl_status limit_init(limit *made, lower_level *lower, const unroll *steps);
void limit_free(limit *made);

/* Why this problem and these options have no limit to solve for, as a clause; or NULL. */
const char *why_no_limit(const unroll *steps);
const char *obstacle_text(int obstacle);

/* Evaluates at the model's x, always with the gradient. */
bl_status limit_run(limit *of, outcome *results);

/* Makes the latest evaluation the accepted one. */
void limit_accept(limit *of);

/* After a change to the problem. The last solution stays, as a start. */
void limit_outdate(limit *of);

#endif
