/* Estimates of F and f by mini-batches, found from their sums over the rows of data. */
#include "core/number.h"
#include "ops/ops.h"
#include "ops/rewrite.h"

#include <inttypes.h>

typedef struct sampling {
    int64_t size;
    int sets;
} sampling;

static bl_value sample_sum(bl_graph *graph, const node *sum, sampling *by)
{
    const bl_value terms = operand_of(graph, sum, 0);
    const int64_t rows = bl_dim(graph, terms, 0);
    unsigned sources = 0;
    char set[32];
    if (shape_size(&sum->shape) != 1 || rows <= by->size || is_fixed(sum))
        return BL_NONE;
    format_into(set, sizeof set, "sum %d", by->sets++);
    const bl_value some =
        gather_early(graph, terms, bl_minibatch_of(graph, set, rows, by->size), &sources);
    if ((sources & ROLE_LOWER) || !(sources & ROLE_DATA))
        return BL_NONE;
    return reshape_to(graph, bl_scale(graph, (double)rows / (double)by->size, bl_sum(graph, some)),
                      &sum->shape);
}

/* An estimate has no bias only where the objective is linear in it. */
static bl_value estimate_of(bl_graph *graph, const node *original, bl_value copy, void *context)
{
    const node *estimated = graph_find(graph, copy);
    const map_id function = original->op->function;
    const bl_value sampled =
        original->op == &op_sum ? sample_sum(graph, original, context) : BL_NONE;
    if (sampled)
        return sampled;
    const bool is_first_exact = estimated->operand[0] == original->operand[0];
    const bool is_second_exact = estimated->operand[1] == original->operand[1];
    const bool is_linear = original->op->is_view ||
                           (original->op->is_elementwise &&
                            (function == MAP_ADD || function == MAP_SUB || function == MAP_NEG ||
                             (function == MAP_MUL && (is_first_exact || is_second_exact)) ||
                             (function == MAP_DIV && is_second_exact)));
    return is_linear && shape_size(&original->shape) == 1 ? copy : graph_add(graph, original);
}

bl_status bl_estimate_by_batches(bl_graph *graph, int64_t size)
{
    TRY(bl_graph_status(graph));
    if (graph->problem.upper == BL_NONE || size < 1)
        return fail(&graph->failure, BL_BAD_ARGUMENT,
                    "batches: set the objectives first, and give a size from 1");
    const declared_problem before = graph->problem;
    sampling by = {size, 0};
    const bl_value upper = rewrite(graph, before.upper, (value_list){0}, NULL, estimate_of, &by);
    const bl_value lower = rewrite(graph, before.lower, (value_list){0}, NULL, estimate_of, &by);
    TRY(bl_graph_status(graph));
    if (upper != before.upper || lower != before.lower)
        return bl_set_estimates(graph, upper, lower);
    graph->problem.draw_key = before.draw_key;
    return fail(&graph->failure, BL_BAD_ARGUMENT,
                "batches: neither F nor f adds up a sum or mean over more than %" PRId64
                " rows of data",
                size);
}
