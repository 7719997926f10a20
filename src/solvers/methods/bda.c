/* BDA, bi-level descent aggregation (Liu et al., 2020): each step blends descent on F with descent
 * on f, so that y heads for the lower-level solution that is best for F. Every step is replayed. */
#include "solvers/methods/method.h"

#include <bilevel/bilevel.h>

/* y' = y - alpha_k s_u dF/dy + (1 - alpha_k) (lower_update(y) - y) */
static bl_value bda_step(inner_step *at, bl_value y)
{
    bl_graph *graph = at->graph;
    bl_value upper_rate = bl_mul(graph, at->schedule[BL_ALPHA], at->schedule[BL_UPPER_STEP]);
    bl_value upper = bl_mul(graph, upper_rate, bl_gradient(graph, at->F, y));
    bl_value lower =
        bl_mul(graph, at->schedule[BL_LOWER_WEIGHT], bl_sub(graph, lower_update(at, y), y));
    return bl_add(graph, y, bl_sub(graph, lower, upper));
}

const method method_bda = {.step = bda_step, .replayed = replay_all, .reads_upper = true};
const method method_auto = {
    .step = bda_step, .replayed = replay_all, .reads_upper = true, .searches = true};
