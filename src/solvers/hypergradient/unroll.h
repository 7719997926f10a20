/* A method's inner steps, compiled for the tape. */
#ifndef BILEVEL_SOLVERS_HYPERGRADIENT_UNROLL_H
#define BILEVEL_SOLVERS_HYPERGRADIENT_UNROLL_H

#include "solvers/hypergradient/hypergradient.h"
#include "solvers/methods/schedules.h"
#include "tape/tape.h"

typedef enum report_id {
    REPORT_UPPER,
    REPORT_LOWER,
    REPORT_SCHEDULE
} report_id;

/* A thread's share of a batch of tasks. */
typedef struct worker {
    tape tape;
    bl_task task;
} worker;

typedef struct unroll {
    model *model;
    const char *name;
    const method *method;
    schedules schedules;
    variables warm_y;
    recurrence loop; /* it reports F, f + g, and the schedules */
    stages stages;
    tape tape;
    struct {
        variables direction; /* like x */
        recurrence loop;
        stages stages;
        tape tape;
    } forward; /* built when first needed */
    worker *workers;
    int worker_count, worker_threads;
    team team;
} unroll;

/* Builds the steps into the open model, and closes it. Failures stick to its graph. Free the unroll
 * even when this fails. */
bl_status unroll_build(unroll *built, model *problem, const named_method *used);
void unroll_free(unroll *built);

/* Makes the tape afresh, and the workers when next needed, for the threads in the options. */
bl_status unroll_renew_tapes(unroll *built);
void forget_workers(unroll *built);

/* Builds forward mode, unless it is built. */
bl_status unroll_build_forward(unroll *built);

/* Gets one of the unroll's tapes ready, within the options' budget. */
static inline bl_status unroll_prepare(const unroll *built, tape *recording, int64_t steps,
                                       int64_t replayed, fault *failure)
{
    const options *settings = built->model->options;
    return tape_prepare(recording, (tape_budget){settings->tape, settings->memory}, steps, replayed,
                        failure);
}

/* batch.c: runs the inner steps of every task. */

bl_status run_batch(unroll *steps_of, int64_t steps, bool differentiate, outcome *results);

/* Runs the first task on the unroll's own tape, and takes in none of its results. */
bl_status run_first_task(unroll *steps_of, bool differentiate);

/* How long it takes to add that task's gradient to the others', which no threads share. */
bl_status time_collecting(const unroll *steps_of, double *seconds);

#endif
