/* Meta-SGD (Li et al., 2017): x gains a step size for each element of y, which starts at s_l. */
#include "ops/ops.h"
#include "solvers/methods/method.h"

#include <bilevel/bilevel.h>

static bl_value meta_sgd_step(inner_step *at, bl_value y)
{
    bl_graph *graph = at->graph;
    double first;
    if (!is_uniform(graph, at->schedule[BL_LOWER_STEP], &first))
        return graph_fail(graph, BL_BAD_OPTION,
                          "meta-sgd needs a number for lower-step, to start its step sizes from");
    const shape *like = &graph_find(graph, y)->shape;
    bl_value sizes = bl_upper(graph, "step sizes", bl_full(graph, like->rank, like->dim, first));
    return lower_update_by(at, y, sizes, bl_gradient(graph, at->f, y));
}

const method method_meta_sgd = {
    .step = meta_sgd_step, .replayed = replay_all, .alters_descent = true};
