/* Lists of values. */
#include "graph/values.h"

#include "core/memory.h"

#include <stdlib.h>

void values_push(bl_graph *graph, value_array *array, bl_value value)
{
    bl_value *moved = grow(array->at, &array->capacity, array->count + 1, sizeof value);
    if (!moved) {
        graph_fail(graph, BL_NO_MEMORY, "out of memory");
        return;
    }
    array->at = moved;
    array->at[array->count++] = value;
}

void values_append(bl_graph *graph, value_array *array, value_list more)
{
    for (int32_t i = 0; i < more.count; i++)
        values_push(graph, array, more.at[i]);
}

void values_free(value_array *array)
{
    free(array->at);
    *array = (value_array){0};
}

node_id end_of(value_list values)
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
