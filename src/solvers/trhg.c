/* T-RHG, truncated RHG: descend on f, and replay only the last M steps. */
#include "solvers/method.h"

static int64_t replay_last(const options *settings)
{
    return settings->truncate;
}

const method method_trhg = {.name = "trhg", .step = lower_update, .replayed = replay_last};
