/* What convolution and pooling share: windows that slide over images. */
#include "ops/windows.h"

#include <inttypes.h>
#include <string.h>

_Static_assert((int)WINDOW_ATTRIBUTES <= (int)MAX_ATTRIBUTES, "a node holds its windows");

/* From a window's first pixel to its last. */
static int64_t reach_of(const int32_t *attribute, int axis)
{
    return ((int64_t)attribute[WINDOW_SIZE + axis] - 1) * attribute[WINDOW_DILATION + axis] + 1;
}

static int64_t window_count(int64_t length, const int32_t *attribute, int axis)
{
    int64_t room =
        length + 2 * (int64_t)attribute[WINDOW_PADDING + axis] - reach_of(attribute, axis);
    return room < 0 ? 0 : room / attribute[WINDOW_STRIDE + axis] + 1;
}

bool check_images(bl_graph *graph, const node *images, const char *caller)
{
    if (images->shape.rank != 3 && images->shape.rank != 4)
        graph_fail(graph, BL_BAD_SHAPE,
                   "%s: images are [count, height, width, channels] and signals [count, length, "
                   "channels], not %s",
                   caller, node_print(graph, images).text);
    return graph_usable(graph);
}

static shape shape_with_height(const shape *of, int axis)
{
    shape made = shape_padded(of, 4);
    if (of->rank == 3) {
        made.dim[1 - axis] = of->dim[0];
        made.dim[axis] = 1;
    }
    return made;
}

bl_value with_height(bl_graph *graph, bl_value a, int axis)
{
    const shape to = shape_with_height(&graph_find(graph, a)->shape, axis);
    return reshape_to(graph, a, &to);
}

bl_value like_images(bl_graph *graph, bl_value result, const node *images)
{
    if (result == BL_NONE || images->shape.rank == 4)
        return result;
    const shape to = shape_without(&graph_find(graph, result)->shape, 1);
    return reshape_to(graph, result, &to);
}

/* The least that an entry may be is also its default. */
static bool read_entries(bl_graph *graph, const int *given, int axes, int least, const char *caller,
                         const char *name, int32_t *entries)
{
    entries[DOWN] = entries[ACROSS] = least;
    for (int i = 0; given && i < axes; i++) {
        entries[IMAGE_AXES - axes + i] = given[i];
        if (given[i] < least)
            graph_fail(graph, BL_BAD_ARGUMENT, "%s: the %s must %s, but is %d", caller, name,
                       least ? "be positive" : "not be negative", given[i]);
    }
    return graph_usable(graph);
}

bool lay_windows(bl_graph *graph, const node *images, window_request asked, const char *caller,
                 int32_t attribute[WINDOW_ATTRIBUTES], shape *result)
{
    const int axes = images->shape.rank - 2;
    if (!read_entries(graph, asked.size, axes, 1, caller, "size", attribute + WINDOW_SIZE) ||
        !read_entries(graph, asked.stride, axes, 1, caller, "stride", attribute + WINDOW_STRIDE) ||
        !read_entries(graph, asked.padding, axes, 0, caller, "padding",
                      attribute + WINDOW_PADDING) ||
        !read_entries(graph, asked.dilation, axes, 1, caller, "dilation",
                      attribute + WINDOW_DILATION))
        return false;
    shape laid = shape_with_height(&images->shape, 1);
    for (int axis = 0; axis < IMAGE_AXES; axis++)
        laid.dim[1 + axis] = window_count(laid.dim[1 + axis], attribute, axis);
    if (laid.dim[1] > 0 && laid.dim[2] > 0)
        return graph_shape(graph, laid.rank, laid.dim, caller, result);
    if (axes == 1)
        graph_fail(graph, BL_BAD_SHAPE, "%s: a window that spans %" PRId64 " does not fit in %s",
                   caller, reach_of(attribute, ACROSS), node_print(graph, images).text);
    else
        graph_fail(graph, BL_BAD_SHAPE,
                   "%s: a window that spans %" PRId64 " by %" PRId64 " does not fit in %s", caller,
                   reach_of(attribute, DOWN), reach_of(attribute, ACROSS),
                   node_print(graph, images).text);
    return false;
}

windows windows_of(const op_call *call, const shape *images)
{
    const int32_t *attribute = call->site->attribute;
    windows over = {
        .height = images->dim[1],
        .width = images->dim[2],
        .channels = images->dim[3],
        .window_height = attribute[WINDOW_SIZE + DOWN],
        .window_width = attribute[WINDOW_SIZE + ACROSS],
        .rows = window_count(images->dim[1], attribute, DOWN),
        .columns = window_count(images->dim[2], attribute, ACROSS),
    };
    for (int axis = 0; axis < IMAGE_AXES; axis++) {
        over.stride[axis] = attribute[WINDOW_STRIDE + axis];
        over.padding[axis] = attribute[WINDOW_PADDING + axis];
        over.dilation[axis] = attribute[WINDOW_DILATION + axis];
    }
    over.count = call->rows * over.rows * over.columns;
    return over;
}

facts windows_structure(const structure_args *args)
{
    const facts term = facts_either(facts_picked(args->in[0]), facts_constant(0, 0));
    return facts_total(term, (double)window_pixels(args->node->attribute));
}

bl_value windowed(bl_graph *graph, const op_def *op, const int32_t *attribute, bl_value a,
                  bl_value b, const shape *result)
{
    node made = {
        .op = op, .arity = b == BL_NONE ? 1 : 2, .operand = {id_of(a), id_of(b)}, .shape = *result};
    memcpy(made.attribute, attribute, WINDOW_ATTRIBUTES * sizeof *attribute);
    return graph_add(graph, &made);
}
