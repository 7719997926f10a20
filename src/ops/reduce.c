/* Sums, means and extremes. A node reduces a run of neighbouring axes, and keeps them at length 1.
 */
#include "ops/ops.h"

enum {
    FIRST,
    END
};

static void run_reduce(const op_call *call, reduce_id function)
{
    const op_site *site = call->site;
    const shape *in = &site->in[0];
    reduce_args args = {
        .function = function,
        .outer = shape_span(in, 0, site->attribute[FIRST]),
        .length = shape_span(in, site->attribute[FIRST], site->attribute[END]),
        .inner = shape_span(in, site->attribute[END], in->rank),
        .in = call->in[0],
        .out = call->out,
        .accumulate = call->accumulate,
    };
    if (site->kind == ROWS_SUM)
        args.length = share_of(call, args.length);
    else
        args.outer = share_of(call, args.outer);
    call->kernels->reduce(&args);
}

static bl_value reduce_as_stored(bl_graph *graph, const op_def *op, bl_value a, int first, int end)
{
    const node *operand = graph_require(graph, a, op->name);
    if (!operand)
        return BL_NONE;
    node result = {.op = op,
                   .arity = 1,
                   .operand = {id_of(a)},
                   .shape = operand->shape,
                   .attribute = {first, end}};
    for (int axis = first; axis < end; axis++)
        result.shape.dim[axis] = 1;
    return shape_equal(&result.shape, &operand->shape) ? a : graph_add(graph, &result);
}

/* A transpose moves to the result, as it does through element-wise ops. */
static bl_value reduce(bl_graph *graph, const op_def *op, bl_value a, int first, int end)
{
    if (!is_transposed(graph, a))
        return reduce_as_stored(graph, op, a, first, end);
    return bl_transpose(graph,
                        reduce_as_stored(graph, op, bl_transpose(graph, a), 2 - end, 2 - first));
}

static bl_value along(bl_graph *graph, const op_def *op, bl_value a, int axis)
{
    const node *operand = graph_require(graph, a, op->name);
    if (!operand || !graph_axis(graph, operand, &axis, op->name))
        return BL_NONE;
    shape to = shape_without(&operand->shape, axis);
    return reshape_to(graph, reduce(graph, op, a, axis, axis + 1), &to);
}

static void plan_sum(op_site *site)
{
    split_all(site, site->attribute[FIRST] > 0 ? ROWS_MAP : ROWS_SUM);
}

static void run_sum(const op_call *call)
{
    run_reduce(call, REDUCE_SUM);
}

static bl_value sum_vjp(bl_graph *graph, const vjp_args *args)
{
    return broadcast_to(graph, args->cotangent, operand_shape(graph, args));
}

static facts sum_structure(const structure_args *args)
{
    const double terms = (double)shape_size(&node_at(args->graph, args->node->operand[0])->shape);
    return facts_total(args->in[0], terms / (double)shape_size(&args->node->shape));
}

const op_def op_sum = {.name = "sum",
                       .vjp = sum_vjp,
                       .structure = sum_structure,
                       .plan = plan_sum,
                       .run = run_sum,
                       .only_adds = true};

bl_value sum_to(bl_graph *graph, bl_value a, const shape *to)
{
    const node *operand = graph_require(graph, a, "sum");
    if (!operand)
        return BL_NONE;
    shape kept = shape_padded(to, operand->shape.rank);
    for (int end = kept.rank; end > 0; end--) {
        int first = end;
        while (first > 0 && kept.dim[first - 1] == 1)
            first--;
        a = reduce(graph, &op_sum, a, first, end);
        end = first;
    }
    return reshape_to(graph, a, to);
}

bl_value bl_sum(bl_graph *graph, bl_value a)
{
    return sum_to(graph, a, &(shape){0});
}

bl_value bl_mean(bl_graph *graph, bl_value a)
{
    return bl_scale(graph, 1 / (double)bl_size(graph, a), bl_sum(graph, a));
}

bl_value bl_dot(bl_graph *graph, bl_value a, bl_value b)
{
    const node *left = graph_require(graph, a, "dot");
    const node *right = graph_require(graph, b, "dot");
    if (left && right && !shape_equal(&left->shape, &right->shape))
        return graph_fail(graph, BL_BAD_SHAPE, "dot: %s and %s differ in shape",
                          node_print(graph, left).text, node_print(graph, right).text);
    return bl_sum(graph, bl_mul(graph, a, b));
}

bl_value bl_norm(bl_graph *graph, bl_value a)
{
    return bl_sqrt(graph, bl_sum(graph, bl_square(graph, a)));
}

bl_value bl_sum_along(bl_graph *graph, bl_value a, int axis)
{
    return along(graph, &op_sum, a, axis);
}

bl_value bl_mean_along(bl_graph *graph, bl_value a, int axis)
{
    return bl_scale(graph, 1 / (double)bl_dim(graph, a, axis), bl_sum_along(graph, a, axis));
}

static void plan_max(op_site *site)
{
    if (site->attribute[FIRST] > 0)
        split_all(site, ROWS_MAP);
}

static void run_max(const op_call *call)
{
    run_reduce(call, REDUCE_MAX);
}

static bl_value max_vjp(bl_graph *graph, const vjp_args *args)
{
    bl_value chosen = bl_equal(graph, args->operand[0], args->output);
    bl_value ties = sum_to(graph, chosen, &args->node->shape);
    return chain(graph, bl_div(graph, args->cotangent, ties), chosen);
}

static facts max_structure(const structure_args *args)
{
    const facts a = args->in[0];
    return facts_composed((curve){a.low, a.high, 1, 1, a.is_positive, true}, a);
}

const op_def op_max = {
    .name = "max", .vjp = max_vjp, .structure = max_structure, .plan = plan_max, .run = run_max};

bl_value bl_max_along(bl_graph *graph, bl_value a, int axis)
{
    return along(graph, &op_max, a, axis);
}

bl_value bl_min_along(bl_graph *graph, bl_value a, int axis)
{
    const node *operand = graph_require(graph, a, "min");
    if (!operand || !graph_axis(graph, operand, &axis, "min"))
        return BL_NONE;
    return bl_neg(graph, bl_max_along(graph, bl_neg(graph, a), axis));
}
