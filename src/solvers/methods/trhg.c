/* T-RHG, truncated RHG: descend on f, and replay only the last M steps. */
#include "solvers/methods/method.h"

static const option_def truncate = {"truncate",
                                    WHOLE,
                                    1,
                                    5e6,
                                    "a whole number from 1 to 5000000",
                                    "25",
                                    "the last inner steps that T-RHG replays"};

static int64_t replay_last(const options *settings)
{
    return own_option(settings, &truncate).whole;
}

const method method_trhg = {.step = lower_update,
                            .replayed = replay_last,
                            .options = (const option_def *const[]){&truncate, NULL}};
