/* A thread's share of a batch: a job of its own, which takes one member after another. */
#ifndef BILEVEL_SOLVERS_BATCH_WORKER_H
#define BILEVEL_SOLVERS_BATCH_WORKER_H

#include "solvers/batch/dense_qp.h"
#include "solvers/drivers/job.h"

/* What a user has written for an input. */
typedef struct member_input {
    char *elements; /* doubles for x, and the graph's type for data; or NULL */
    size_t stride;  /* from one member to the next, in bytes; 0 if they share it */
} member_input;

typedef struct members {
    int64_t count;
    member_input *inputs;
    int32_t input_count;
    uint64_t data_revision; /* counts the changes to what members share, and to the graph's data */
} members;

/* It starts as zeros, and must not move. */
typedef struct batch_worker {
    job like;      /* what its job is made from */
    bl_graph view; /* of the user's graph, with a member's data */
    graph_input *inputs;
    uint64_t shared_revision, fed_revision;
    job *job;
    dense_qp qp;
    fault failure;
} batch_worker;

/* Before each run: follows the graph, and these options. */
bl_status worker_follow(batch_worker *self, const job *owner, const options *given,
                        const members *all);
void worker_free(batch_worker *self);

/* Leaves the results in its job's `last` and `upper`, or the cause in `failure`. */
bl_status worker_solve(batch_worker *self, const members *all, int64_t member, knowledge wanted);

#endif
