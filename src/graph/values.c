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
