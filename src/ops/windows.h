/* What convolution and pooling share: windows that slide over images. */
#ifndef BILEVEL_OPS_WINDOWS_H
#define BILEVEL_OPS_WINDOWS_H

#include "ops/ops.h"

/* The attributes of their nodes. Each has an entry for DOWN and one for ACROSS. */
enum {
    WINDOW_SIZE = 0,
    WINDOW_STRIDE = IMAGE_AXES,
    WINDOW_PADDING = 2 * IMAGE_AXES,
    WINDOW_DILATION = 3 * IMAGE_AXES,
    WINDOW_ATTRIBUTES = 4 * IMAGE_AXES
};

/* Windows as a user gives them, with an entry for each spatial axis. Null is a padding of 0, or a
 * stride or a dilation of 1. */
typedef struct window_request {
    const int *size, *stride, *padding, *dilation;
} window_request;

/* Whether these are images, or signals [count, length, channels]. If not, the graph has an error.
 */
bool check_images(bl_graph *graph, const node *images, const char *caller);

/* A signal is an image of one row. These add that axis where it is missing, at 1 in images and at 0
 * in filters, and take it from a result for `images` that lack it. */
bl_value with_height(bl_graph *graph, bl_value a, int axis);
bl_value like_images(bl_graph *graph, bl_value result, const node *images);

/* The attributes, and the shape of four axes with an entry for each window and channel; or false
 * and the graph's error. */
bool lay_windows(bl_graph *graph, const node *images, window_request asked, const char *caller,
                 int32_t attribute[WINDOW_ATTRIBUTES], shape *result);

static inline int64_t window_pixels(const int32_t *attribute)
{
    return (int64_t)attribute[WINDOW_SIZE + DOWN] * attribute[WINDOW_SIZE + ACROSS];
}

/* All the windows of a call's images. */
windows windows_of(const op_call *call, const shape *images);

/* For an op that adds up to a window's number of its first operand's elements, or none. */
structure_rule windows_structure;

/* A node with these windows. `b` may be BL_NONE. */
bl_value windowed(bl_graph *graph, const op_def *op, const int32_t *attribute, bl_value a,
                  bl_value b, const shape *result);

/* A convolution whose every group has one channel. */
bl_value depthwise(bl_graph *graph, const int32_t *window, bl_value images, bl_value filters,
                   const shape *maps);

#endif
