/* Reptile: the start of y moves toward where the steps end. Nothing is recorded or replayed. */
#include "solvers/prox.h"
#include "solvers/solver.h"

#include <bilevel/bilevel.h>

/* |y_0(x) - y_K|^2 / 2, whose gradient, with y_K held, is that move backwards. */
static bl_value distance_from_start(inner_step *at, value_list y)
{
    bl_graph *graph = at->graph;
    bl_value total = bl_scalar(graph, 0);
    for (int32_t i = 0; i < y.count; i++) {
        bl_value gap =
            bl_sub(graph, declaration_of(graph, y.at[i]).start, bl_stop_gradient(graph, y.at[i]));
        total = bl_add(graph, total, bl_dot(graph, gap, gap));
    }
    return bl_scale(graph, 0.5, total);
}

const method method_reptile = {.name = "reptile",
                               .step = lower_update,
                               .replayed = replay_none,
                               .surrogate = distance_from_start,
                               .optimizer = &optimizer_reptile,
                               .learns_start = true,
                               .is_approximate = true};
