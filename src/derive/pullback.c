/* Reverse-mode differentiation. Derivatives are nodes, so they can be differentiated in turn.
 *
 * A pullback builds only the cotangents that a target needs, and remembers them. So the gradients
 * by many variables, asked for one by one, cost no more than all at once. */
#include "derive/pullback.h"

#include "core/memory.h"
#include "graph/scan.h"

#include <stdlib.h>

typedef struct flow {
    bl_value cotangent;
    int32_t last_use; /* an index among the uses plus one, or 0 */
    bool is_used, is_target, is_reached;
    bool is_pulled; /* a scan is, all at once, and then has the cotangents of its operands */
} flow;

/* One operand of one node, in a list of the uses of that operand. */
typedef struct use {
    node_id user;
    int32_t which, earlier;
} use;

typedef struct pullback {
    bl_value output, seed; /* of one that the graph keeps */
    node_id end;
    use *uses, *due;
    flow flows[];
} pullback;

static void add_cotangent(bl_graph *graph, flow *to, bl_value term)
{
    if (term != BL_NONE)
        to->cotangent = to->cotangent == BL_NONE ? term : bl_add(graph, to->cotangent, term);
}

static void list_uses(const bl_graph *graph, pullback *made)
{
    int32_t count = 0;
    for (node_id id = made->end - 1; id >= 0; id--) {
        const node *user = node_at(graph, id);
        if (!made->flows[id].is_used || made->flows[id].is_target || !user->op->vjp)
            continue;
        for (int32_t i = 0; i < operand_count(graph, user); i++) {
            flow *operand = &made->flows[operand_at(graph, user, i)];
            made->uses[count++] = (use){id, i, operand->last_use};
            operand->last_use = count;
            operand->is_used = true;
        }
    }
}

/* Nothing flows through the `stops`. The result is for free(), and NULL after an error. */
static pullback *open_pullback(bl_graph *graph, value_list outputs, const bl_value *seeds,
                               value_list stops)
{
    if (!graph_usable(graph))
        return NULL;
    const node_id end = (node_id)larger(end_of(outputs), end_of(stops));
    size_t uses = 0;
    for (node_id id = 0; id < end; id++)
        uses += (size_t)operand_count(graph, node_at(graph, id));
    pullback *made = calloc(1, sizeof *made + (size_t)end * sizeof(flow) + 2 * uses * sizeof(use));
    if (!made) {
        fail_memory(&graph->failure);
        return NULL;
    }
    made->end = end;
    made->uses = (use *)(made->flows + end);
    made->due = made->uses + uses;
    for (int32_t i = 0; i < stops.count; i++)
        made->flows[id_of(stops.at[i])].is_target = true;
    for (int32_t i = 0; i < outputs.count; i++) {
        made->flows[id_of(outputs.at[i])].is_used = true;
        add_cotangent(graph, &made->flows[id_of(outputs.at[i])], seeds[i]);
    }
    list_uses(graph, made);
    return made;
}

/* Makes the uses of a node due, unless they have been before. */
static void reach(pullback *from, node_id id, int32_t *due)
{
    if (id >= from->end || from->flows[id].is_reached)
        return;
    from->flows[id].is_reached = true;
    for (int32_t at = from->flows[id].last_use; at > 0; at = from->uses[at - 1].earlier)
        from->due[(*due)++] = from->uses[at - 1];
}

static int latest_user_first(const void *first, const void *second)
{
    const use *a = first;
    const use *b = second;
    return a->user != b->user ? b->user - a->user : a->which - b->which;
}

static bl_value joined(bl_graph *graph, bl_value earlier, bl_value later)
{
    return earlier == BL_NONE ? later
                              : tuple_of(graph, (value_list){2, (bl_value[]){earlier, later}});
}

static bl_value pull_through_scan(bl_graph *graph, flow *scan, const vjp_args *args)
{
    if (!scan->is_pulled)
        scan->cotangent = args->node->op->vjp(graph, args);
    scan->is_pulled = true;
    if (!graph_usable(graph))
        return BL_NONE;
    const bl_value term = tuple_at(graph, id_of(scan->cotangent), args->which);
    return is_all(graph, term, 0) ? BL_NONE : term;
}

static void pull_through(bl_graph *graph, pullback *from, use pulled)
{
    const node *user = node_at(graph, pulled.user);
    vjp_args args = {.node = user,
                     .output = value_of(graph, pulled.user),
                     .cotangent = from->flows[pulled.user].cotangent,
                     .which = pulled.which};
    if (args.cotangent == BL_NONE)
        return;
    for (int i = 0; i < user->arity; i++)
        args.operand[i] = operand_of(graph, user, i);
    flow *to = &from->flows[operand_at(graph, user, pulled.which)];
    if (user->op->is_scan)
        add_cotangent(graph, to, pull_through_scan(graph, &from->flows[pulled.user], &args));
    else if (user->op->is_part)
        to->cotangent = joined(graph, to->cotangent, user->op->vjp(graph, &args));
    else
        add_cotangent(graph, to, user->op->vjp(graph, &args));
}

