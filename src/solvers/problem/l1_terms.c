/* Finds an l1 penalty that is written into f, in any spelling, and makes it a term of g. A large
 * lasso then gets a working set, where an interior point would factorise all its columns. */
#include "core/memory.h"
#include "derive/pullback.h"
#include "ops/rewrite.h"
#include "solvers/problem/probe.h"
#include "solvers/problem/squares.h"

#include <stdlib.h>

enum {
    FEWEST_ELEMENTS = 200 /* of y */
};

/* Whether each element of a node is a multiple of one element of y. */
static bool picks_from_y(const bl_graph *graph, const node *at)
{
    while (at->arity > 0) {
        const bool is_second = at->arity > 1 && node_at(graph, at->operand[1])->roles & ROLE_LOWER;
        const bool is_first = node_at(graph, at->operand[0])->roles & ROLE_LOWER;
        const bool picks = at->op->is_view || at->op == &op_permute || at->op == &op_slice ||
                           at->op == &op_gather || is_function(at, MAP_NEG) ||
                           is_function(at, MAP_DIV);
        if (is_function(at, MAP_MUL) ? is_first == is_second : !picks || is_second)
            return false;
        at = node_at(graph, at->operand[is_second]);
    }
    return at->roles & ROLE_LOWER;
}

static void list_terms(bl_graph *graph, bl_value f, value_array *terms)
{
    bool *is_used = allocate_zeroed(graph->node_count, sizeof *is_used);
    if (!is_used) {
        fail_memory(&graph->failure);
        return;
    }
    graph_mark(graph, (value_list){1, &f}, NULL, is_used);
    for (node_id id = 0; id <= id_of(f); id++) {
        const node *at = node_at(graph, id);
        if (is_used[id] && is_function(at, MAP_ABS) &&
            picks_from_y(graph, node_at(graph, at->operand[0])))
            values_push(graph, terms, value_of(graph, id));
    }
    free(is_used);
}

static void push_filled(bl_graph *graph, value_list like, double number, value_array *filled)
{
    for (int32_t i = 0; i < like.count; i++)
        values_push(
            graph, filled,
            broadcast_to(graph, bl_scalar(graph, number), &graph_find(graph, like.at[i])->shape));
}

/* The weight of an element is the terms' slope by it where y is 1. */
static void add_weights(const model *built, const value_array *terms, const value_array *slopes)
{
    bl_graph *graph = built->graph;
    const value_list y = list_of(&built->y.values);
    value_array ones = {0};
    value_array weights = {0};
    push_filled(graph, y, 1, &ones);
    if (graph_usable(graph))
        graph_pullback(graph, list_of(terms), slopes->at, y, &weights);
    for (int32_t i = 0; i < weights.count && graph_usable(graph); i++)
        if (weights.at[i])
            bl_add_penalty(graph, y.at[i], BL_L1,
                           rewrite(graph, weights.at[i], y, ones.at, NULL, NULL));
    values_free(&ones);
    values_free(&weights);
}

static bl_status move_terms(model *built, const value_array *terms, value_array *slopes,
                            value_array *zeros)
{
    bl_graph *graph = built->graph;
    const bl_value f = built->bare_lower;
    pull(graph, (value_list){1, &f}, &(bl_value){bl_scalar(graph, 1)}, list_of(terms), slopes);
    push_filled(graph, list_of(terms), 0, zeros);
    TRY(bl_graph_status(graph));
    const bl_value rest = rewrite(graph, f, list_of(terms), zeros->at, NULL, NULL);
    TRY(bl_graph_status(graph));
    TRY(structure_read(&built->known.facts, graph, (value_list){1, &rest}, ROLE_LOWER, NULL,
                       built->failure));
    bool is_whole = facts_of(&built->known.facts, rest).is_smooth;
    for (int32_t i = 0; i < slopes->count; i++)
        is_whole &= !(graph_find(graph, slopes->at[i])->roles & ROLE_LOWER);
    if (!is_whole)
        return BL_OK;
    add_weights(built, terms, slopes);
    graph->problem.lower = built->bare_lower = rest;
    built->known.is_made = false;
    describe_lower_level(built);
    return bl_graph_status(graph);
}

bl_status take_l1_from_f(model *built)
{
    value_array lists[3] = {{0}};
    if (built->y.size < FEWEST_ELEMENTS || built->lower_set.size > 0 || built->has_own_prox ||
        built->graph->processes.count > 1)
        return BL_OK;
    list_terms(built->graph, built->bare_lower, &lists[0]);
    bl_status status = lists[0].count > 0 ? recognise(built) : bl_graph_status(built->graph);
    /* So f is linear in the terms, and no weight is negative. */
    if (status == BL_OK && lists[0].count > 0 && built->known.follower.is_convex)
        status = move_terms(built, &lists[0], &lists[1], &lists[2]);
    for (int i = 0; i < 3; i++)
        values_free(&lists[i]);
    return status;
}
