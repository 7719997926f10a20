/* The state of the training driver. */
#ifndef BILEVEL_SOLVERS_DRIVERS_TRAINING_TRAINING_H
#define BILEVEL_SOLVERS_DRIVERS_TRAINING_TRAINING_H

#include "solvers/drivers/job.h"
#include "solvers/drivers/training/network.h"

enum {
    USUAL_ROUNDS = 50 /* steps of x in a solve */
};

/* An x, and the network that was trained from its start at that x. */
typedef struct trained_point {
    double *x, *y, *gradient;
    double upper, lower;
    training_run run;
} trained_point;

typedef struct training {
    job *job;
    network net;
    trained_point best;
    bool has_best;

    /* While x is tuned, the network is one that follows it. */
    bool is_tuning;
    int64_t rounds, steps_in_round;
    estimate latest;
    optimizer named; /* by the user, or none */
    double *squares; /* like x: the running mean of the hypergradient's */

    /* What the last solve compared, or NaN. */
    double first_upper, tuned_upper, halfway_upper;
    bool has_diverged; /* and so cut its tuning short */
} training;

/* suits.c */
const char *why_not_training(job *work);

/* tuning.c: trains y a little further, and takes one step of x. */
bl_status tune(training *self);

bl_status start_named_optimizer(training *self);

/* Fills in `latest`, with work in proportion to that of a training. */
bl_status estimate_at_network(training *self, const training_run *run, int64_t draw);

/* explain.c */
void training_describe(void *state, char *text, size_t size);
bl_status training_explain(void *state, diagnosis *found);

#endif
