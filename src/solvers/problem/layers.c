/* Finds a hidden layer. A factorisation has no activation between its products, and a problem of
 * control uses each part of y once, so neither has one. */
#include "solvers/problem/layers.h"

#include "core/memory.h"
#include "graph/scan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_ROWS = 8,   /* that share the weights: more than a state in space has coordinates */
    LEAST_WEIGHTS = 2 /* since one number is only a scale */
};

/* How far a value has come from y. Each follows those before it. */
typedef enum depth {
    FREE_OF_Y,
    WEIGHTS,
    PRODUCT,
    ACTIVATION
} depth;

static bool is_arithmetic(map_id function)
{
    return function == MAP_ADD || function == MAP_SUB || function == MAP_NEG ||
           function == MAP_MUL || function == MAP_DIV;
}

static bool is_product(const node *at)
{
    return at->arity > 1 && !at->op->is_elementwise && !at->op->only_adds && at->op != &op_tuple;
}

static bool is_scaling(const node *at)
{
    return at->op->is_elementwise && at->op->function == MAP_MUL;
}

static double size_of(const bl_graph *graph, node_id id)
{
    return (double)shape_size(&node_at(graph, id)->shape);
}

static depth depth_of(const bl_graph *graph, const node *at, const depth *depths)
{
    depth deepest = WEIGHTS;
    bool spreads = false; /* its operands meet as in an outer product */
    if (!(at->roles & ROLE_LOWER))
        return FREE_OF_Y;
    for (int i = 0; i < at->arity; i++) {
        deepest = depths[at->operand[i]] > deepest ? depths[at->operand[i]] : deepest;
        spreads |= depths[at->operand[i]] == WEIGHTS &&
                   (double)shape_size(&at->shape) >= LEAST_ROWS * size_of(graph, at->operand[i]);
    }
    if (at->op->is_elementwise && !is_arithmetic(at->op->function))
        return deepest >= PRODUCT ? ACTIVATION : deepest;
    /* An op of unknown structure may hold both a product and an activation. */
    if (at->arity > 0 && !at->op->structure && !at->op->is_view && !at->op->only_adds &&
        !at->op->is_elementwise)
        return ACTIVATION;
    const bool multiplies = is_product(at) || (is_scaling(at) && spreads);
    return multiplies && deepest == WEIGHTS ? PRODUCT : deepest;
}

static bool is_layer(const bl_graph *graph, const node *at, node_id input, node_id weights)
{
    const double count = size_of(graph, weights);
    const double results = (double)shape_size(&at->shape);
    /* A product of [n, k] and [k, m] has n rows, whichever way it is turned. */
    const double rows = is_product(at)   ? sqrt(size_of(graph, input) * results / count)
                        : is_scaling(at) ? results / count
                                         : 0;
    return count >= LEAST_WEIGHTS && rows >= LEAST_ROWS;
}

/* Whether every step of a scan multiplies by the same weights. `is_inside` is scratch. */
static bool is_recurrent_layer(const bl_graph *graph, const node *scan, const depth *depths,
                               bool *is_inside)
{
    const bl_value next = value_of(graph, scan->attribute[SCAN_NEXT]);
    memset(is_inside, 0, (size_t)graph->node_count * sizeof *is_inside);
    graph_mark(graph, (value_list){1, &next}, NULL, is_inside);
    for (node_id id = 0; id <= id_of(next); id++) {
        const node *at = node_at(graph, id);
        for (int i = 0; is_inside[id] && at->op->only_multiplies && i < at->arity; i++) {
            const node *slot = node_at(graph, at->operand[i]);
            if (is_product(at) && slot->op == &op_slot && !slot_varies(scan, slot->attribute[0]) &&
                slot->shape.rank > 1 &&
                depths[operand_at(graph, scan, slot->attribute[0])] == WEIGHTS)
                return true;
        }
    }
    return false;
}

bl_status has_hidden_layer(const model *of, bool *has)
{
    const bl_graph *graph = of->graph;
    bool *is_used = allocate_zeroed(2 * (int64_t)graph->node_count, sizeof *is_used);
    depth *depths = allocate_zeroed(graph->node_count, sizeof *depths);
    const bool has_memory = is_used && depths;
    *has = false;
    if (has_memory)
        graph_mark(graph, (value_list){1, &of->bare_lower}, NULL, is_used);
    for (node_id id = 0; has_memory && !*has && id < graph->node_count; id++) {
        const node *at = node_at(graph, id);
        if (!is_used[id])
            continue;
        depths[id] = depth_of(graph, at, depths);
        *has = at->op->is_scan && at->roles & ROLE_LOWER &&
               is_recurrent_layer(graph, at, depths, is_used + graph->node_count);
        for (int i = 0; i < at->arity; i++)
            for (int j = 0; j < at->arity; j++)
                *has |= depths[at->operand[i]] == ACTIVATION && depths[at->operand[j]] == WEIGHTS &&
                        is_layer(graph, at, at->operand[i], at->operand[j]);
    }
    free(is_used);
    free(depths);
    return has_memory ? BL_OK : fail_memory(of->failure);
}
