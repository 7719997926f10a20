/* The nonsmooth part of the lower level. It is built from ops, so the tape differentiates it like
 * the rest of a step, with respect to its weights too. */
#include "solvers/problem/prox.h"

#include "ops/ops.h"

#include <math.h>

static bl_value row_norms(bl_graph *graph, bl_value a)
{
    return bl_sqrt(graph, bl_sum_along(graph, bl_square(graph, a), -1));
}

static bl_value add_penalties(bl_graph *graph, bl_value y, int first_kind, bl_value total)
{
    static bl_value (*const measure[PENALTY_COUNT])(bl_graph *, bl_value) = {
        [BL_L1] = bl_abs,
        [BL_SUMSQ] = bl_square,
        [BL_GROUP_L2] = row_norms,
    };
    const nonsmooth g = declaration_of(graph, y).nonsmooth;
    for (int kind = first_kind; kind < PENALTY_COUNT; kind++)
        if (g.weight[kind] != BL_NONE)
            total = bl_add(graph, total,
                           bl_sum(graph, bl_mul(graph, g.weight[kind], measure[kind](graph, y))));
    return total;
}

bl_value penalty_term(bl_graph *graph, bl_value y)
{
    const bl_value own = declaration_of(graph, y).nonsmooth.term;
    return add_penalties(graph, y, BL_L1, own != BL_NONE ? own : bl_scalar(graph, 0));
}

bl_value curved_penalties(bl_graph *graph, bl_value y)
{
    return add_penalties(graph, y, BL_L1 + 1, bl_scalar(graph, 0));
}

/* As point minus its clamp, which keeps a slope of 1 at 0 when the threshold is 0. */
static bl_value shrink_elements(bl_graph *graph, bl_value point, bl_value threshold)
{
    bl_value clamped = bl_maximum(graph, point, bl_neg(graph, threshold));
    return bl_sub(graph, point, bl_minimum(graph, clamped, threshold));
}

static bl_value shrink_rows(bl_graph *graph, bl_value point, bl_value threshold)
{
    bl_value norms = row_norms(graph, point);
    bl_value excess = bl_sub(graph, norms, threshold);
    bl_value factor = bl_where(graph, excess, bl_div(graph, excess, norms), bl_scalar(graph, 0));
    return bl_mul(graph, as_column(graph, factor), point);
}

/* With a step for each element, as in Meta-SGD, the map has no closed form. A row takes its mean.
 */
static bl_value step_of_rows(bl_graph *graph, bl_value step)
{
    return bl_rank(graph, step) > 0 ? bl_mean_along(graph, step, -1) : step;
}

static bl_value shrink_all(bl_graph *graph, bl_value point, bl_value weight)
{
    return bl_div(graph, point, bl_add(graph, bl_scalar(graph, 1), bl_scale(graph, 2, weight)));
}

static bl_value custom_map(bl_graph *graph, const nonsmooth *g, bl_value point, bl_value step)
{
    if (!graph_usable(graph))
        return BL_NONE;
    bl_value result = g->prox(graph, point, step, g->user);
    const node *built = graph_require(graph, result, "prox");
    const node *wanted = graph_find(graph, point);
    if (built && !shape_equal(&built->shape, &wanted->shape))
        return graph_fail(graph, BL_BAD_SHAPE, "prox: it gave %s for a point of %s",
                          shape_print(&built->shape).text, shape_print(&wanted->shape).text);
    return result;
}

bl_value proximal_map(bl_graph *graph, bl_value y, bl_value point, bl_value step)
{
    const nonsmooth g = declaration_of(graph, y).nonsmooth;
    if (g.prox)
        return custom_map(graph, &g, point, step);
    /* In this order, the maps of the terms compose to the map of their sum. */
    if (g.weight[BL_L1] != BL_NONE)
        point = shrink_elements(graph, point, bl_mul(graph, step, g.weight[BL_L1]));
    if (g.weight[BL_GROUP_L2] != BL_NONE)
        point = shrink_rows(graph, point,
                            bl_mul(graph, step_of_rows(graph, step), g.weight[BL_GROUP_L2]));
    if (g.weight[BL_SUMSQ] != BL_NONE)
        point = shrink_all(graph, point, bl_mul(graph, step, g.weight[BL_SUMSQ]));
    return point;
}

bl_value within_bounds(bl_graph *graph, bl_value y, bl_value point)
{
    const graph_input declared = declaration_of(graph, y);
    if (declared.low != BL_NONE)
        point = bl_maximum(graph, point, declared.low);
    return declared.high != BL_NONE ? bl_minimum(graph, point, declared.high) : point;
}

static bl_value in_full(bl_graph *graph, bl_value variable, bl_value given, double otherwise)
{
    return broadcast_to(graph, given != BL_NONE ? given : bl_scalar(graph, otherwise),
                        &graph_find(graph, variable)->shape);
}

void push_bounds(bl_graph *graph, value_list variables, value_array *low, value_array *high)
{
    for (int32_t i = 0; i < variables.count; i++) {
        const graph_input declared = declaration_of(graph, variables.at[i]);
        values_push(graph, low, in_full(graph, declared.value, declared.low, -INFINITY));
        values_push(graph, high, in_full(graph, declared.value, declared.high, INFINITY));
    }
}

void push_weights(bl_graph *graph, value_list variables, bl_penalty kind, value_array *weights)
{
    for (int32_t i = 0; i < variables.count; i++) {
        bl_value weight = declaration_of(graph, variables.at[i]).nonsmooth.weight[kind];
        if (weight != BL_NONE && kind == BL_GROUP_L2)
            weight = as_column(graph, weight);
        values_push(graph, weights, in_full(graph, variables.at[i], weight, 0));
    }
}