static void pull_to(bl_graph *graph, pullback *from, value_list targets)
{
    int32_t due = 0;
    for (int32_t i = 0; i < targets.count; i++)
        reach(from, id_of(targets.at[i]), &due);
    for (int32_t i = 0; i < due; i++)
        reach(from, from->due[i].user, &due);
    qsort(from->due, (size_t)due, sizeof(use), latest_user_first);
    for (int32_t i = 0; i < due && graph_usable(graph); i++)
        pull_through(graph, from, from->due[i]);
}

bl_status graph_pullback(bl_graph *graph, value_list outputs, const bl_value *seeds,
                         value_list targets, value_array *cotangents)
{
    pullback *from = open_pullback(graph, outputs, seeds, targets);
    if (from)
        pull_to(graph, from, targets);
    for (int32_t i = 0; from && i < targets.count; i++)
        values_push(graph, cotangents, from->flows[id_of(targets.at[i])].cotangent);
    free(from);
    return bl_graph_status(graph);
}

/* J'u is linear in u, so pulling the directions back through it to u gives J times them. */
bl_status graph_pushforward(bl_graph *graph, value_list outputs, value_list inputs,
                            const bl_value *directions, value_array *tangents)
{
    const int32_t first = tangents->count;
    value_array u = {0};
    value_array pulled = {0};
    value_array seeds = {0};
    for (int32_t i = 0; i < outputs.count && graph_usable(graph); i++)
        values_push(graph, &u, opaque_zeros(graph, &graph_find(graph, outputs.at[i])->shape));
    graph_pullback(graph, outputs, u.at, inputs, &pulled);
    for (int32_t i = 0; i < pulled.count && graph_usable(graph); i++) {
        const bool is_common = !(graph_find(graph, inputs.at[i])->roles & ROLE_DATA);
        pulled.at[i] = or_zeros(
            graph, is_common ? sum_of_shares(graph, pulled.at[i]) : pulled.at[i], inputs.at[i]);
        values_push(graph, &seeds, is_common ? share_of_seed(graph, directions[i]) : directions[i]);
    }
    graph_pullback(graph, list_of(&pulled), seeds.at, list_of(&u), tangents);
    for (int32_t i = first; i < tangents->count; i++)
        tangents->at[i] = or_zeros(graph, tangents->at[i], outputs.at[i - first]);
    values_free(&u);
    values_free(&pulled);
    values_free(&seeds);
    return bl_graph_status(graph);
}

/* It leaves the graph's list while in use, since a user's rule may differentiate in turn. */
static pullback *take_pullback(bl_graph *graph, bl_value output, bl_value seed)
{
    for (pullback **kept = graph->pullbacks; kept < graph->pullbacks + KEPT_PULLBACKS; kept++)
        if (*kept && (*kept)->output == output && (*kept)->seed == seed) {
            pullback *found = *kept;
            *kept = NULL;
            return found;
        }
    return open_pullback(graph, (value_list){1, &output}, &seed, (value_list){0});
}

static void keep_pullback(bl_graph *graph, pullback *latest)
{
    for (int i = 0; i < KEPT_PULLBACKS && latest; i++) {
        pullback *older = graph->pullbacks[i];
        graph->pullbacks[i] = latest;
        latest = older;
    }
    free(latest);
}

bl_value pull_to_leaf(bl_graph *graph, bl_value output, bl_value seed, bl_value leaf)
{
    pullback *from = graph_usable(graph) ? take_pullback(graph, output, seed) : NULL;
    if (from)
        pull_to(graph, from, (value_list){1, &leaf});
    if (!from || !graph_usable(graph)) {
        free(from);
        return BL_NONE;
    }
    const bl_value cotangent =
        id_of(leaf) < from->end ? from->flows[id_of(leaf)].cotangent : BL_NONE;
    from->output = output;
    from->seed = seed;
    keep_pullback(graph, from);
    return cotangent;
}

bl_value or_zeros(bl_graph *graph, bl_value cotangent, bl_value of)
{
    const node *like = graph_require(graph, of, "gradient");
    if (!like)
        return BL_NONE;
    return cotangent != BL_NONE ? cotangent : bl_full(graph, like->shape.rank, like->shape.dim, 0);
}
