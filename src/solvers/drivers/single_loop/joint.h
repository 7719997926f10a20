/* A single loop: a method's joint step, compiled, and all that lasts from one iteration to the
 * next. */
#ifndef BILEVEL_SOLVERS_DRIVERS_SINGLE_LOOP_JOINT_H
#define BILEVEL_SOLVERS_DRIVERS_SINGLE_LOOP_JOINT_H

#include "solvers/drivers/job.h"

/* Numbers that the step reads as inputs. */
typedef enum coefficient_id {
    STEP_RHO,
    STEP_MU,
    STEP_K,     /* the iteration, from 1 */
    STEP_BATCH, /* which mini-batch */
    STEP_TRUST, /* 1 once every batch has stored terms */
    COEFFICIENT_COUNT
} coefficient_id;

/* A part of the direction for x: for all of a variable, or for the rows that a batch picks. */
typedef struct gradient_block {
    int64_t offset, rows, row_size; /* of the variable in x */
    int64_t count;                  /* of the rows that it has */
    int32_t gradient_of, picks;     /* outputs of the step; the second is -1 for all rows */
} gradient_block;

/* What sets the steps. */
typedef struct step_control {
    double spectral_radius; /* of what y descends, as lately measured */
    double review_at;       /* the iteration at which it is measured again */
    double drift;           /* of x since then */
    double first_mu, cuts;  /* how often mu has been halved ahead of its time */
    double first_upper;     /* the size of F at the start */
    double gradient,
        extent[2]; /* the largest direction for x, y and auxiliary that tests have seen */
} step_control;

/* What AdaGrad keeps for an element of x. */
typedef struct adagrad_state {
    double squares, count;
    double net, gross; /* its slopes and their sizes, added up since the count last doubled */
} adagrad_state;

typedef struct joint {
    job *job;
    const char *name;
    const joint_rules *rules;
    lower_level *lower;
    variables coefficients;
    bl_value upper, descended; /* F, and what y descends, on a batch */
    bool has_batches, is_step_given;

    /* The step's record: the carried tensors, which are y, its auxiliary and the means of the
     * SAGA's terms; then those terms and the blocks' gradients, which make a slot; then the picks.
     */
    evaluator step;
    value_array carried, stored;
    gradient_block *blocks;
    int32_t block_count;
    char *state;      /* the record of the last iteration */
    bl_task draws;    /* the key of its batches */
    uint64_t hoisted; /* the model's change of data that the step has seen */

    /* The same step on all the rows: y, its auxiliary and the terms; the direction; F, f and rho.
     */
    evaluator whole;

    char *slots; /* what each batch last gave, if SAGA stores terms */
    int64_t slot_count;
    size_t slot_start, slot_bytes; /* in a record */

    bool is_started;
    step_control control;
    adagrad_state *adagrad;
    double *sums;      /* like x: the blocks' gradients over all slots */
    double *steepest;  /* like y: the direction of most curvature */
    double *direction; /* like x: zeros between iterations */
    bool *is_due;
} joint;

/* build.c. `step` is the user's rho, or BL_NONE. Failures stick to the model's graph. */
bl_status joint_build(joint *built, job *work, bl_value step);
bl_status joint_renew_threads(joint *built);
void joint_free(void *state);

/* step_sizes.c: sets the coefficients for an iteration, after measuring the curvature at y if that
 * is due. */
bl_status joint_calibrate(joint *loop, const double *y);
bool joint_is_due(const joint *loop, int64_t iteration);
bl_status joint_review(joint *loop, int64_t iteration, const double *y);
void joint_set_coefficients(joint *loop, int64_t iteration);
double joint_step_decay(const joint *loop, int64_t iteration);

/* Whether F still has a say in y that matters. */
bool joint_is_aggregating(const joint *loop);

/* adagrad.c: moves x by the blocks in a record. `earlier` is what their slot held, or NULL. */
bl_status joint_move(joint *loop, const feasible_set *set, double *x, const char *record,
                     const char *earlier, int64_t iteration);

/* iterate.c */
bl_status joint_iterate(joint *loop, const feasible_set *set, double *x, int64_t iteration);

typedef struct measured {
    double *y, *direction; /* for the caller to supply */
    double upper, lower, rho;
    double extent[2],
        motion[2]; /* the largest element of y and of its auxiliary, and of their steps */
} measured;

/* Runs the step on all the rows, and keeps none of it. */
bl_status joint_measure(joint *loop, int64_t iteration, measured *found);

/* After that, takes SAGA's means from it. Batches of one size seldom cover the rows evenly.
 */
void joint_anchor(joint *loop, const measured *found);

bl_status joint_start(joint *loop);

/* The driver's own functions. The last is in explain.c. */
bl_status joint_transfer(void *state, archive *stored);
bl_status joint_profile(void *state, FILE *text);
bl_status joint_explain(void *state, diagnosis *found);

static inline const program *joint_program(const joint *loop)
{
    return &loop->step.programs[loop->step.last];
}

#endif
