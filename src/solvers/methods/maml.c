/* MAML (Finn et al., 2017): x is the start of y, and every step is replayed. Its first-order form
 * takes each step's gradient for a constant, so that no second derivative is computed. */
#include "solvers/methods/method.h"

#include <bilevel/bilevel.h>

const method method_maml = {.step = lower_update, .replayed = replay_all, .learns_start = true};

static bl_value first_order_step(inner_step *at, bl_value y)
{
    bl_value gradient = bl_stop_gradient(at->graph, bl_gradient(at->graph, at->f, y));
    return lower_update_by(at, y, at->schedule[BL_LOWER_STEP], gradient);
}

const method method_fomaml = {.step = first_order_step,
                              .replayed = replay_all,
                              .learns_start = true,
                              .alters_descent = true,
                              .is_approximate = true};
