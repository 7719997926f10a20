/* What convolution and pooling share: windows that slide over images. */
#include "ops/windows.h"

#include <string.h>

static int64_t window_count(int64_t length, const int32_t *attribute, int side)
{
    int64_t room = length + 2 * (int64_t)attribute[WINDOW_PADDING] - attribute[side];
    return room < 0 ? 0 : room / attribute[WINDOW_STRIDE] + 1;
}

bool windowed_shape(bl_graph *graph, bl_value images, const int32_t *attribute, const char *caller,
                    shape *result)
{
    const node *operand = graph_require(graph, images, caller);
    if (!operand)
        return false;
    *result = operand->shape;
    if (result->rank != 4) {
        graph_fail(graph, BL_BAD_SHAPE, "%s: images are [count, height, width, channels], not %s",
                   caller, node_print(graph, operand).text);
    } else if (attribute[WINDOW_HEIGHT] < 1 || attribute[WINDOW_STRIDE] < 1 ||
               attribute[WINDOW_PADDING] < 0) {
        graph_fail(graph, BL_BAD_ARGUMENT,
                   "%s: the size and stride must be positive, and the padding not negative",
                   caller);
    } else {
        result->dim[1] = window_count(result->dim[1], attribute, WINDOW_HEIGHT);
        result->dim[2] = window_count(result->dim[2], attribute, WINDOW_WIDTH);
        if (result->dim[1] == 0 || result->dim[2] == 0)
            graph_fail(graph, BL_BAD_SHAPE, "%s: a window of %d by %d does not fit in %s", caller,
                       attribute[WINDOW_HEIGHT], attribute[WINDOW_WIDTH],
                       node_print(graph, operand).text);
    }
    return graph_usable(graph);
}

windows windows_of(const op_call *call, const shape *images)
{
    const int32_t *attribute = call->site->attribute;
    windows over = {
        .height = images->dim[1],
        .width = images->dim[2],
        .channels = images->dim[3],
        .window_height = attribute[WINDOW_HEIGHT],
        .window_width = attribute[WINDOW_WIDTH],
        .stride = attribute[WINDOW_STRIDE],
        .padding = attribute[WINDOW_PADDING],
        .rows = window_count(images->dim[1], attribute, WINDOW_HEIGHT),
        .columns = window_count(images->dim[2], attribute, WINDOW_WIDTH),
    };
    over.count = call->rows * over.rows * over.columns;
    return over;
}

bl_value windowed(bl_graph *graph, const op_def *op, const int32_t *attribute, bl_value a,
                  bl_value b, const shape *result)
{
    node made = {
        .op = op, .arity = b == BL_NONE ? 1 : 2, .operand = {id_of(a), id_of(b)}, .shape = *result};
    memcpy(made.attribute, attribute, (WINDOW_PADDING + 1) * sizeof *attribute);
    return graph_add(graph, &made);
}
