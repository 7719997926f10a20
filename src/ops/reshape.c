/* Ops that show the same elements another way: reshape, broadcast, stop-gradient. */
#include "ops/ops.h"

#include <inttypes.h>

static node rearranged(const op_def *op, bl_value a, const node *operand, const shape *to)
{
    return (node){.op = op,
                  .arity = 1,
                  .operand = {id_of(a)},
                  .shape = *to,
                  .label_limit = operand->label_limit};
}

bl_value bl_stop_gradient(bl_graph *graph, bl_value a)
{
    static const op_def op = {.name = "stop_gradient", .is_view = true};
    const node *operand = graph_require(graph, a, op.name);
    if (!operand)
        return BL_NONE;
    node result = rearranged(&op, a, operand, &operand->shape);
    return operand->op->vjp || operand->op == &op_input ? graph_add(graph, &result) : a;
}

static bl_value broadcast_vjp(bl_graph *graph, const vjp_args *args)
{
    return to_operand(graph, args, args->cotangent);
}

const op_def op_broadcast = ELEMENTWISE_OP("broadcast", MAP_COPY, broadcast_vjp, moved_structure);

bl_value broadcast_to(bl_graph *graph, bl_value a, const shape *to)
{
    const node *operand = graph_require(graph, a, "broadcast");
    if (!operand)
        return BL_NONE;
    if (shape_equal(&operand->shape, to))
        return a;
    if (!shape_covers(to, &operand->shape))
        return graph_fail(graph, BL_BAD_SHAPE, "broadcast: %s does not fit %s",
                          node_print(graph, operand).text, shape_print(to).text);
    if (operand->op == &op_broadcast)
        a = operand_of(graph, operand, 0);
    node result = rearranged(&op_broadcast, a, operand, to);
    return graph_add(graph, &result);
}

bl_value bl_broadcast(bl_graph *graph, bl_value a, int rank, const int64_t *dim)
{
    shape to;
    return graph_shape(graph, rank, dim, "broadcast", &to) ? broadcast_to(graph, a, &to) : BL_NONE;
}

static bl_value reshape_vjp(bl_graph *graph, const vjp_args *args)
{
    return reshape_to(graph, args->cotangent, operand_shape(graph, args));
}

static const op_def op_reshape = {
    .name = "reshape", .vjp = reshape_vjp, .structure = moved_structure, .is_view = true};

bl_value reshape_to(bl_graph *graph, bl_value a, const shape *to)
{
    const node *operand = graph_require(graph, a, "reshape");
    if (!operand)
        return BL_NONE;
    if (shape_size(&operand->shape) != shape_size(to))
        return graph_fail(graph, BL_BAD_SHAPE,
                          "reshape: %s has %" PRId64 " elements, but %s has %" PRId64,
                          node_print(graph, operand).text, shape_size(&operand->shape),
                          shape_print(to).text, shape_size(to));
    bool repeats_a_scalar =
        operand->op == &op_broadcast && bl_rank(graph, operand_of(graph, operand, 0)) == 0;
    if (operand->op == &op_reshape || repeats_a_scalar)
        a = operand_of(graph, operand, 0);
    if (bl_rank(graph, a) == 0 || shape_equal(&graph_find(graph, a)->shape, to))
        return broadcast_to(graph, a, to);
    node result = rearranged(&op_reshape, a, operand, to);
    return graph_add(graph, &result);
}

bl_value bl_reshape(bl_graph *graph, bl_value a, int rank, const int64_t *dim)
{
    int64_t known[BL_MAX_RANK] = {0};
    int open = -1;
    for (int axis = 0; dim && axis < rank && axis < BL_MAX_RANK; axis++) {
        open = open < 0 && dim[axis] == -1 ? axis : open;
        known[axis] = axis == open ? 1 : dim[axis];
    }
    shape to;
    if (!graph_shape(graph, rank, dim ? known : NULL, "reshape", &to))
        return BL_NONE;
    if (open >= 0)
        to.dim[open] = bl_size(graph, a) / shape_size(&to);
    return reshape_to(graph, a, &to);
}

bl_value as_column(bl_graph *graph, bl_value a)
{
    const node *operand = graph_require(graph, a, "reshape");
    if (!operand)
        return BL_NONE;
    shape to = operand->shape;
    to.dim[to.rank++] = 1;
    return reshape_to(graph, a, &to);
}

bl_value bl_full(bl_graph *graph, int rank, const int64_t *dim, double number)
{
    return bl_broadcast(graph, bl_scalar(graph, number), rank, dim);
}

bl_value opaque_zeros(bl_graph *graph, const shape *of)
{
    static const op_def op = {.name = "zeros", .run = clear_result};
    return graph_add(graph, &(node){.op = &op, .shape = *of, .attribute = {graph->node_count}});
}
