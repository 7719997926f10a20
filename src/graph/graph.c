/* A graph's life, its sticky error, and questions about its values. */
#include "graph/graph.h"

#include "core/memory.h"
#include "core/number.h"
#include "core/random.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* The clock tells a graph from an earlier one at the same address. */
static uint32_t fresh_tag(const bl_graph *graph)
{
    struct timespec now = {0};
    (void)timespec_get(&now, TIME_UTC);
    uint64_t moment = (uint64_t)now.tv_sec << 32 | (uint64_t)now.tv_nsec;
    return (uint32_t)mix_bits(mix_bits(moment) ^ (uintptr_t)graph) | 1U;
}

bl_graph *bl_graph_create(bl_dtype real)
{
    bl_graph *graph = real == BL_F32 || real == BL_F64 ? calloc(1, sizeof *graph) : NULL;
    if (graph) {
        graph->real = real;
        graph->tag = fresh_tag(graph);
        graph->processes.count = 1;
        graph->tape_bytes = USUAL_TAPE_BYTES;
    }
    return graph;
}

void bl_graph_destroy(bl_graph *graph)
{
    if (!graph)
        return;
    for (int32_t i = graph->borrowed_inputs; i < graph->input_count; i++) {
        free(graph->inputs[i].name);
        free(graph->inputs[i].owned);
    }
    for (int64_t page = 0; page < divide_up(graph->node_count, PAGE_NODES); page++)
        free(graph->pages[page]);
    for (owned_op *op = graph->owned_ops, *next; op; op = next) {
        next = op->next;
        free(op);
    }
    for (int i = 0; i < KEPT_PULLBACKS; i++)
        free(graph->pullbacks[i]);
    for (int32_t i = 0; i < graph->constraint_count; i++)
        free(graph->constraints[i].name);
    free(graph->constraints);
    free(graph->inputs);
    free(graph->pages);
    free(graph->slots);
    free(graph);
}

bl_graph *graph_copy(const bl_graph *origin)
{
    bl_graph *copy = bl_graph_create(origin->real);
    if (!copy)
        return NULL;
    copy->tag = origin->tag;
    copy->problem = origin->problem;
    copy->processes = origin->processes;
    copy->sums_across = origin->sums_across;
    copy->origin = origin;
    copy->inputs = grow(NULL, &copy->input_capacity, origin->input_count + 1, sizeof *copy->inputs);
    if (!copy->inputs) {
        free(copy);
        return NULL;
    }
    copy->input_count = copy->borrowed_inputs = origin->input_count;
    for (int32_t i = 0; i < origin->input_count; i++)
        copy->inputs[i] = origin->inputs[i];
    for (node_id id = 0; id < origin->node_count; id++)
        graph_add(copy, node_at(origin, id));
    if (graph_usable(copy))
        return copy;
    bl_graph_destroy(copy);
    return NULL;
}

bl_value graph_fail(bl_graph *graph, bl_status status, const char *format, ...)
{
    if (graph_usable(graph)) {
        va_list arguments;
        va_start(arguments, format);
        format_list(graph->failure.message, sizeof graph->failure.message, format, arguments);
        va_end(arguments);
        graph->failure.status = status;
    }
    return BL_NONE;
}

bl_status bl_graph_status(const bl_graph *graph)
{
    return graph ? graph->failure.status : BL_BAD_ARGUMENT;
}

const char *bl_graph_error(const bl_graph *graph)
{
    return graph ? graph->failure.message : "the graph is null";
}

void bl_graph_clear_error(bl_graph *graph)
{
    if (graph)
        graph->failure = (fault){0};
}

const node *graph_find(const bl_graph *graph, bl_value value)
{
    if (!graph || value >> 32 != graph->tag || (value & UINT32_MAX) >= (uint64_t)graph->node_count)
        return NULL;
    return node_at(graph, id_of(value));
}

const node *graph_require(bl_graph *graph, bl_value value, const char *caller)
{
    const node *found = graph_usable(graph) ? graph_find(graph, value) : NULL;
    if (!found)
        graph_fail(graph, BL_BAD_ARGUMENT, "%s: a value is %s", caller,
                   value == BL_NONE ? "BL_NONE" : "not from this graph");
    return found;
}

bool graph_shape(bl_graph *graph, int rank, const int64_t *dim, const char *caller, shape *made)
{
    return graph_usable(graph) && shape_make(rank, dim, caller, made, &graph->failure) == BL_OK;
}

bool graph_axis(bl_graph *graph, const node *of, int *axis, const char *caller)
{
    int rank = of->shape.rank;
    if (*axis < -rank || *axis >= rank) {
        graph_fail(graph, BL_BAD_SHAPE, "%s: %s has no axis %d", caller, node_print(graph, of).text,
                   *axis);
        return false;
    }
    *axis += *axis < 0 ? rank : 0;
    return true;
}

node_text node_print(const bl_graph *graph, const node *shown)
{
    node_text result;
    const graph_input *input = input_of(graph, shown);
    shape_text lengths = shape_print(&shown->shape);
    if (input && input->role != ROLE_CONSTANT)
        (void)snprintf(result.text, sizeof result.text, "\"%.64s\" %s", input->name, lengths.text);
    else
        (void)snprintf(result.text, sizeof result.text, "%s", lengths.text);
    return result;
}

int bl_rank(const bl_graph *graph, bl_value value)
{
    const node *found = graph_find(graph, value);
    return found ? found->shape.rank : -1;
}

int64_t bl_dim(const bl_graph *graph, bl_value value, int axis)
{
    const node *found = graph_find(graph, value);
    if (!found || axis < -found->shape.rank || axis >= found->shape.rank)
        return -1;
    return found->shape.dim[axis < 0 ? axis + found->shape.rank : axis];
}

int64_t bl_size(const bl_graph *graph, bl_value value)
{
    const node *found = graph_find(graph, value);
    return found ? shape_size(&found->shape) : -1;
}
