/* A 3 x 3 convolution in 4/9 of the multiplications, by Winograd's F(2 x 2, 3 x 3). The filters are
 * transformed by ordinary ops. */
#include "core/memory.h"
#include "ops/planar.h"

enum {
    BLOCK = 54,         /* windows at a time */
    WIDE_CHANNELS = 128 /* from which the filters are out of cache, and blocks are longer */
};

static const op_def ops[3];

static planar_role role_of(const op_site *site)
{
    return (planar_role)(site->op - ops);
}

static const shape *images_of(const op_site *site)
{
    return planar_images(site, role_of(site));
}

static const shape *maps_of(const op_site *site)
{
    return planar_maps(site, role_of(site));
}

static int64_t block_of(const op_site *site)
{
    return images_of(site)->dim[3] >= WIDE_CHANNELS ? 3 * BLOCK : BLOCK;
}

static void plan(op_site *site)
{
    const int64_t channels = images_of(site)->dim[3];
    planar_plan(site, role_of(site), 9);
    site->scratch_elements = (channels + maps_of(site)->dim[3]) * PLANES * block_of(site);
}

static windows windows_over(const shape *of, const shape *maps, int64_t side,
                            const int32_t *padding)
{
    return (windows){.height = of->dim[1],
                     .width = of->dim[2],
                     .channels = of->dim[3],
                     .window_height = side,
                     .window_width = side,
                     .stride = {2, 2},
                     .padding = {padding[DOWN], padding[ACROSS]},
                     .dilation = {1, 1},
                     .rows = divide_up(maps->dim[1], 2),
                     .columns = divide_up(maps->dim[2], 2)};
}

static void multiply_planes(const op_call *call, product_args args)
{
    const size_t bytes = dtype_bytes(call->kernels->real);
    for (int plane = 0; plane < PLANES; plane++) {
        call->kernels->product(&args);
        args.a = (const char *)args.a + (size_t)(args.m * args.k) * bytes;
        args.b = (const char *)args.b + (size_t)(args.k * args.n) * bytes;
        args.c = (char *)args.c + (size_t)(args.m * args.n) * bytes;
    }
}

static void run(const op_call *call)
{
    const op_site *site = call->site;
    const planar_role to = role_of(site);
    const windows images =
        windows_over(images_of(site), maps_of(site), 4, site->attribute + WINDOW_PADDING);
    const windows maps = windows_over(maps_of(site), maps_of(site), 2, (const int32_t[]){0, 0});
    windows first = to == TO_IMAGES ? maps : images;
    windows second = to == TO_IMAGES ? images : maps;
    char *first_planes = call->scratch;
    char *second_planes = first_planes + (size_t)(first.channels * PLANES * block_of(site)) *
                                             dtype_bytes(call->kernels->real);
    if (to != TO_FILTERS)
        clear_result(call);
    for (int64_t done = 0, left = call->rows * maps.rows * maps.columns; left > 0;) {
        const int64_t count = divide_up(left, divide_up(left, block_of(site)));
        first.first = second.first = done;
        first.count = second.count = count;
        call->kernels->planes(&first, false, call->in[0], first_planes);
        if (to == TO_FILTERS) {
            call->kernels->planes(&second, false, call->in[1], second_planes);
            multiply_planes(call,
                            (product_args){A_TRANSPOSED_TIMES_B, first.channels, second.channels,
                                           count, first_planes, second_planes, call->out,
                                           call->accumulate || done > 0});
        } else {
            multiply_planes(call, (product_args){A_TIMES_B, count, second.channels, first.channels,
                                                 first_planes, call->in[1], second_planes, false});
            call->kernels->planes(&second, true, second_planes, call->out);
        }
        done += count;
        left -= count;
    }
}

static bl_value vjp(bl_graph *graph, const vjp_args *args)
{
    return planar_vjp(graph, args, ops);
}

/* The transforms subtract, so no sign is known. */
static facts structure(const structure_args *args)
{
    return facts_product(bilinear_structure(args), facts_constant(-1, 1));
}

static const op_def ops[] = {
    [TO_MAPS] = {.name = "winograd", .vjp = vjp, .structure = structure, .plan = plan, .run = run},
    [TO_IMAGES] = {.name = "winograd to images",
                   .vjp = vjp,
                   .structure = structure,
                   .plan = plan,
                   .run = run},
    [TO_FILTERS] = {.name = "winograd to filters",
                    .vjp = vjp,
                    .structure = structure,
                    .plan = plan,
                    .run = run},
};

/* The transforms cost too much beside few channels or windows, or where windows overhang the maps.
 */
bool suits_winograd(const int32_t *window, const shape *filters, const shape *maps)
{
    for (int axis = 0; axis < IMAGE_AXES; axis++)
        if (window[WINDOW_SIZE + axis] != 3 || window[WINDOW_STRIDE + axis] != 1 ||
            window[WINDOW_DILATION + axis] != 1)
            return false;
    const int64_t count = divide_up(maps->dim[1], 2) * divide_up(maps->dim[2], 2);
    return filters->dim[2] >= 32 && filters->dim[2] % 16 == 0 && filters->dim[3] >= 32 &&
           filters->dim[3] % 16 == 0 && 3 * count <= maps->dim[1] * maps->dim[2] &&
           maps->dim[0] * count >= larger(64, filters->dim[2] / 2);
}

bl_value winograd(bl_graph *graph, const int32_t *window, bl_value images, bl_value filters,
                  const shape *maps)
{
    static const double side[4][3] = {{1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}};
    double both_sides[PLANES * 9];
    for (int i = 0; i < PLANES * 9; i++)
        both_sides[i] = side[i / 9 / 4][i % 9 / 3] * side[i / 9 % 4][i % 3];
    const bl_value planes =
        bl_matmul(graph, bl_constant(graph, 2, (int64_t[]){PLANES, 9}, both_sides),
                  bl_reshape(graph, filters, 2, (int64_t[]){9, -1}));
    return windowed(graph, &ops[TO_MAPS], window, images,
                    bl_reshape(graph, planes, 3, (int64_t[]){PLANES, -1, maps->dim[3]}), maps);
}
