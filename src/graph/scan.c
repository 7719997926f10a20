/* Tuples, and the walks that must see through them. */
#include "graph/scan.h"

#include "core/memory.h"

#include <stdlib.h>

const op_def op_tuple = {.name = "scan"};
const op_def op_slot = {.name = "slot"};

int32_t tuple_size(const bl_graph *graph, node_id tuple)
{
    const node *root = node_at(graph, tuple);
    return root->op == &op_tuple ? root->attribute[0] : 1;
}

bl_value tuple_of(bl_graph *graph, value_list values)
{
    value_array level = {0};
    values_append(graph, &level, values);
    while (level.count > 1 && graph_usable(graph)) {
        for (int32_t i = 0; i < level.count; i += 2) {
            const node_id left = id_of(level.at[i]);
            const node_id right = id_of(level.at[smaller(i + 1, level.count - 1)]);
            const int32_t size = tuple_size(graph, left) + tuple_size(graph, right);
            level.at[i / 2] = i + 1 == level.count
                                  ? level.at[i]
                                  : graph_add(graph, &(node){.op = &op_tuple,
                                                             .arity = 2,
                                                             .operand = {left, right},
                                                             .attribute = {size}});
        }
        level.count = (level.count + 1) / 2;
    }
    const bl_value root = level.count > 0 && graph_usable(graph) ? level.at[0] : BL_NONE;
    values_free(&level);
    return root;
}

bl_value tuple_at(const bl_graph *graph, node_id tuple, int32_t index)
{
    for (const node *pair; (pair = node_at(graph, tuple))->op == &op_tuple;) {
        const int32_t left = tuple_size(graph, pair->operand[0]);
        tuple = pair->operand[index >= left];
        index -= index >= left ? left : 0;
    }
    return value_of(graph, tuple);
}

void tuple_unpack(bl_graph *graph, bl_value tuple, value_array *values)
{
    for (int32_t i = 0; tuple != BL_NONE && i < tuple_size(graph, id_of(tuple)); i++)
        values_push(graph, values, tuple_at(graph, id_of(tuple), i));
}

int32_t operand_count(const bl_graph *graph, const node *user)
{
    return user->op->is_scan ? tuple_size(graph, user->operand[0]) : user->arity;
}

node_id operand_at(const bl_graph *graph, const node *user, int32_t index)
{
    return user->op->is_scan ? id_of(tuple_at(graph, user->operand[0], index))
                             : user->operand[index];
}

static void note_boundary(bl_graph *graph, node_id id, const bool *varies, bool *is_due,
                          value_array *boundary)
{
    if (is_due[id] && !varies[id]) {
        values_push(graph, boundary, value_of(graph, id));
        is_due[id] = false;
    }
}

void graph_boundary(bl_graph *graph, value_list roots, const bool *varies, value_array *boundary)
{
    const node_id end = end_of(roots);
    bool *is_due = allocate_zeroed(end + 1, sizeof *is_due);
    if (!is_due) {
        fail_memory(&graph->failure);
        return;
    }
    graph_mark(graph, roots, NULL, is_due);
    for (int32_t i = 0; i < roots.count; i++)
        note_boundary(graph, id_of(roots.at[i]), varies, is_due, boundary);
    for (node_id id = 0; id < end; id++) {
        const node *user = node_at(graph, id);
        const bool counts = is_due[id] && varies[id] && user->op != &op_tuple;
        for (int32_t i = 0; counts && i < operand_count(graph, user); i++)
            note_boundary(graph, operand_at(graph, user, i), varies, is_due, boundary);
    }
    free(is_due);
}
