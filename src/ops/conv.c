/* Convolution and its two adjoints. All three are bilinear, and their derivatives are each other.
 *
 * Each copies a block of windows into rows, which stay in cache, and multiplies. With dozens of
 * filters the copy costs little beside the product, so one product kernel serves all shapes. */
#include "core/memory.h"
#include "core/reals.h"
#include "ops/planar.h"

enum {
    BLOCK_ELEMENTS = 1 << 16,
    MIN_BLOCK = 48,
    MAX_BLOCK = 384
};

static const op_def op_conv, op_conv_images, op_conv_filters, op_conv_turned;

/* How many windows of `length` elements make a block. Filters that are out of cache anyway are best
 * gone over seldom. */
static int64_t block_of(int64_t length, int64_t outputs)
{
    if (length * outputs > 2 * (int64_t)BLOCK_ELEMENTS)
        return MAX_BLOCK;
    return MIN_BLOCK * larger(1, smaller(BLOCK_ELEMENTS / length, MAX_BLOCK) / MIN_BLOCK);
}

static void plan_windows(op_site *site, row_kind kind, const shape *images, const shape *maps)
{
    int64_t length = images->dim[3] * window_pixels(site->attribute);
    split_all(site, kind);
    site->split[1] = kind == ROWS_SUM;
    site->work = MULTIPLY_ADD_WORK * (double)shape_size(maps) * (double)length;
    site->scratch_elements =
        length * smaller(block_of(length, maps->dim[3]), shape_span(maps, 0, 3));
}

/* The windows of a call, a block at a time. */
typedef struct blocks {
    windows over;
    int64_t length, total, most;
    size_t maps_offset, map_bytes; /* to the block's first pixel in the maps, and of one pixel */
} blocks;

static blocks blocks_of(const op_call *call, const shape *images, const shape *maps)
{
    blocks all = {.over = windows_of(call, images),
                  .map_bytes = (size_t)maps->dim[3] * dtype_bytes(call->kernels->real)};
    all.length = all.over.window_height * all.over.window_width * all.over.channels;
    all.most = block_of(all.length, maps->dim[3]);
    all.total = all.over.count;
    all.over.count = 0;
    return all;
}

static bool next_block(blocks *all)
{
    all->over.first += all->over.count;
    all->maps_offset = (size_t)all->over.first * all->map_bytes;
    int64_t left = all->total - all->over.first;
    all->over.count = left > 0 ? divide_up(left, divide_up(left, all->most)) : 0;
    return left > 0;
}

/* From images and filters to maps. */

static void plan_conv(op_site *site)
{
    plan_windows(site, ROWS_MAP, &site->in[0], &site->out);
}

static void run_conv(const op_call *call)
{
    const shape *maps = &call->site->out;
    for (blocks all = blocks_of(call, &call->site->in[0], maps); next_block(&all);) {
        call->kernels->copy_patches(&all.over, call->in[0], call->scratch);
        call->kernels->product(&(product_args){A_TIMES_B, all.over.count, maps->dim[3], all.length,
                                               call->scratch, call->in[1],
                                               (char *)call->out + all.maps_offset, false});
    }
}

/* From maps and filters, turned so that their outputs come first, to images. */

static void plan_conv_images(op_site *site)
{
    plan_windows(site, ROWS_MAP, &site->out, &site->in[0]);
}

static void run_conv_images(const op_call *call)
{
    const shape *maps = &call->site->in[0];
    clear_result(call);
    for (blocks all = blocks_of(call, &call->site->out, maps); next_block(&all);) {
        call->kernels->product(&(product_args){A_TIMES_B, all.over.count, all.length, maps->dim[3],
                                               (const char *)call->in[0] + all.maps_offset,
                                               call->in[1], call->scratch, false});
        call->kernels->add_patches(&all.over, call->scratch, call->out);
    }
}

/* From images and maps to filters, which may be turned too. */

static void plan_conv_filters(op_site *site)
{
    plan_windows(site, ROWS_SUM, &site->in[0], &site->in[1]);
}

