/* Projected gradient descent. */
#include "solvers/outer/optimizer.h"

static bl_status gd_step(const objective *function, const outer_step *now,
                         double *memory) // NOLINT(readability-non-const-parameter)
{
    (void)memory;
    move_to(function, function->x, -rate_or(now, USUAL_RATE), function->gradient);
    return BL_OK;
}

const optimizer_rules optimizer_gd = {.step = gd_step};
