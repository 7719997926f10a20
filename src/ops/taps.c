/* A convolution of images so small that its windows mostly cover padding, as late in a deep
 * network. Each tap of the filters multiplies only the pixels that it meets. */
#include "core/memory.h"
#include "core/reals.h"
#include "ops/planar.h"

enum {
    BLOCK = 384, /* pixels at a time */
    MOST_PIXELS = 16,
    LEAST_CHANNELS = 32
};

static const op_def ops[3];

/* The pixels of the maps whose window has a tap within the images, and the pixels under it. */
typedef struct meetings {
    int64_t count, in_maps[MOST_PIXELS], in_images[MOST_PIXELS];
} meetings;

static int64_t under(const int32_t *window, int axis, int64_t position, int64_t tap)
{
    return position * window[WINDOW_STRIDE + axis] - window[WINDOW_PADDING + axis] +
           tap * window[WINDOW_DILATION + axis];
}

static meetings meetings_of(const int32_t *window, int64_t tap, const shape *images,
                            const shape *maps)
{
    const int64_t width = window[WINDOW_SIZE + ACROSS];
    meetings found = {0};
    for (int64_t pixel = 0; pixel < shape_span(maps, 1, 3); pixel++) {
        const int64_t row = under(window, DOWN, pixel / maps->dim[2], tap / width);
        const int64_t column = under(window, ACROSS, pixel % maps->dim[2], tap % width);
        if (row < 0 || row >= images->dim[1] || column < 0 || column >= images->dim[2])
            continue;
        found.in_maps[found.count] = pixel;
        found.in_images[found.count++] = row * images->dim[2] + column;
    }
    return found;
}

static double taps_for_a_pixel(const int32_t *window, const shape *images, const shape *maps)
{
    int64_t count = 0;
    for (int64_t tap = 0; tap < window_pixels(window); tap++)
        count += meetings_of(window, tap, images, maps).count;
    return (double)count / (double)shape_span(maps, 1, 3);
}

static void plan(op_site *site)
{
    const planar_role to = (planar_role)(site->op - ops);
    const shape *images = planar_images(site, to);
    const shape *maps = planar_maps(site, to);
    planar_plan(site, to, taps_for_a_pixel(site->attribute, images, maps));
    site->scratch_elements = (images->dim[3] + maps->dim[3]) * BLOCK;
}

/* Some pixels of some images, and the rows of a matrix that hold them. */
typedef struct selection {
    windows over;
    const int64_t *pixels;
    int64_t pixel_count;
    char *rows;
} selection;

static selection select_pixels(const shape *of, const int64_t *pixels, int64_t count)
{
    const int64_t all = shape_span(of, 1, 3);
    const windows one = {1, all, of->dim[3], 1, 1, {1, all}, {0, 0}, {1, 1}, 1, 1, 0, 0};
    return (selection){one, pixels, count, NULL};
}

/* Copies them from a tensor to the rows; or without one, adds the rows to the result. */
static void move(const op_call *call, selection some, const void *from)
{
    const size_t bytes =
        (size_t)(some.over.count * some.over.channels) * dtype_bytes(call->kernels->real);
    for (int64_t i = 0; i < some.pixel_count; i++, some.rows += bytes) {
        some.over.padding[ACROSS] = -some.pixels[i];
        if (from)
            call->kernels->copy_patches(&some.over, from, some.rows);
        else
            call->kernels->add_patches(&some.over, some.rows, call->out);
    }
}

static void run_tap(const op_call *call, planar_role to, int64_t tap, selection first,
                    selection second)
{
    const size_t bytes = dtype_bytes(call->kernels->real);
    const int64_t inputs = first.over.channels;
    const int64_t outputs = second.over.channels;
    const size_t plane = (size_t)(tap * inputs * outputs) * bytes;
    first.rows = call->scratch;
    second.rows = first.rows + (size_t)(BLOCK * inputs) * bytes;
    for (int64_t done = 0, count; done < call->rows; done += count) {
        const int64_t left = call->rows - done;
        count = divide_up(left, divide_up(left, BLOCK / first.pixel_count));
        const int64_t rows = count * first.pixel_count;
        first.over.first = second.over.first = done;
        first.over.count = second.over.count = count;
        move(call, first, call->in[0]);
        if (to == TO_FILTERS) {
            move(call, second, call->in[1]);
            call->kernels->product(&(product_args){
                A_TRANSPOSED_TIMES_B, inputs, outputs, rows, first.rows, second.rows,
                (char *)call->out + plane, call->accumulate || done > 0});
        } else {
            call->kernels->product(&(product_args){A_TIMES_B, rows, outputs, inputs, first.rows,
                                                   (const char *)call->in[1] + plane, second.rows,
                                                   false});
            move(call, second, NULL);
        }
    }
}

static void run(const op_call *call)
{
    const op_site *site = call->site;
    const planar_role to = (planar_role)(site->op - ops);
    const shape *images = planar_images(site, to);
    const shape *maps = planar_maps(site, to);
    const size_t plane = (size_t)(images->dim[3] * maps->dim[3]) * dtype_bytes(call->kernels->real);
    if (to != TO_FILTERS)
        clear_result(call);
    for (int64_t tap = 0; tap < window_pixels(site->attribute); tap++) {
        const meetings met = meetings_of(site->attribute, tap, images, maps);
        const selection sides[] = {select_pixels(images, met.in_images, met.count),
                                   select_pixels(maps, met.in_maps, met.count)};
        if (met.count > 0)
            run_tap(call, to, tap, sides[to == TO_IMAGES], sides[to != TO_IMAGES]);
        else if (to == TO_FILTERS && !call->accumulate)
            memset((char *)call->out + (size_t)tap * plane, 0, plane);
    }
}

static bl_value vjp(bl_graph *graph, const vjp_args *args)
{
    return planar_vjp(graph, args, ops);
}

#define TAPS_OP(title)                                                                         \
    {                                                                                          \
        .name = (title), .vjp = vjp, .structure = bilinear_structure, .plan = plan, .run = run \
    }

static const op_def ops[] = {[TO_MAPS] = TAPS_OP("taps"),
                             [TO_IMAGES] = TAPS_OP("taps to images"),
                             [TO_FILTERS] = TAPS_OP("taps to filters")};

bool suits_taps(const int32_t *window, const shape *images, const shape *maps)
{
    return shape_span(maps, 1, 3) <= MOST_PIXELS && images->dim[3] >= LEAST_CHANNELS &&
           maps->dim[3] >= LEAST_CHANNELS &&
           taps_for_a_pixel(window, images, maps) <= 0.7 * (double)window_pixels(window);
}

bl_value by_taps(bl_graph *graph, const int32_t *window, bl_value images, bl_value filters,
                 const shape *maps)
{
    const int64_t planes[] = {window_pixels(window), -1, maps->dim[3]};
    return windowed(graph, &ops[TO_MAPS], window, images, bl_reshape(graph, filters, 3, planes),
                    maps);
}
