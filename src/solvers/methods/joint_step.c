/* The parts that single-loop methods are made of. */
#include "solvers/methods/joint_step.h"

#include "solvers/problem/prox.h"

#include <bilevel/bilevel.h>

bl_value saga_estimate(joint_step *at, bl_value term)
{
    bl_graph *graph = at->graph;
    const int32_t index = at->terms.count;
    values_push(graph, &at->terms, term);
    if (index >= at->means.count)
        return term;
    const bl_value mean = at->means.at[index];
    const bl_value stored = at->stored.at[index];
    values_push(graph, &at->next_means,
                bl_add(graph, mean, bl_mul(graph, at->share, bl_sub(graph, term, stored))));
    return bl_add(graph, term, bl_mul(graph, at->trust, bl_sub(graph, mean, stored)));
}

void step_down(joint_step *at, bl_value objective, value_list from, value_array *points,
               value_array *next)
{
    bl_graph *graph = at->graph;
    for (int32_t i = 0; i < from.count; i++) {
        const bl_value y = at->y.at[i];
        const bl_value gradient = saga_estimate(at, bl_gradient(graph, objective, from.at[i]));
        const bl_value point =
            bl_stop_gradient(graph, bl_sub(graph, from.at[i], bl_mul(graph, at->rho, gradient)));
        values_push(graph, points, point);
        values_push(graph, next, within_bounds(graph, y, proximal_map(graph, y, point, at->rho)));
    }
}
