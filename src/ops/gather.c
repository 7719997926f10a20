/* Rows picked by index, and the sum back into those rows that is their derivative. */
#include "core/memory.h"
#include "core/reals.h"
#include "ops/ops.h"
#include "ops/rewrite.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    HEAD_BYTES = 4096
};

/* Indices come from checked labels or from bl_at_step, which relies on this clamp. */
static size_t row_index(const op_call *call, int64_t position, const shape *table)
{
    double index = element_at(call->kernels->real, call->in[1], position);
    return (size_t)smaller((int64_t)index, table->dim[0] - 1);
}

static size_t row_bytes(const op_call *call, const shape *table)
{
    return (size_t)shape_span(table, 1, table->rank) * dtype_bytes(call->kernels->real);
}

static void plan_gather(op_site *site)
{
    site->kind = ROWS_MAP;
    site->rows = shape_rows(&site->in[1]);
    site->split[1] = true;
    site->work = (double)shape_size(&site->out);
}

static void run_gather(const op_call *call)
{
    const shape *table = &call->site->in[0];
    size_t bytes = row_bytes(call, table);
    int64_t count = share_of(call, shape_size(&call->site->in[1]));
    const char *rows = call->in[0];
    /* Asking for the head of every row at once overlaps the waits for memory. */
    for (int64_t i = 0; i < count && bytes >= ALIGNMENT; i++) {
        const char *row = rows + row_index(call, i, table) * bytes;
        for (size_t at = 0; at < bytes && at < HEAD_BYTES; at += ALIGNMENT)
            __builtin_prefetch(row + at, 0, 2);
    }
    for (int64_t i = 0; i < count; i++)
        memcpy((char *)call->out + (size_t)i * bytes, rows + row_index(call, i, table) * bytes,
               bytes);
}

static void run_scatter(const op_call *call)
{
    const shape *table = &call->site->out;
    size_t bytes = row_bytes(call, table);
    clear_result(call);
    map_args sum = {
        .function = MAP_ADD, .arity = 2, .rows = 1, .columns = shape_span(table, 1, table->rank)};
    for (int64_t i = 0, count = shape_size(&call->site->in[1]); i < count; i++) {
        sum.out = (char *)call->out + row_index(call, i, table) * bytes;
        sum.in[0] = (map_operand){sum.out, 0, 1};
        sum.in[1] = (map_operand){(const char *)call->in[0] + (size_t)i * bytes, 0, 1};
        call->kernels->map(&sum);
    }
}

static bl_value indexed_vjp(bl_graph *graph, const vjp_args *args);

static facts scatter_structure(const structure_args *args)
{
    return args->in[1].degree == CONSTANT
               ? facts_total(facts_either(facts_picked(args->in[0]), facts_constant(0, 0)),
                             INFINITY)
               : facts_within(NAN, NAN);
}

const op_def op_gather = {.name = "gather",
                          .vjp = indexed_vjp,
                          .structure = picked_structure,
                          .plan = plan_gather,
                          .run = run_gather};
static const op_def op_scatter = {
    .name = "scatter", .vjp = indexed_vjp, .structure = scatter_structure, .run = run_scatter};

/* Each is the other's derivative. */
static bl_value indexed_vjp(bl_graph *graph, const vjp_args *args)
{
    if (args->which == 1)
        return BL_NONE;
    return graph_add(graph, &(node){.op = args->node->op == &op_gather ? &op_scatter : &op_gather,
                                    .arity = 2,
                                    .operand = {id_of(args->cotangent), args->node->operand[1]},
                                    .shape = *operand_shape(graph, args)});
}

bl_value gather(bl_graph *graph, bl_value a, bl_value rows)
{
    const node *table = graph_require(graph, a, "gather");
    const node *indices = graph_require(graph, rows, "gather");
    if (!table || !indices)
        return BL_NONE;
    if (table->shape.rank == 0 || indices->shape.rank + table->shape.rank - 1 > BL_MAX_RANK)
        return graph_fail(graph, BL_BAD_SHAPE, "gather: cannot take rows %s of %s",
                          node_print(graph, indices).text, node_print(graph, table).text);
    node result = {.op = &op_gather,
                   .arity = 2,
                   .operand = {id_of(a), id_of(rows)},
                   .shape = indices->shape,
                   .label_limit = table->label_limit};
    for (int axis = 1; axis < table->shape.rank; axis++)
        result.shape.dim[result.shape.rank++] = table->shape.dim[axis];
    return graph_add(graph, &result);
}

bl_value bl_gather(bl_graph *graph, bl_value a, bl_value rows)
{
    const node *table = graph_require(graph, a, "gather");
    const node *indices = graph_require(graph, rows, "gather");
    if (!table || !indices)
        return BL_NONE;
    if (!indices->label_limit || indices->label_limit > table->shape.dim[0])
        return graph_fail(
            graph, BL_BAD_SHAPE,
            "gather: %s must be labels with a limit of at most %" PRId64 ", the rows of %s",
            node_print(graph, indices).text, table->shape.dim[0], node_print(graph, table).text);
    return table->is_sparse && indices->shape.rank == 1 ? gather_early(graph, a, rows, NULL)
                                                        : gather(graph, a, rows);
}

static void run_as_labels(const op_call *call)
{
    const bl_dtype real = call->kernels->real;
    const int32_t limit = call->site->attribute[0];
    for (int64_t i = 0, size = shape_size(&call->site->out); i < size; i++) {
        const double label = element_at(real, call->in[0], i);
        const bool is_valid = label >= 0 && label < limit && label == floor(label);
        store_element(real, call->out, i, is_valid ? label : 0);
        if (!is_valid && call->failure->status == BL_OK)
            fail(call->failure, BL_BAD_DATA,
                 "element %" PRId64
                 " of the labels or indices %s is %g, but must be a whole number "
                 "from 0 to %d",
                 i, shape_print(&call->site->out).text, label, limit - 1);
    }
}

bl_value bl_as_labels(bl_graph *graph, bl_value a, int64_t limit)
{
    static const op_def op = {.name = "as_labels", .run = run_as_labels};
    const node *operand = graph_require(graph, a, op.name);
    if (!operand || !graph_label_limit(graph, limit, op.name))
        return BL_NONE;
    if (operand->label_limit && operand->label_limit <= limit)
        return a;
    return graph_add(graph, &(node){.op = &op,
                                    .arity = 1,
                                    .operand = {id_of(a)},
                                    .shape = operand->shape,
                                    .attribute = {(int32_t)limit},
                                    .label_limit = (int32_t)limit});
}

bl_value bl_at_step(bl_graph *graph, bl_value table)
{
    return gather(graph, table, bl_sub(graph, bl_step_number(graph), bl_scalar(graph, 1)));
}