static void run_conv_filters(const op_call *call)
{
    const int first = call->site->op == &op_conv_turned;
    const shape *maps = &call->site->in[1];
    for (blocks all = blocks_of(call, &call->site->in[0], maps); next_block(&all);) {
        call->kernels->copy_patches(&all.over, call->in[0], call->scratch);
        const void *factors[] = {call->scratch, (const char *)call->in[1] + all.maps_offset};
        const int64_t sides[] = {all.length, maps->dim[3]};
        call->kernels->product(&(product_args){A_TRANSPOSED_TIMES_B, sides[first], sides[!first],
                                               all.over.count, factors[first], factors[!first],
                                               call->out, call->accumulate || all.over.first > 0});
    }
}

static bl_value outputs_first(bl_graph *graph, bl_value filters)
{
    return bl_permute(graph, filters, 4, (const int[]){3, 0, 1, 2});
}

static bl_value outputs_last(bl_graph *graph, bl_value turned)
{
    return bl_permute(graph, turned, 4, (const int[]){1, 2, 3, 0});
}

/* The cotangent of filters, laid out as is nearest to where they came from, such as PyTorch. */
static bl_value to_filters(bl_graph *graph, const int32_t *window, bl_value images, bl_value maps,
                           bl_value filters)
{
    const node *like = graph_require(graph, filters, op_conv.name);
    if (!like)
        return BL_NONE;
    const int64_t *dim = like->shape.dim;
    if (like->op != &op_permute || like->attribute[3] != 0)
        return windowed(graph, &op_conv_filters, window, images, maps, &like->shape);
    return outputs_last(graph, windowed(graph, &op_conv_turned, window, images, maps,
                                        &(shape){4, {dim[3], dim[0], dim[1], dim[2]}}));
}

static bl_value conv_vjp(bl_graph *graph, const vjp_args *args)
{
    const int32_t *window = args->node->attribute;
    const shape *wanted = operand_shape(graph, args);
    if (args->which == 0)
        return windowed(graph, &op_conv_images, window, args->cotangent,
                        outputs_first(graph, args->operand[1]), wanted);
    return to_filters(graph, window, args->operand[0], args->cotangent, args->operand[1]);
}

static bl_value conv_images_vjp(bl_graph *graph, const vjp_args *args)
{
    const int32_t *window = args->node->attribute;
    const shape *wanted = operand_shape(graph, args);
    if (args->which == 0)
        return windowed(graph, &op_conv, window, args->cotangent,
                        outputs_last(graph, args->operand[1]), wanted);
    return outputs_first(graph, to_filters(graph, window, args->cotangent, args->operand[0],
                                           outputs_last(graph, args->operand[1])));
}

static bl_value conv_filters_vjp(bl_graph *graph, const vjp_args *args)
{
    const int32_t *window = args->node->attribute;
    const shape *wanted = operand_shape(graph, args);
    const bl_value filters =
        args->node->op == &op_conv_turned ? outputs_last(graph, args->cotangent) : args->cotangent;
    if (args->which == 0)
        return windowed(graph, &op_conv_images, window, args->operand[1],
                        outputs_first(graph, filters), wanted);
    return windowed(graph, &op_conv, window, args->operand[0], filters, wanted);
}

static const op_def op_conv = {.name = "conv2d",
                               .vjp = conv_vjp,
                               .structure = bilinear_structure,
                               .plan = plan_conv,
                               .run = run_conv};
static const op_def op_conv_images = {.name = "conv2d to images",
                                      .vjp = conv_images_vjp,
                                      .structure = bilinear_structure,
                                      .plan = plan_conv_images,
                                      .run = run_conv_images};
static const op_def op_conv_filters = {.name = "conv2d to filters",
                                       .vjp = conv_filters_vjp,
                                       .structure = bilinear_structure,
                                       .plan = plan_conv_filters,
                                       .run = run_conv_filters};
static const op_def op_conv_turned = {.name = "conv2d to filters",
                                      .vjp = conv_filters_vjp,
                                      .structure = bilinear_structure,
                                      .plan = plan_conv_filters,
                                      .run = run_conv_filters};

