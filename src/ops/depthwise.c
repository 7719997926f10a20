/* A convolution of each channel on its own: its patches times the filters, summed. All of that goes
 * by rows, so a fused group holds the patches of one tile only. */
#include "ops/windows.h"

static void plan_patches(op_site *site)
{
    split_all(site, ROWS_MAP);
}

/* From images to [count, rows, columns, a window's pixels, channels]. */
static void run_patches(const op_call *call)
{
    const windows over = windows_of(call, &call->site->in[0]);
    call->kernels->copy_patches(&over, call->in[0], call->out);
}

static void run_overlay(const op_call *call)
{
    const windows over = windows_of(call, &call->site->out);
    clear_result(call);
    call->kernels->add_patches(&over, call->in[0], call->out);
}

static bl_value patches_vjp(bl_graph *graph, const vjp_args *args);

static const op_def op_patches = {.name = "patches",
                                  .vjp = patches_vjp,
                                  .structure = windows_structure,
                                  .plan = plan_patches,
                                  .run = run_patches};
static const op_def op_overlay = {.name = "patches to images",
                                  .vjp = patches_vjp,
                                  .structure = windows_structure,
                                  .plan = plan_patches,
                                  .run = run_overlay};

static bl_value patches_vjp(bl_graph *graph, const vjp_args *args)
{
    return windowed(graph, args->node->op == &op_patches ? &op_overlay : &op_patches,
                    args->node->attribute, args->cotangent, BL_NONE, operand_shape(graph, args));
}

/* Each channel as often as it has outputs, so that the product's vectors run along all of them. */
static bl_value repeat_channels(bl_graph *graph, bl_value images, int64_t outputs)
{
    shape to = graph_find(graph, images)->shape;
    const shape repeated = {5, {to.dim[0], to.dim[1], to.dim[2], to.dim[3], outputs / to.dim[3]}};
    if (to.dim[3] == outputs)
        return images;
    to.dim[3] = outputs;
    return reshape_to(graph, broadcast_to(graph, as_column(graph, images), &repeated), &to);
}

bl_value depthwise(bl_graph *graph, const int32_t *window, bl_value images, bl_value filters,
                   const shape *maps)
{
    const int64_t *dim = maps->dim;
    const shape all = {5, {dim[0], dim[1], dim[2], window_pixels(window), dim[3]}};
    const bl_value repeated = repeat_channels(graph, images, dim[3]);
    const bl_value patches = windowed(graph, &op_patches, window, repeated, BL_NONE, &all);
    return bl_sum_along(graph, bl_mul(graph, patches, bl_reshape(graph, filters, 2, all.dim + 3)),
                        3);
}
