/* How much of the recorded steps the tape stores. */
#ifndef BILEVEL_TAPE_POLICY_H
#define BILEVEL_TAPE_POLICY_H

#include "core/fault.h"

#include <stdint.h>

/* In the order of the words of the option "tape". */
typedef enum tape_policy {
    TAPE_AUTO,
    TAPE_KEEP,
    TAPE_RECOMPUTE,
    TAPE_CHECKPOINT,
    TAPE_FORWARD /* nothing is replayed; see tangents.h */
} tape_policy;

typedef struct tape_budget {
    int policy;
    int64_t bytes;
} tape_budget;

/* The replayed steps are cut into segments. The tape keeps the state at the start of each, and
 * whole frames for one segment at a time, which it runs again when the replay gets there. The
 * policies are three lengths of segment: all the steps, one step, and about the square root. */
typedef struct tape_layout {
    int64_t replayed, segment_steps, segments, frames;
} tape_layout;

bl_status choose_layout(tape_budget budget, int64_t replayed, double state_bytes,
                        double frame_bytes, tape_layout *layout, fault *failure);

#endif
