/* The sum across processes.
 *
 * In a graph that has one, a cotangent is a share: the true one is the sum of all the processes'.
 * Every other op's rule is linear, so it holds for shares as it stands. Differentiation only has to
 * split its seed at the start, and add up what reaches a variable at the end. */
#include "ops/ops.h"

bl_status bl_set_processes(bl_graph *graph, int index, int count, bl_process_sum sum, void *user)
{
    if (!graph)
        return BL_BAD_ARGUMENT;
    if (index < 0 || index >= count || !sum)
        graph_fail(graph, BL_BAD_ARGUMENT,
                   "processes: needs a function, and an index (%d) from 0 to below the count (%d)",
                   index, count);
    if (graph->node_count > 0)
        graph_fail(graph, BL_BAD_ARGUMENT, "processes: set them before adding to the graph");
    TRY(bl_graph_status(graph));
    graph->processes = (processes){index, count, sum, user};
    return BL_OK;
}

static void run_sum(const op_call *call)
{
    const bl_dtype real = call->kernels->real;
    const int64_t count = shape_size(&call->site->out);
    memcpy(call->out, call->in[0], (size_t)count * dtype_bytes(real));
    processes_sum(call->processes, call->out, real, count, call->failure);
}

static bl_value sum_vjp(bl_graph *graph, const vjp_args *args);

static const op_def op_sum_across = {
    .name = "sum_across", .vjp = sum_vjp, .run = run_sum, .is_collective = true};

/* The serial number keeps apart two sums whose operands happen to be equal in just one process. */
static bl_value numbered_sum(bl_graph *graph, bl_value a, int32_t serial)
{
    const node *operand = graph_require(graph, a, op_sum_across.name);
    if (!operand)
        return BL_NONE;
    return graph_add(graph, &(node){.op = &op_sum_across,
                                    .arity = 1,
                                    .operand = {id_of(a)},
                                    .shape = operand->shape,
                                    .attribute = {serial}});
}

static bl_value sum_vjp(bl_graph *graph, const vjp_args *args)
{
    return numbered_sum(graph, args->cotangent, args->node->attribute[0]);
}

bl_value bl_sum_across(bl_graph *graph, bl_value a)
{
    if (!graph_require(graph, a, op_sum_across.name))
        return BL_NONE;
    return graph->processes.count > 1 ? numbered_sum(graph, a, ++graph->sums_across) : a;
}

bl_value bl_mean_across(bl_graph *graph, bl_value a)
{
    if (!graph_require(graph, a, "mean_across") || graph->processes.count == 1)
        return bl_mean(graph, a);
    bl_value count = bl_sum_across(graph, bl_scalar(graph, (double)bl_size(graph, a)));
    return bl_div(graph, bl_sum_across(graph, bl_sum(graph, a)), count);
}

bl_value share_of_seed(bl_graph *graph, bl_value seed)
{
    return shares_rows(graph) ? bl_scale(graph, 1.0 / graph->processes.count, seed) : seed;
}

bl_value sum_of_shares(bl_graph *graph, bl_value share)
{
    return shares_rows(graph) && share != BL_NONE ? numbered_sum(graph, share, 0) : share;
}
