/* F2SA (Kwon et al., 2023), with no second derivative and no inner loop. With lambda = 1 / mu:
 *
 *   y descends f + mu F      z descends f      x goes against F_x + lambda (f_x at y - f_x at z) */
#include "ops/rewrite.h"
#include "solvers/methods/method.h"
#include "solvers/problem/prox.h"

#include <bilevel/bilevel.h>

/* Takes the step, and adds to the objective the Moreau envelope of g and the bounds, through which
 * x may also act on the least value. */
static bl_value descend(joint_step *at, bl_value descended, value_list from, value_array *next)
{
    bl_graph *graph = at->graph;
    value_array points = {0};
    step_down(at, descended, from, &points, next);
    bl_value g = bl_scalar(graph, 0);
    bl_value moves = g;
    for (int32_t i = 0; i < from.count && graph_usable(graph); i++) {
        const bl_value move = bl_sub(graph, next->at[i], points.at[i]);
        g = bl_add(graph, g, penalty_term(graph, at->y.at[i]));
        moves = bl_add(graph, moves, bl_dot(graph, move, move));
    }
    values_free(&points);
    return bl_add(graph, bl_add(graph, descended, rewrite(graph, g, at->y, next->at, NULL, NULL)),
                  bl_div(graph, moves, bl_scale(graph, 2, at->rho)));
}

static bl_value f2sa_step(joint_step *at)
{
    bl_graph *graph = at->graph;
    const bl_value blend = bl_add(graph, at->f, bl_mul(graph, at->mu, at->F));
    const bl_value f_at_z = rewrite(graph, at->f, at->y, at->auxiliary.at, NULL, NULL);
    const bl_value at_y = descend(at, blend, at->y, &at->next_y);
    const bl_value at_z = descend(at, f_at_z, at->auxiliary, &at->next_auxiliary);
    return bl_div(graph, bl_sub(graph, at_y, at_z), at->mu);
}

const method method_f2sa =
    SINGLE_LOOP(.step = f2sa_step, .aggregates = true, .auxiliary_is_y = true);
