/* The public derivatives: gradients, and products with Jacobians and Hessians. */
#include "derive/pullback.h"

#include <bilevel/autodiff.h>

/* Variables are the same in all processes, and data is each one's own. */
static bool is_common(const bl_graph *graph, bl_value input)
{
    return !(graph_find(graph, input)->roles & ROLE_DATA);
}

static bl_value watch_vjp(bl_graph *graph, const vjp_args *args)
{
    (void)graph;
    return args->cotangent;
}

bl_value bl_watch(bl_graph *graph, bl_value a)
{
    static const op_def op = {.name = "watch",
                              .vjp = watch_vjp,
                              .structure = moved_structure,
                              .is_view = true,
                              .is_anchor = true};
    const node *operand = graph_require(graph, a, op.name);
    if (!operand)
        return BL_NONE;
    return graph_add(graph, &(node){.op = &op,
                                    .arity = 1,
                                    .operand = {id_of(a)},
                                    .shape = operand->shape,
                                    .attribute = {graph->node_count},
                                    .label_limit = operand->label_limit});
}

/* Only inputs and anchors are sure to survive the builder's rewriting. */
static bool can_derive(bl_graph *graph, bl_value output, bl_value input, const char *caller)
{
    const node *by = graph_require(graph, input, caller);
    return graph_require(graph, output, caller) && by &&
           (by->op->is_anchor ||
            graph_require_input(graph, input, ~0U, caller, "data or a variable; see bl_watch"));
}

static bool has_shape_of(bl_graph *graph, bl_value vector, bl_value like, const char *caller,
                         const char *what)
{
    const node *given = graph_require(graph, vector, caller);
    const node *wanted = graph_find(graph, like);
    if (given && !shape_equal(&given->shape, &wanted->shape))
        graph_fail(graph, BL_BAD_SHAPE, "%s: the %s %s differs from %s", caller, what,
                   node_print(graph, given).text, node_print(graph, wanted).text);
    return graph_usable(graph);
}

static bl_value pull_to_input(bl_graph *graph, bl_value output, bl_value seed, bl_value input)
{
    const bl_value share = pull_to_leaf(graph, output, seed, input);
    return or_zeros(graph, is_common(graph, input) ? sum_of_shares(graph, share) : share, input);
}

static bl_value seed_from(bl_graph *graph, bl_value direction, bl_value input)
{
    return is_common(graph, input) ? share_of_seed(graph, direction) : direction;
}

bl_value bl_gradient(bl_graph *graph, bl_value objective, bl_value value)
{
    if (!can_derive(graph, objective, value, "gradient"))
        return BL_NONE;
    const node *output = graph_find(graph, objective);
    if (shape_size(&output->shape) != 1)
        return graph_fail(graph, BL_BAD_SHAPE,
                          "gradient: the objective must have one element, but is %s; sum it",
                          node_print(graph, output).text);
    return bl_vjp(graph, objective, value,
                  bl_full(graph, output->shape.rank, output->shape.dim, 1));
}

bl_value bl_hessian_product(bl_graph *graph, bl_value objective, bl_value value, bl_value direction)
{
    const bl_value gradient = bl_gradient(graph, objective, value);
    if (!has_shape_of(graph, direction, value, "hessian_product", "direction"))
        return BL_NONE;
    return pull_to_input(graph, gradient, seed_from(graph, direction, value), value);
}

bl_value bl_vjp(bl_graph *graph, bl_value output, bl_value value, bl_value cotangent)
{
    if (!can_derive(graph, output, value, "vjp") ||
        !has_shape_of(graph, cotangent, output, "vjp", "cotangent"))
        return BL_NONE;
    return pull_to_input(graph, output, share_of_seed(graph, cotangent), value);
}

bl_value bl_jvp(bl_graph *graph, bl_value output, bl_value value, bl_value direction)
{
    if (!can_derive(graph, output, value, "jvp") ||
        !has_shape_of(graph, direction, value, "jvp", "direction"))
        return BL_NONE;
    value_array tangents = {0};
    const bl_status status = graph_pushforward(graph, (value_list){1, &output},
                                               (value_list){1, &value}, &direction, &tangents);
    const bl_value tangent = status == BL_OK ? tangents.at[0] : BL_NONE;
    values_free(&tangents);
    return tangent;
}
