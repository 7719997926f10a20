/* SOBA and SABA (Dagréou et al., 2022), and BAMM (Liu et al., 2023).
 * v tends to -(f_yy)^-1 F_y while y tends to its solution:
 *
 *   y -= rho f_y        v -= rho (f_yy v + F_y)        x goes against F_x + f_xy v
 *
 * Under bounds or a g, y takes a proximal step, and v first passes back through the prox. */
#include "solvers/methods/method.h"
#include "solvers/problem/probe.h"

#include <bilevel/bilevel.h>

static bl_value soba_step(joint_step *at)
{
    bl_graph *graph = at->graph;
    value_array points = {0};
    value_array v = {0};
    step_down(at, at->f, at->y, &points, &at->next_y);
    pull(graph, list_of(&at->next_y), at->auxiliary.at, list_of(&points), &v);

    bl_value lagrangian = at->F;
    bl_value through_prox = bl_scalar(graph, 0);
    for (int32_t i = 0; i < at->y.count && graph_usable(graph); i++) {
        const bl_value gradient = bl_gradient(graph, at->f, at->y.at[i]);
        lagrangian =
            bl_add(graph, lagrangian, bl_dot(graph, gradient, bl_stop_gradient(graph, v.at[i])));
        through_prox =
            bl_add(graph, through_prox, bl_dot(graph, at->next_y.at[i], at->auxiliary.at[i]));
    }
    for (int32_t i = 0; i < at->y.count && graph_usable(graph); i++) {
        const bl_value residual = saga_estimate(at, bl_gradient(graph, lagrangian, at->y.at[i]));
        values_push(graph, &at->next_auxiliary,
                    bl_sub(graph, v.at[i], bl_mul(graph, at->rho, residual)));
    }
    values_free(&points);
    values_free(&v);
    return bl_sub(graph, lagrangian, bl_div(graph, through_prox, at->rho));
}

/* BAMM is SOBA on f + mu F. As mu fades, y heads for the solution that is best for F. */
static bl_value bamm_step(joint_step *at)
{
    at->f = bl_add(at->graph, at->f, bl_mul(at->graph, at->mu, at->F));
    return soba_step(at);
}

const method method_soba = SINGLE_LOOP(.step = soba_step);
const method method_saba = SINGLE_LOOP(.step = soba_step, .uses_saga = true);
const method method_bamm = SINGLE_LOOP(.step = bamm_step, .aggregates = true);
