/* A list of input tensors that the solver treats as one flat vector of doubles. */
#include "solvers/variables.h"

#include "core/memory.h"
#include "core/reals.h"

#include <stdlib.h>
#include <string.h>

static bl_status allocate_reals(variables *list, bl_graph *graph)
{
    TRY(bl_graph_status(graph));
    list->graph = graph;
    for (int32_t i = 0; i < list->values.count; i++)
        list->size += bl_size(graph, list->values.at[i]);
    list->reals = allocate_aligned((size_t)list->size * dtype_bytes(graph->real));
    if (!list->reals)
        return fail_memory(&graph->failure);
    memset(list->reals, 0, (size_t)list->size * dtype_bytes(graph->real));
    return BL_OK;
}

bl_status variables_find(variables *found, bl_graph *graph, input_role role)
{
    for (int32_t i = 0; i < graph->input_count; i++)
        if (graph->inputs[i].role == role)
            values_push(graph, &found->values, graph->inputs[i].value);
    return allocate_reals(found, graph);
}

bl_status variables_like(variables *made, bl_graph *graph, const variables *others,
                         const char *name)
{
    for (int32_t i = 0; i < others->values.count; i++) {
        const shape *like = &graph_find(graph, others->values.at[i])->shape;
        values_push(graph, &made->values, graph_add_input(graph, ROLE_SETTING, name, like, 0));
    }
    return allocate_reals(made, graph);
}

bl_status variables_scalars(variables *made, bl_graph *graph, int count, const char *name)
{
    for (int i = 0; i < count; i++)
        values_push(graph, &made->values,
                    graph_add_input(graph, ROLE_SETTING, name, &(shape){0}, 0));
    return allocate_reals(made, graph);
}

void variables_free(variables *owned)
{
    values_free(&owned->values);
    free(owned->reals);
    *owned = (variables){0};
}

int64_t variables_offset(const variables *list, bl_value value)
{
    int64_t offset = 0;
    for (int32_t i = 0; i < list->values.count; i++) {
        if (list->values.at[i] == value)
            return offset;
        offset += bl_size(list->graph, list->values.at[i]);
    }
    return -1;
}

void variables_store(variables *list, const double *numbers)
{
    convert_elements(list->graph->real, list->reals, BL_F64, numbers, list->size);
}

void variables_feed(const variables *list, workspace *space)
{
    const char *next = list->reals;
    for (int32_t i = 0; i < list->values.count; i++) {
        workspace_feed(space, list->values.at[i], next);
        next += (size_t)bl_size(list->graph, list->values.at[i]) * dtype_bytes(list->graph->real);
    }
}
