/* Reverse-mode differentiation. Derivatives are nodes, so they can be differentiated in turn. */
#include "graph/pullback.h"

#include "core/memory.h"

#include <bilevel/autodiff.h>
#include <bilevel/ops.h>

#include <stdlib.h>

static node_id end_of(value_list values)
{
    node_id end = 0;
    for (int32_t i = 0; i < values.count; i++)
        end = (node_id)larger(end, id_of(values.at[i]) + 1);
    return end;
}

void graph_mark(const bl_graph *graph, value_list roots, const bool *stop, bool *marked)
{
    for (int32_t i = 0; i < roots.count; i++)
        marked[id_of(roots.at[i])] = true;
    for (node_id id = end_of(roots) - 1; id >= 0; id--) {
        if (!marked[id] || (stop && stop[id]))
            continue;
        const node *user = node_at(graph, id);
        for (int i = 0; i < user->arity; i++)
            marked[user->operand[i]] = true;
    }
}

typedef struct flow {
    bl_value cotangent;
    bool is_target, leads_to_target;
} flow;

static void add_cotangent(bl_graph *graph, flow *to, bl_value term)
{
    if (term != BL_NONE)
        to->cotangent = to->cotangent == BL_NONE ? term : bl_add(graph, to->cotangent, term);
}

static void pull_through(bl_graph *graph, node_id id, flow *flows)
{
    const node *user = node_at(graph, id);
    vjp_args args = {.node = user, .output = value_of(graph, id), .cotangent = flows[id].cotangent};
    for (int i = 0; i < user->arity; i++)
        args.operand[i] = operand_of(graph, user, i);
    for (args.which = 0; args.which < user->arity; args.which++) {
        flow *operand = &flows[user->operand[args.which]];
        if (operand->leads_to_target)
            add_cotangent(graph, operand, user->op->vjp(graph, &args));
    }
}

bl_status graph_pullback(bl_graph *graph, value_list outputs, const bl_value *seeds,
                         value_list targets, value_array *cotangents)
{
    TRY(bl_graph_status(graph));
    node_id end = (node_id)larger(end_of(outputs), end_of(targets));
    flow *flows = allocate_zeroed(end, sizeof *flows);
    if (!flows)
        return fail_memory(&graph->failure);

    for (int32_t i = 0; i < targets.count; i++)
        flows[id_of(targets.at[i])] = (flow){.is_target = true, .leads_to_target = true};
    for (node_id id = 0; id < end; id++) {
        const node *user = node_at(graph, id);
        for (int i = 0; user->op->vjp && i < user->arity; i++)
            flows[id].leads_to_target |= flows[user->operand[i]].leads_to_target;
    }

    for (int32_t i = 0; i < outputs.count; i++)
        add_cotangent(graph, &flows[id_of(outputs.at[i])], seeds[i]);
    for (node_id id = end - 1; id >= 0 && graph_usable(graph); id--)
        if (flows[id].cotangent != BL_NONE && node_at(graph, id)->op->vjp && !flows[id].is_target)
            pull_through(graph, id, flows);

    for (int32_t i = 0; i < targets.count; i++)
        values_push(graph, cotangents, flows[id_of(targets.at[i])].cotangent);
    free(flows);
    return bl_graph_status(graph);
}

bl_value or_zeros(bl_graph *graph, bl_value cotangent, bl_value of)
{
    const node *like = graph_require(graph, of, "gradient");
    if (!like)
        return BL_NONE;
    return cotangent != BL_NONE ? cotangent : bl_full(graph, like->shape.rank, like->shape.dim, 0);
}

/* Variables are the same in all processes, and data is each one's own. */
static bool is_common(const bl_graph *graph, bl_value input)
{
    return graph_find(graph, input)->roles != ROLE_DATA;
}

static bl_value pull_one(bl_graph *graph, bl_value output, bl_value seed, bl_value target)
{
    value_array found = {0};
    graph_pullback(graph, (value_list){1, &output}, &seed, (value_list){1, &target}, &found);
    bl_value cotangent = found.count ? found.at[0] : BL_NONE;
    values_free(&found);
    return or_zeros(graph, is_common(graph, target) ? sum_of_shares(graph, cotangent) : cotangent,
                    target);
}

/* Only inputs are sure to survive the builder's rewriting, so only they can be asked about. */
bl_value bl_gradient(bl_graph *graph, bl_value objective, bl_value value)
{
    const node *output = graph_require(graph, objective, "gradient");
    if (!output || !graph_require_input(graph, value, ~0U, "gradient", "data or a variable"))
        return BL_NONE;
    if (shape_size(&output->shape) != 1)
        return graph_fail(graph, BL_BAD_SHAPE,
                          "gradient: the objective must have one element, but is %s; sum it",
                          node_print(graph, output).text);
    bl_value seed = bl_full(graph, output->shape.rank, output->shape.dim, 1);
    return pull_one(graph, objective, share_of_seed(graph, seed), value);
}

bl_value bl_hessian_product(bl_graph *graph, bl_value objective, bl_value value, bl_value direction)
{
    bl_value gradient = bl_gradient(graph, objective, value);
    const node *seed = graph_require(graph, direction, "hessian_product");
    if (!seed)
        return BL_NONE;
    const node *like = graph_find(graph, value);
    if (!shape_equal(&seed->shape, &like->shape))
        return graph_fail(graph, BL_BAD_SHAPE, "hessian_product: the direction %s differs from %s",
                          node_print(graph, seed).text, node_print(graph, like).text);
    return pull_one(graph, gradient,
                    is_common(graph, value) ? share_of_seed(graph, direction) : direction, value);
}
