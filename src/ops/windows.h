/* What convolution and pooling share: windows that slide over images. */
#ifndef BILEVEL_OPS_WINDOWS_H
#define BILEVEL_OPS_WINDOWS_H

#include "ops/ops.h"

/* The attributes of their nodes. */
enum {
    WINDOW_HEIGHT,
    WINDOW_WIDTH,
    WINDOW_STRIDE,
    WINDOW_PADDING
};

/* The shape with an entry for each window and channel, or false and the graph's error. */
bool windowed_shape(bl_graph *graph, bl_value images, const int32_t *attribute, const char *caller,
                    shape *result);

/* All the windows of a call's images. */
windows windows_of(const op_call *call, const shape *images);

/* A node with these windows. `b` may be BL_NONE. */
bl_value windowed(bl_graph *graph, const op_def *op, const int32_t *attribute, bl_value a,
                  bl_value b, const shape *result);

bool suits_winograd(const int32_t *window, const shape *filters, const shape *maps);
bl_value winograd(bl_graph *graph, const int32_t *window, bl_value images, bl_value filters,
                  const shape *maps);

#endif