/* Groups [first, end), each with the maps `of_one`. Joined in halves, no map is copied often. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as the logarithm of the groups
static bl_value conv_groups(bl_graph *graph, const int32_t *window, bl_value images,
                            bl_value filters, const shape *of_one, int64_t first, int64_t end)
{
    if (!graph_usable(graph))
        return BL_NONE;
    if (end - first > 1) {
        const int64_t middle = (first + end) / 2;
        const bl_value low = conv_groups(graph, window, images, filters, of_one, first, middle);
        const bl_value high = conv_groups(graph, window, images, filters, of_one, middle, end);
        return bl_concat(graph, low, high, 3);
    }
    const int64_t channels = bl_dim(graph, filters, 2);
    images = bl_slice(graph, images, 3, first * channels, end * channels);
    filters = bl_slice(graph, filters, 3, first * of_one->dim[3], end * of_one->dim[3]);
    if (!graph_usable(graph))
        return BL_NONE;
    if (suits_winograd(window, &graph_find(graph, filters)->shape, of_one))
        return winograd(graph, window, images, filters, of_one);
    if (suits_taps(window, &graph_find(graph, images)->shape, of_one))
        return by_taps(graph, window, images, filters, of_one);
    return windowed(graph, &op_conv, window, images, filters, of_one);
}

static bool check_filters(bl_graph *graph, const node *images, const node *filters, int groups,
                          const char *caller)
{
    const int rank = images->shape.rank;
    const int64_t channels = shape_last(&images->shape);
    if (groups < 1)
        graph_fail(graph, BL_BAD_ARGUMENT, "%s: the groups must be positive, but are %d", caller,
                   groups);
    else if (channels % groups != 0 || shape_last(&filters->shape) % groups != 0)
        graph_fail(graph, BL_BAD_SHAPE,
                   "%s: %d groups must divide both the channels of %s and the outputs of %s",
                   caller, groups, node_print(graph, images).text, node_print(graph, filters).text);
    else if (filters->shape.rank != rank || filters->shape.dim[rank - 2] != channels / groups)
        graph_fail(graph, BL_BAD_SHAPE,
                   "%s: filters %s are not [%swidth, channels%s, outputs] with the channels of %s",
                   caller, node_print(graph, filters).text, rank == 4 ? "height, " : "",
                   groups > 1 ? " / groups" : "", node_print(graph, images).text);
    return graph_usable(graph);
}

bl_value bl_conv(bl_graph *graph, bl_value images, bl_value filters, const int *stride,
                 const int *padding, const int *dilation, int groups)
{
    const int rank = bl_rank(graph, images);
    const char *caller = rank == 4 ? "conv2d" : rank == 3 ? "conv1d" : "conv";
    const node *input = graph_require(graph, images, caller);
    const node *weights = graph_require(graph, filters, caller);
    if (!input || !weights || !check_images(graph, input, caller) ||
        !check_filters(graph, input, weights, groups, caller))
        return BL_NONE;
    const int size[] = {(int)weights->shape.dim[0], (int)weights->shape.dim[1]};
    int32_t window[WINDOW_ATTRIBUTES];
    shape maps;
    if (!lay_windows(graph, input, (window_request){size, stride, padding, dilation}, caller,
                     window, &maps))
        return BL_NONE;
    images = with_height(graph, images, 1);
    filters = with_height(graph, filters, 0);
    const bool is_depthwise = groups > 1 && groups == shape_last(&input->shape);
    maps.dim[3] = shape_last(&weights->shape) / (is_depthwise ? 1 : groups);
    if (!graph_shape(graph, maps.rank, maps.dim, caller, &(shape){0}))
        return BL_NONE;
    return like_images(graph,
                       is_depthwise ? depthwise(graph, window, images, filters, &maps)
                                    : conv_groups(graph, window, images, filters, &maps, 0, groups),
                       input);
}

bl_value bl_conv1d(bl_graph *graph, bl_value signals, bl_value filters, int stride, int padding)
{
    const node *input = graph_require(graph, signals, "conv1d");
    if (input && input->shape.rank != 3)
        return graph_fail(graph, BL_BAD_SHAPE,
                          "conv1d: signals are [count, length, channels], not %s",
                          node_print(graph, input).text);
    return bl_conv(graph, signals, filters, &stride, &padding, NULL, 1);
}

bl_value bl_conv2d(bl_graph *graph, bl_value images, bl_value filters, int stride, int padding)
{
    const node *input = graph_require(graph, images, "conv2d");
    if (input && input->shape.rank != 4)
        return graph_fail(graph, BL_BAD_SHAPE,
                          "conv2d: images are [count, height, width, channels], not %s",
                          node_print(graph, input).text);
    return bl_conv(graph, images, filters, (const int[]){stride, stride},
                   (const int[]){padding, padding}, NULL, 1);
}
