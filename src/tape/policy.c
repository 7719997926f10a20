/* Chooses the tape's layout from the byte budget. */
#include "tape/policy.h"

#include "core/memory.h"

#include <inttypes.h>
#include <math.h>

static int64_t segment_steps(tape_policy policy, int64_t replayed, double state, double frame)
{
    if (policy == TAPE_KEEP)
        return replayed;
    if (policy == TAPE_RECOMPUTE)
        return 1;
    /* The length that needs least memory: the square root of K when a frame is just a state. */
    return larger(2, llround(sqrt((double)replayed * state / frame)));
}

bl_status choose_layout(tape_budget budget, int64_t replayed, double state_bytes,
                        double frame_bytes, tape_layout *layout, fault *failure)
{
    double least = INFINITY;
    for (int policy = TAPE_KEEP; policy <= TAPE_CHECKPOINT; policy++) {
        if (budget.policy != TAPE_AUTO && budget.policy != TAPE_FORWARD && budget.policy != policy)
            continue;
        int64_t steps = segment_steps((tape_policy)policy, replayed, state_bytes, frame_bytes);
        *layout = (tape_layout){.replayed = replayed,
                                .segment_steps = larger(1, smaller(steps, replayed))};
        layout->segments = divide_up(replayed, layout->segment_steps);
        layout->frames = larger(2, layout->segment_steps);
        double bytes =
            (double)layout->segments * state_bytes + (double)layout->frames * frame_bytes;
        if (bytes <= (double)budget.bytes || replayed == 0)
            return BL_OK;
        least = fmin(least, bytes);
    }
    return fail(failure, BL_TOO_LARGE,
                "a tape of %" PRId64 " steps needs %.0fK, but the option memory allows %" PRId64
                "K",
                replayed, ceil(least / 1024), budget.bytes / 1024);
}
