/* T-RHG, truncated RHG (Shaban et al., 2019): descend on f, and replay only the last M steps. */
#include "solvers/lower/lower.h"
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

/* Replaying M steps that stand still at a solution gives M terms of the Neumann series. */
static bl_status replay_at_solution(const linearised *at, double *gradient)
{
    linear_solve terms = {.iterations = replay_last(at->lower->model->options) - 1};
    return through_fixed_point(at, neumann_series, &terms, gradient);
}

const method method_trhg = {.step = lower_update,
                            .replayed = replay_last,
                            .at_solution = replay_at_solution,
                            .options = (const option_def *const[]){&truncate, NULL}};
