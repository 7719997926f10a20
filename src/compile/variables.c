/* A list of input tensors that the solver treats as one flat vector of doubles. */
#include "compile/variables.h"

#include "core/memory.h"
#include "core/number.h"
#include "core/reals.h"
#include "core/vectors.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bl_status allocate_numbers(variables *list, bl_graph *graph)
{
    TRY(bl_graph_status(graph));
    list->graph = graph;
    for (int32_t i = 0; i < list->values.count; i++)
        list->size += bl_size(graph, list->values.at[i]);
    const size_t bytes = align_up((size_t)list->size * sizeof(double));
    const size_t narrow = graph->real == BL_F64 ? 0 : bytes / 2;
    /* Many runs never touch some of these, and zeros from calloc take no memory until then. */
    char *block = list->block = allocate_zeroed((int64_t)(bytes + narrow) + ALIGNMENT, 1);
    if (!block)
        return fail_memory(&graph->failure);
    list->numbers = (double *)(block + ALIGNMENT - (uintptr_t)block % ALIGNMENT);
    list->reals = (char *)list->numbers + (narrow ? bytes : 0);
    return BL_OK;
}

bl_status variables_find(variables *found, bl_graph *graph, input_role role)
{
    for (int32_t i = 0; i < graph->input_count; i++)
        if (graph->inputs[i].role == role)
            values_push(graph, &found->values, graph->inputs[i].value);
    return allocate_numbers(found, graph);
}

void variables_feed(const variables *list, workspace *space)
{
    const char *next = list->reals;
    for (int32_t i = 0; i < list->values.count; i++) {
        workspace_feed(space, list->values.at[i], next);
        next += (size_t)bl_size(list->graph, list->values.at[i]) * dtype_bytes(list->graph->real);
    }
}

bl_status variables_bind(variables *list, bl_graph *graph)
{
    TRY(allocate_numbers(list, graph));
    const char *next = list->reals;
    for (int32_t i = 0; i < list->values.count; i++) {
        graph->inputs[graph_find(graph, list->values.at[i])->attribute[0]].elements = next;
        next += (size_t)bl_size(graph, list->values.at[i]) * dtype_bytes(graph->real);
    }
    return BL_OK;
}

bl_status variables_like(variables *made, bl_graph *graph, value_list others, input_role role,
                         const char *name)
{
    for (int32_t i = 0; i < others.count; i++) {
        const shape *like = &graph_find(graph, others.at[i])->shape;
        values_push(graph, &made->values, graph_add_input(graph, role, name, like, 0));
    }
    return variables_bind(made, graph);
}

bl_status variables_scalars(variables *made, bl_graph *graph, int count, const char *name)
{
    for (int i = 0; i < count; i++)
        values_push(graph, &made->values,
                    graph_add_input(graph, ROLE_SETTING, name, &(shape){0}, 0));
    return variables_bind(made, graph);
}

void variables_free(variables *owned)
{
    values_free(&owned->values);
    free(owned->block);
    *owned = (variables){0};
}

void variables_store_part(variables *list, int64_t offset, const double *numbers, int64_t count)
{
    const size_t bytes = (size_t)count * sizeof *numbers;
    if (count == 0 || memcmp(list->numbers + offset, numbers, bytes) == 0)
        return;
    memcpy(list->numbers + offset, numbers, bytes);
    if (list->graph->real == BL_F32)
        convert_elements(BL_F32, (float *)list->reals + offset, BL_F64, numbers, count);
    if (list->changes)
        ++*list->changes;
}

void variables_store(variables *list, const double *numbers)
{
    variables_store_part(list, 0, numbers, list->size);
}

void variables_clear(variables *list)
{
    for (int64_t i = 0; i < list->size; i++)
        variables_store_part(list, i, &(double){0}, 1);
}

void archive_variables(archive *stored, const char *name, variables *list)
{
    const section *found = stored->is_reading ? archive_find(stored, name) : NULL;
    if (found && found->count == list->size && list->size > 0)
        variables_store(list, found->numbers);
    else
        archive_numbers(stored, name, list->numbers, list->size);
}

direction_text describe_direction(const variables *list, const double *numbers)
{
    direction_text said = {""};
    const double largest = vector_largest(list->size, numbers);
    for (int32_t i = 0; i < list->values.count; i++) {
        const graph_input *input =
            input_of(list->graph, graph_find(list->graph, list->values.at[i]));
        for (int64_t j = 0, size = bl_size(list->graph, input->value); j < size; j++) {
            if (fabs(numbers[input->offset + j]) != largest)
                continue;
            const char *way = numbers[input->offset + j] > 0 ? "+inf" : "-inf";
            if (size > 1)
                format_into(said.text, sizeof said.text, "%.64s[%" PRId64 "] goes to %s",
                            input->name, j, way);
            else
                format_into(said.text, sizeof said.text, "%.64s goes to %s", input->name, way);
            return said;
        }
    }
    return said;
}
