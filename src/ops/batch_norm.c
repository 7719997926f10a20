/* Batch norm, made of other ops. */
#include "ops/ops.h"

static bl_value channel_mean(bl_graph *graph, bl_value a, const shape *channels)
{
    double count = (double)bl_size(graph, a) / (double)channels->dim[0];
    return bl_scale(graph, 1 / count, sum_to(graph, a, channels));
}

/* Centring on a constant copy of the mean keeps float accurate. The drift from it is 0 but for
 * rounding, and carries the mean's derivative, which so costs no extra pass over the batch. */
bl_value bl_batch_norm(bl_graph *graph, bl_value a, bl_value batch, bl_value gain, bl_value bias)
{
    const node *input = graph_require(graph, a, "batch_norm");
    const node *sample = graph_require(graph, batch, "batch_norm");
    const node *factors = graph_require(graph, gain, "batch_norm");
    const node *offsets = graph_require(graph, bias, "batch_norm");
    if (!input || !sample || !factors || !offsets)
        return BL_NONE;
    const shape channels = {1, {shape_last(&input->shape)}};
    if (sample->shape.rank < 2 || shape_last(&sample->shape) != channels.dim[0] ||
        !shape_covers(&channels, &factors->shape) || !shape_covers(&channels, &offsets->shape))
        return graph_fail(graph, BL_BAD_SHAPE,
                          "batch_norm: the batch %s needs rows, and with the gain %s and the bias "
                          "%s must end in the channels of %s",
                          shape_print(&sample->shape).text, shape_print(&factors->shape).text,
                          shape_print(&offsets->shape).text, node_print(graph, input).text);

    bl_value centre = bl_stop_gradient(graph, channel_mean(graph, batch, &channels));
    bl_value centred = bl_sub(graph, batch, centre);
    bl_value drift = channel_mean(graph, centred, &channels);
    bl_value variance = bl_sub(graph, channel_mean(graph, bl_square(graph, centred), &channels),
                               bl_square(graph, drift));
    bl_value scale =
        bl_div(graph, gain, bl_sqrt(graph, bl_add(graph, variance, bl_scalar(graph, 1e-5))));
    bl_value shift = bl_sub(graph, bias, bl_mul(graph, drift, scale));
    return bl_add(graph, bl_mul(graph, bl_sub(graph, a, centre), scale), shift);
}
