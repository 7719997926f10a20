/* The leaves of a graph: constants and data, and binding numbers to them. */
#include "core/memory.h"
#include "core/reals.h"
#include "graph/graph.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const op_def op_input = {.name = "input"};
const op_def op_scalar = {.name = "scalar"};

bl_value graph_add_input(bl_graph *graph, input_role role, const char *name, const shape *of,
                         int32_t label_limit)
{
    if (!name)
        return graph_fail(graph, BL_BAD_ARGUMENT, "an input's name is null");
    int32_t index = graph->input_count;
    graph_input *inputs = grow(graph->inputs, &graph->input_capacity, index + 1, sizeof *inputs);
    if (inputs)
        graph->inputs = inputs;
    char *copy = inputs ? strdup(name) : NULL;
    if (!copy)
        return graph_fail(graph, BL_NO_MEMORY, "out of memory");
    bl_value value = graph_add(graph, &(node){.op = &op_input,
                                              .shape = *of,
                                              .attribute = {index},
                                              .label_limit = label_limit,
                                              .roles = (uint16_t)role});
    if (value == BL_NONE)
        free(copy);
    else
        inputs[graph->input_count++] = (graph_input){.name = copy, .role = role, .value = value};
    return value;
}

const graph_input *input_of(const bl_graph *graph, const node *leaf)
{
    if (leaf->op != &op_input)
        return NULL;
    int32_t index = leaf->attribute[0];
    const bool is_borrowed = index < graph->borrowed_inputs && is_fixed(leaf);
    return &(is_borrowed ? graph->origin : graph)->inputs[index];
}

graph_input *graph_require_input(bl_graph *graph, bl_value value, unsigned roles,
                                 const char *caller, const char *expected)
{
    const node *leaf = graph_require(graph, value, caller);
    if (!leaf)
        return NULL;
    if (leaf->op == &op_input && (leaf->roles & roles))
        return &graph->inputs[leaf->attribute[0]];
    graph_fail(graph, BL_BAD_ARGUMENT, "%s: %s is not %s", caller, node_print(graph, leaf).text,
               expected);
    return NULL;
}

static bl_status store_copy(bl_graph *graph, graph_input *input, bl_dtype type,
                            const void *elements, int64_t count)
{
    if (!input->owned)
        input->owned = allocate_aligned((size_t)count * dtype_bytes(graph->real));
    if (!input->owned)
        return fail_memory(&graph->failure);
    convert_elements(graph->real, input->owned, type, elements, count);
    input->elements = input->owned;
    return BL_OK;
}

bl_value bl_scalar(bl_graph *graph, double number)
{
    if (isnan(number))
        return graph_fail(graph, BL_BAD_DATA, "a constant is NaN");
    return graph_add(graph, &(node){.op = &op_scalar, .number = number});
}

bl_value bl_constant(bl_graph *graph, int rank, const int64_t *dim, const double *numbers)
{
    shape of;
    if (!graph_shape(graph, rank, dim, "constant", &of))
        return BL_NONE;
    if (!numbers)
        return graph_fail(graph, BL_BAD_ARGUMENT, "constant: the numbers are null");
    int64_t bad = first_outside(BL_F64, numbers, shape_size(&of), -INFINITY, INFINITY);
    if (bad >= 0)
        return graph_fail(graph, BL_BAD_DATA, "constant: element %" PRId64 " is NaN", bad);
    bl_value value = graph_add_input(graph, ROLE_CONSTANT, "constant", &of, 0);
    if (value != BL_NONE)
        store_copy(graph, &graph->inputs[graph->input_count - 1], BL_F64, numbers, shape_size(&of));
    return graph_usable(graph) ? value : BL_NONE;
}

bl_value bl_data(bl_graph *graph, const char *name, int rank, const int64_t *dim)
{
    shape of;
    if (!graph_shape(graph, rank, dim, name ? name : "data", &of))
        return BL_NONE;
    return graph_add_input(graph, ROLE_DATA, name, &of, 0);
}

bl_value bl_step_number(bl_graph *graph)
{
    if (!graph_usable(graph))
        return BL_NONE;
    if (graph->problem.step_number == BL_NONE)
        graph->problem.step_number = graph_add_input(graph, ROLE_STEP, "k", &(shape){0}, 0);
    return graph->problem.step_number;
}

