/* Softmax, log-sum-exp, argmax and cross-entropy, along the last axis. */
#include "core/reals.h"
#include "ops/ops.h"

#include <inttypes.h>

static void plan_rowwise(op_site *site)
{
    const double work_of_exp = 8;
    site->work *= work_of_exp;
    if (site->in[0].rank > 1)
        split_all(site, ROWS_MAP);
}

static void run_rowwise(const op_call *call, rowwise_kernel *kernel)
{
    const shape *in = &call->site->in[0];
    kernel(share_of(call, shape_span(in, 0, in->rank - 1)), shape_last(in), call->in[0], call->out);
}

static const node *require_logits(bl_graph *graph, bl_value logits, const char *caller)
{
    const node *operand = graph_require(graph, logits, caller);
    int last = -1;
    return operand && graph_axis(graph, operand, &last, caller) ? operand : NULL;
}

static void run_softmax(const op_call *call)
{
    run_rowwise(call, call->kernels->softmax);
}

static bl_value softmax_vjp(bl_graph *graph, const vjp_args *args)
{
    bl_value weighted = chain(graph, args->cotangent, args->output);
    bl_value total = as_column(graph, bl_sum_along(graph, weighted, -1));
    return bl_sub(graph, weighted, chain(graph, total, args->output));
}

static facts softmax_structure(const structure_args *args)
{
    return facts_composed((curve){0, 1, .is_positive = true}, args->in[0]);
}

bl_value bl_softmax(bl_graph *graph, bl_value logits)
{
    static const op_def op = {.name = "softmax",
                              .vjp = softmax_vjp,
                              .structure = softmax_structure,
                              .plan = plan_rowwise,
                              .run = run_softmax};
    const node *operand = require_logits(graph, logits, op.name);
    if (!operand)
        return BL_NONE;
    return graph_add(
        graph, &(node){.op = &op, .arity = 1, .operand = {id_of(logits)}, .shape = operand->shape});
}

static void run_logsumexp(const op_call *call)
{
    run_rowwise(call, call->kernels->logsumexp);
}

static bl_value logsumexp_vjp(bl_graph *graph, const vjp_args *args)
{
    return chain(graph, as_column(graph, args->cotangent), bl_softmax(graph, args->operand[0]));
}

static facts logsumexp_structure(const structure_args *args)
{
    const facts a = args->in[0];
    return facts_picked(facts_composed((curve){a.low, INFINITY, 1, .bend = 1}, a));
}

bl_value bl_logsumexp(bl_graph *graph, bl_value logits)
{
    static const op_def op = {.name = "logsumexp",
                              .vjp = logsumexp_vjp,
                              .structure = logsumexp_structure,
                              .plan = plan_rowwise,
                              .run = run_logsumexp};
    const node *operand = require_logits(graph, logits, op.name);
    if (!operand)
        return BL_NONE;
    return graph_add(graph,
                     &(node){.op = &op,
                             .arity = 1,
                             .operand = {id_of(logits)},
                             .shape = shape_without(&operand->shape, operand->shape.rank - 1)});
}

bl_value bl_log_softmax(bl_graph *graph, bl_value logits)
{
    return bl_sub(graph, logits, as_column(graph, bl_logsumexp(graph, logits)));
}

static void run_count(const op_call *call)
{
    for (int32_t i = 0; i < call->site->out.dim[0]; i++)
        store_element(call->kernels->real, call->out, i, i);
}

bl_value counting(bl_graph *graph, int64_t count)
{
    static const op_def op = {.name = "count", .run = run_count};
    return graph_add(graph, &(node){.op = &op, .shape = {1, {count}}});
}

static bl_value one_hot(bl_graph *graph, bl_value labels, int64_t classes)
{
    return bl_equal(graph, as_column(graph, labels), counting(graph, classes));
}

bl_value bl_argmax(bl_graph *graph, bl_value logits)
{
    const node *operand = require_logits(graph, logits, "argmax");
    if (!operand)
        return BL_NONE;
    const int64_t classes = shape_last(&operand->shape);
    bl_value wins = bl_equal(graph, logits, as_column(graph, bl_max_along(graph, logits, -1)));
    bl_value places =
        bl_where(graph, wins, counting(graph, classes), bl_scalar(graph, (double)classes));
    return bl_stop_gradient(graph, bl_min_along(graph, places, -1));
}

bl_value bl_cross_entropy(bl_graph *graph, bl_value logits, bl_value labels)
{
    const node *scores = require_logits(graph, logits, "cross_entropy");
    const node *truth = graph_require(graph, labels, "cross_entropy");
    if (!scores || !truth)
        return BL_NONE;
    if (!truth->label_limit)
        return graph_fail(graph, BL_BAD_SHAPE,
                          "cross_entropy: %s is real, not labels; make it with bl_labels",
                          node_print(graph, truth).text);
    int64_t classes = shape_last(&scores->shape);
    shape rows = shape_without(&scores->shape, scores->shape.rank - 1);
    if (!shape_equal(&rows, &truth->shape) || truth->label_limit > classes)
        return graph_fail(graph, BL_BAD_SHAPE,
                          "cross_entropy: for logits %s, %s must be labels of shape %s with a "
                          "limit of at most %" PRId64,
                          node_print(graph, scores).text, node_print(graph, truth).text,
                          shape_print(&rows).text, classes);
    bl_value picked =
        bl_sum_along(graph, chain(graph, one_hot(graph, labels, classes), logits), -1);
    return bl_sub(graph, bl_logsumexp(graph, logits), picked);
}
