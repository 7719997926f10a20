/* The tape: records K steps of a recurrence, and replays them backwards for the gradient. */
#ifndef BILEVEL_TAPE_TAPE_H
#define BILEVEL_TAPE_TAPE_H

#include "compile/profile.h"
#include "tape/policy.h"
#include "tape/stages.h"

typedef struct tape {
    const stages *stages;
    workspace space; /* feed the parameters and settings here */
    tape_layout layout;
    int64_t steps;
    double step_number; /* holds one real of either type */

    char *prologue, *last_state, *adjoint[2], *gradient; /* records */
    char *frames;           /* the frames, then the state at the start of each segment */
    size_t bytes, capacity; /* of those */
    double *reports;
    program_profile *profiles; /* one for each stage, to time its runs; or NULL */
} tape;

/* Free the tape even when this fails. */
bl_status tape_init(tape *made, const stages *compiled, int threads, fault *failure);
void tape_free(tape *made);

/* Gets ready for runs of `steps` that replay the last `replayed`, which may be 0, and reads the
 * graph's data. It allocates only when it needs more than any time before. */
bl_status tape_prepare(tape *made, tape_budget budget, int64_t steps, int64_t replayed,
                       fault *failure);

/* Runs the steps. Follow it with tape_report for the reports alone, or with tape_replay for the
 * gradient too. The state before the first replayed step counts as a constant, unless it is the
 * start. */
void tape_record(tape *made);
void tape_report(tape *made);
void tape_replay(tape *made);

/* After tape_record: runs the replayed steps again from that same constant state, with whatever the
 * parameters are now. This is the function whose gradient tape_replay gives. */
void tape_rerun(tape *made);

bool tape_state_is_finite(const tape *made);

/* Runs again, to find the first step whose state is not finite: 0 for the start. */
int64_t tape_find_divergence(tape *made);

const void *tape_state(const tape *made, int32_t index);
const void *tape_gradient(const tape *made, int32_t parameter);

#endif
