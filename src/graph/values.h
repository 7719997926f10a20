/* Lists of values. */
#ifndef BILEVEL_GRAPH_VALUES_H
#define BILEVEL_GRAPH_VALUES_H

#include "graph/graph.h"

/* A view of some values; it owns nothing. */
typedef struct value_list {
    int32_t count;
    const bl_value *at;
} value_list;

/* A list that grows. Running out of memory is the graph's sticky error, like any in building. */
typedef struct value_array {
    int32_t count, capacity;
    bl_value *at;
} value_array;

void values_push(bl_graph *graph, value_array *array, bl_value value);
void values_append(bl_graph *graph, value_array *array, value_list more);
void values_free(value_array *array);

static inline value_list list_of(const value_array *array)
{
    return (value_list){array->count, array->at};
}

/* One more than the highest node id among the values. */
node_id end_of(value_list values);

/* Marks the roots and all that they depend on, looking past no node that `stop` marks. Both arrays
 * have an entry for each node; `stop` may be NULL. */
void graph_mark(const bl_graph *graph, value_list roots, const bool *stop, bool *marked);

#endif
