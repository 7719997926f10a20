/* Mini-batches: rows that follow from the seed, the outer iteration and k, so a replay finds them
 * again without storing them. */
#include "core/random.h"
#include "ops/ops.h"

#include <inttypes.h>

/* A keyed shuffle of [0, rows) that needs no table: four Feistel rounds on a square that covers the
 * rows, repeated until they land among them. */
static uint64_t shuffled(uint64_t position, uint64_t rows, uint64_t key)
{
    unsigned bits = 1;
    while (UINT64_C(1) << 2 * bits < rows)
        bits++;
    const uint64_t mask = (UINT64_C(1) << bits) - 1;
    do {
        for (uint64_t round = 0; round < 4; round++) {
            uint64_t low = position & mask;
            position = low << bits | ((position >> bits ^ mix_bits(key + 4 * low + round)) & mask);
        }
    } while (position >= rows);
    return position;
}

static void run_minibatch(const op_call *call)
{
    const bl_dtype real = call->kernels->real;
    const uint64_t rows = (uint64_t)call->site->attribute[0];
    const uint64_t size = (uint64_t)call->site->out.dim[0];
    const uint64_t before = ((uint64_t)element_at(real, call->in[0], 0) - 1) * size;
    uint64_t key = rows;
    for (int i = 0; i < DRAW_KEY_PARTS; i++)
        key = mix_bits(key + (uint64_t)element_at(real, call->in[1], i));
    for (uint64_t i = 0; i < size; i++) {
        uint64_t pass = (before + i) / rows;
        double row = (double)shuffled((before + i) % rows, rows, mix_bits(key + pass));
        store_element(real, call->out, (int64_t)i, row);
    }
}

bl_value bl_minibatch(bl_graph *graph, int64_t rows, int64_t size)
{
    static const op_def op = {.name = "minibatch", .run = run_minibatch};
    if (!graph_label_limit(graph, rows, op.name))
        return BL_NONE;
    if (size < 1 || size > rows)
        return graph_fail(graph, BL_BAD_SHAPE,
                          "minibatch: its size %" PRId64 " is outside 1 to the %" PRId64 " rows",
                          size, rows);
    if (graph->problem.draw_key == BL_NONE)
        graph->problem.draw_key =
            graph_add_input(graph, ROLE_STEP, "mini-batch", &(shape){1, {DRAW_KEY_PARTS}}, 0);
    bl_value k = bl_step_number(graph);
    return graph_add(graph, &(node){.op = &op,
                                    .arity = 2,
                                    .operand = {id_of(k), id_of(graph->problem.draw_key)},
                                    .shape = {1, {size}},
                                    .attribute = {(int32_t)rows},
                                    .label_limit = (int32_t)rows});
}
