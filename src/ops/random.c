/* Random tensors and mini-batches. They follow from the seed, and a batch also from the outer
 * iteration, the task and k, so a replay finds them again without storing them. */
#include "core/random.h"
#include "core/memory.h"
#include "ops/ops.h"

#include <inttypes.h>
#include <math.h>

static uint64_t key_part(const op_call *call, int index)
{
    return (uint64_t)element_at(call->kernels->real, call->in[0], index);
}

static uint64_t key_number(const op_call *call, int which)
{
    return key_part(call, 2 * which) << DRAW_PART_BITS | key_part(call, 2 * which + 1);
}

enum {
    AT_ONCE = 64
};

/* A keyed shuffle of [0, rows) that needs no table: four Feistel rounds on a square that covers the
 * rows, repeated until they land among them. The positions go side by side, to overlap. */
static void shuffle(uint64_t *positions, int count, uint64_t rows, uint64_t key)
{
    unsigned bits = 1;
    while (UINT64_C(1) << 2 * bits < rows)
        bits++;
    const uint64_t mask = (UINT64_C(1) << bits) - 1;
    int open[AT_ONCE];
    for (int i = 0; i < count; i++)
        open[i] = i;
    for (int left = 0; count > 0; count = left, left = 0) {
        for (uint64_t round = 0; round < 4; round++)
            for (int i = 0; i < count; i++) {
                uint64_t *position = &positions[open[i]];
                const uint64_t low = *position & mask;
                *position =
                    low << bits | ((*position >> bits ^ mix_bits(key + 4 * low + round)) & mask);
            }
        for (int i = 0; i < count; i++) {
            open[left] = open[i];
            left += positions[open[i]] >= rows;
        }
    }
}

static void run_minibatch(const op_call *call)
{
    const bl_dtype real = call->kernels->real;
    const uint64_t rows = (uint64_t)call->site->attribute[0];
    const uint64_t set = (uint32_t)call->site->attribute[1];
    const uint64_t size = (uint64_t)call->site->out.dim[0];
    const uint64_t before = ((uint64_t)element_at(real, call->in[1], 0) - 1) * size;
    uint64_t key = rows;
    for (int i = 0; i < 2 * DRAW_TASK; i++)
        key = mix_bits(key + key_part(call, i));
    key ^= mix_bits(set << 32 | key_number(call, DRAW_TASK));
    for (uint64_t done = 0; done < size;) {
        const uint64_t first = (before + done) % rows;
        const int count =
            (int)smaller(smaller((int64_t)(size - done), (int64_t)(rows - first)), AT_ONCE);
        uint64_t positions[AT_ONCE];
        for (int i = 0; i < count; i++)
            positions[i] = first + (uint64_t)i;
        shuffle(positions, count, rows, mix_bits(key + (before + done) / rows));
        for (int i = 0; i < count; i++)
            store_element(real, call->out, (int64_t)done++, (double)positions[i]);
    }
}

static int32_t stream_of(const char *set)
{
    uint64_t hash = 0;
    for (; *set; set++)
        hash = mix_bits(hash + (unsigned char)*set);
    return (int32_t)(hash >> 33);
}

const op_def op_minibatch = {.name = "minibatch", .run = run_minibatch};

bl_value bl_minibatch_of(bl_graph *graph, const char *set, int64_t rows, int64_t size)
{
    if (!graph_label_limit(graph, rows, op_minibatch.name))
        return BL_NONE;
    if (!set)
        return graph_fail(graph, BL_BAD_ARGUMENT, "minibatch: the name of the set is null");
    if (size < 1 || size > rows)
        return graph_fail(graph, BL_BAD_SHAPE,
                          "minibatch: its size %" PRId64 " is outside 1 to the %" PRId64 " rows",
                          size, rows);
    if (graph->problem.draw_key == BL_NONE)
        graph->problem.draw_key =
            graph_add_input(graph, ROLE_STEP, "mini-batch", &(shape){1, {DRAW_KEY_PARTS}}, 0);
    bl_value k = bl_step_number(graph);
    return graph_add(graph, &(node){.op = &op_minibatch,
                                    .arity = 2,
                                    .operand = {id_of(graph->problem.draw_key), id_of(k)},
                                    .shape = {1, {size}},
                                    .attribute = {(int32_t)rows, stream_of(set)},
                                    .label_limit = (int32_t)rows});
}

bl_value bl_minibatch(bl_graph *graph, int64_t rows, int64_t size)
{
    return bl_minibatch_of(graph, "", rows, size);
}

/* In (0, 1), also once rounded to a float. */
static double draw_uniform(uint64_t *state)
{
    return fmin(((double)(random_bits(state) >> 12) + 0.5) * 0x1p-52, 1 - 0x1p-24);
}

/* By Box and Muller. */
static double draw_normal(uint64_t *state)
{
    const double radius = sqrt(-2 * log(draw_uniform(state)));
    return radius * cos(acos(-1) * random_signed(state));
}

static void fill(const op_call *call, double (*draw)(uint64_t *))
{
    uint64_t state =
        mix_bits(key_number(call, DRAW_SEED) << 32 | (uint32_t)call->site->attribute[0]);
    for (int64_t i = 0, size = shape_size(&call->site->out); i < size; i++)
        store_element(call->kernels->real, call->out, i, draw(&state));
}

static void run_uniform(const op_call *call)
{
    fill(call, draw_uniform);
}

static void run_normal(const op_call *call)
{
    fill(call, draw_normal);
}

static bl_value random_tensor(bl_graph *graph, const op_def *op, int rank, const int64_t *dim)
{
    shape of;
    if (!graph_shape(graph, rank, dim, op->name, &of))
        return BL_NONE;
    if (graph->problem.seed == BL_NONE)
        graph->problem.seed = graph_add_input(graph, ROLE_SETTING, "seed", &(shape){1, {2}}, 0);
    return graph_add(graph, &(node){.op = op,
                                    .arity = 1,
                                    .operand = {id_of(graph->problem.seed)},
                                    .shape = of,
                                    .attribute = {++graph->problem.draws}});
}

bl_value bl_random_uniform(bl_graph *graph, int rank, const int64_t *dim)
{
    static const op_def op = {.name = "random_uniform", .run = run_uniform};
    return random_tensor(graph, &op, rank, dim);
}

bl_value bl_random_normal(bl_graph *graph, int rank, const int64_t *dim)
{
    static const op_def op = {.name = "random_normal", .run = run_normal};
    return random_tensor(graph, &op, rank, dim);
}