bool graph_label_limit(bl_graph *graph, int64_t limit, const char *caller)
{
    int64_t most = graph && graph->real == BL_F32 ? 1 << 24 : INT32_MAX;
    if (limit < 1 || limit > most)
        graph_fail(graph, limit < 1 ? BL_BAD_ARGUMENT : BL_TOO_LARGE,
                   "%s: the limit %" PRId64 " is outside 1 to %" PRId64, caller, limit, most);
    return graph_usable(graph);
}

bl_value bl_labels(bl_graph *graph, const char *name, int rank, const int64_t *dim, int64_t limit)
{
    shape of;
    if (!graph_shape(graph, rank, dim, name ? name : "labels", &of) ||
        !graph_label_limit(graph, limit, "labels"))
        return BL_NONE;
    return graph_add_input(graph, ROLE_DATA, name, &of, (int32_t)limit);
}

static int64_t first_bad_label(bl_dtype type, const void *elements, int64_t count, int32_t limit)
{
    for (int64_t i = 0; i < count; i++) {
        double label = element_at(type, elements, i);
        if (!(label >= 0 && label < limit && label == floor(label)))
            return i;
    }
    return -1;
}

bl_status check_elements(const bl_graph *graph, const node *leaf, bl_dtype type,
                         const void *elements, int64_t count, fault *failure)
{
    node_text name = node_print(graph, leaf);
    if (!elements || (type != BL_F32 && type != BL_F64 && type != BL_I32))
        return fail(failure, BL_BAD_ARGUMENT, "%s: the elements are null or of an unknown type",
                    name.text);
    if (count != shape_size(&leaf->shape))
        return fail(failure, BL_BAD_SHAPE, "%s has %" PRId64 " elements, not %" PRId64, name.text,
                    shape_size(&leaf->shape), count);
    double largest = dtype_largest(graph->real);
    int64_t bad = leaf->label_limit ? first_bad_label(type, elements, count, leaf->label_limit)
                                    : first_outside(type, elements, count, -largest, largest);
    if (bad < 0)
        return BL_OK;
    double number = element_at(type, elements, bad);
    if (leaf->label_limit)
        return fail(failure, BL_BAD_DATA,
                    "%s: element %" PRId64 " is %g, but labels are whole numbers from 0 to %d",
                    name.text, bad, number, leaf->label_limit - 1);
    return fail(failure, BL_BAD_DATA, "%s: element %" PRId64 " is %g, which is %s", name.text, bad,
                number, isfinite(number) ? "too large for float" : "not a finite number");
}

graph_input *graph_require_data(bl_graph *graph, bl_value data, const char *caller)
{
    if (!graph)
        return NULL;
    if (graph->origin)
        graph_fail(graph, BL_BAD_ARGUMENT, "%s: data cannot be bound from within a rule", caller);
    return graph_require_input(graph, data, ROLE_DATA, caller, "data");
}

bl_status bl_bind(bl_graph *graph, bl_value data, bl_dtype type, const void *elements,
                  int64_t count)
{
    graph_input *input = graph_require_data(graph, data, "bind");
    if (!input)
        return bl_graph_status(graph);
    TRY(check_elements(graph, graph_find(graph, data), type, elements, count, &graph->failure));
    graph->data_revision++;
    return store_copy(graph, input, type, elements, count);
}

bl_status bl_lend(bl_graph *graph, bl_value data, bl_dtype type, const void *elements,
                  int64_t count)
{
    graph_input *input = graph_require_data(graph, data, "lend");
    if (!input)
        return bl_graph_status(graph);
    const node *leaf = graph_find(graph, data);
    if (type != graph->real || leaf->label_limit)
        return fail(&graph->failure, BL_BAD_ARGUMENT,
                    "lend: %s needs converting; only reals of the graph's type can be lent",
                    node_print(graph, leaf).text);
    TRY(check_elements(graph, leaf, type, elements, count, &graph->failure));
    graph->data_revision++;
    free(input->owned);
    input->owned = NULL;
    input->elements = elements;
    return BL_OK;
}
