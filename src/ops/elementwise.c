/* What all element-wise ops share: broadcasting, folding constants, and their loops. */
#include "core/reals.h"
#include "ops/ops.h"

#include <string.h>

static const node *unbroadcast(const bl_graph *graph, bl_value *value)
{
    const node *found = node_at(graph, id_of(*value));
    if (found->op == &op_broadcast)
        *value = operand_of(graph, found, 0);
    return node_at(graph, id_of(*value));
}

bool is_uniform(const bl_graph *graph, bl_value value, double *number)
{
    if (!graph_find(graph, value))
        return false;
    const node *core = unbroadcast(graph, &value);
    *number = core->number;
    return core->op == &op_scalar;
}

bool is_all(const bl_graph *graph, bl_value value, double number)
{
    double actual;
    return is_uniform(graph, value, &actual) && actual == number;
}

static bool common_shape(bl_graph *graph, int arity, const bl_value *operands, const char *caller,
                         shape *common)
{
    *common = (shape){0};
    for (int i = 0; i < arity; i++) {
        const node *operand = graph_require(graph, operands[i], caller);
        if (!operand)
            return false;
        if (shape_broadcast(common, &operand->shape))
            continue;
        const node *earlier = &(node){.op = &op_scalar, .shape = *common};
        graph_fail(graph, BL_BAD_SHAPE, "%s: cannot broadcast %s with %s", caller,
                   node_print(graph, i == 1 ? graph_find(graph, operands[0]) : earlier).text,
                   node_print(graph, operand).text);
        return false;
    }
    return true;
}

bl_value broadcast_with(bl_graph *graph, bl_value a, bl_value b, const char *caller)
{
    shape common;
    if (!common_shape(graph, 2, (const bl_value[]){a, b}, caller, &common))
        return BL_NONE;
    return broadcast_to(graph, a, &common);
}

static bool is_permuted(const node *operand, int rank)
{
    return operand->op == &op_permute && operand->shape.rank == rank;
}

/* Whether some operands are permuted alike, and the rest are free to be. Then `axes` undoes that.
 */
static bool share_a_permutation(const bl_graph *graph, const node *result, int *axes)
{
    const int rank = result->shape.rank;
    const node *first = NULL;
    for (int i = result->arity - 1; i >= 0; i--)
        if (is_permuted(node_at(graph, result->operand[i]), rank))
            first = node_at(graph, result->operand[i]);
    for (int axis = 0; first && axis < rank; axis++)
        axes[first->attribute[axis]] = axis;
    for (int i = 0; first && i < result->arity; i++) {
        const node *operand = node_at(graph, result->operand[i]);
        const shape padded = shape_padded(&operand->shape, rank);
        const bool is_alike =
            is_permuted(operand, rank) &&
            memcmp(operand->attribute, first->attribute, sizeof first->attribute) == 0;
        if (!is_alike && moves_elements(&padded, axes))
            return false;
    }
    return first != NULL;
}

static bl_value add_permuted(bl_graph *graph, node result, const int *axes)
{
    const shape whole = result.shape;
    int back[BL_MAX_RANK] = {0};
    for (int i = 0; i < result.arity; i++) {
        bl_value operand = operand_of(graph, &result, i);
        const shape padded = shape_padded(&graph_find(graph, operand)->shape, whole.rank);
        if (bl_rank(graph, operand) > 0)
            operand = bl_permute(graph, reshape_to(graph, operand, &padded), whole.rank, axes);
        if (!graph_require(graph, operand, result.op->name))
            return BL_NONE;
        result.operand[i] = id_of(operand);
    }
    for (int axis = 0; axis < whole.rank; axis++) {
        result.shape.dim[axis] = whole.dim[axes[axis]];
        back[axes[axis]] = axis;
    }
    return bl_permute(graph, graph_add(graph, &result), whole.rank, back);
}

/* Broadcasts and permutations move from the operands to the result, where the next op takes them
 * off again, so that hardly any is ever run. */
bl_value elementwise(bl_graph *graph, const op_def *op, int arity, const bl_value *operands)
{
    shape full;
    if (!common_shape(graph, arity, operands, op->name, &full))
        return BL_NONE;
    node result = {.op = op, .arity = arity};
    double number[MAX_OPERANDS] = {0};
    bool constant = true;
    for (int i = 0; i < arity; i++) {
        bl_value operand = operands[i];
        const node *core = unbroadcast(graph, &operand);
        shape_broadcast(&result.shape, &core->shape);
        result.operand[i] = id_of(operand);
        number[i] = core->number;
        constant &= core->op == &op_scalar;
    }
    if (constant)
        result = (node){.op = &op_scalar,
                        .number = map_scalar(op->function, number[0], number[1], number[2])};
    int axes[BL_MAX_RANK] = {0};
    if (share_a_permutation(graph, &result, axes))
        return broadcast_to(graph, add_permuted(graph, result, axes), &full);
    return broadcast_to(graph, graph_add(graph, &result), &full);
}

void plan_loops(op_site *site, int64_t stride[MAX_OPERANDS][BL_MAX_RANK])
{
    loop_nest *nest = &site->nest;
    for (int axis = 0; axis < site->out.rank; axis++) {
        int64_t extent = site->out.dim[axis];
        if (extent == 1)
            continue;
        bool merges = nest->depth > 0;
        for (int i = 0; merges && i < site->arity; i++)
            merges = nest->stride[i][nest->depth - 1] == stride[i][axis] * extent;
        if (merges)
            nest->extent[nest->depth - 1] *= extent;
        else
            nest->extent[nest->depth++] = extent;
        for (int i = 0; i < site->arity; i++)
            nest->stride[i][nest->depth - 1] = stride[i][axis];
    }
    if (nest->depth == 0)
        nest->extent[nest->depth++] = 1;
    nest->extent[0] /= site->rows;
}

void plan_elementwise(op_site *site)
{
    int64_t stride[MAX_OPERANDS][BL_MAX_RANK] = {{0}};
    site->kind = ROWS_MAP;
    site->rows = shape_rows(&site->out);
    for (int i = 0; i < site->arity; i++) {
        shape padded = shape_padded(&site->in[i], site->out.rank);
        for (int axis = 0; axis < padded.rank; axis++)
            stride[i][axis] = padded.dim[axis] > 1 ? shape_span(&padded, axis + 1, padded.rank) : 0;
        site->split[i] = shape_rows(&padded) == site->rows;
    }
    plan_loops(site, stride);
}

/* The kernel takes the two innermost loops, and this counts through the others. */
void run_elementwise(const op_call *call)
{
    const loop_nest *nest = &call->site->nest;
    const int inner = nest->depth - 1;
    const size_t bytes = dtype_bytes(call->kernels->real);
    int64_t extent[BL_MAX_RANK];
    memcpy(extent, nest->extent, sizeof extent);
    extent[0] *= call->rows;
    int64_t planes = 1;
    for (int loop = 0; loop < inner - 1; loop++)
        planes *= extent[loop];

    map_args args = {.function = call->site->op->function,
                     .arity = call->site->arity,
                     .rows = inner > 0 ? extent[inner - 1] : 1,
                     .columns = extent[inner]};
    for (int64_t plane = 0; plane < planes; plane++) {
        for (int i = 0; i < args.arity; i++) {
            const int64_t *stride = nest->stride[i];
            int64_t offset = 0;
            for (int64_t loop = inner - 2, rest = plane; loop >= 0; rest /= extent[loop--])
                offset += rest % extent[loop] * stride[loop];
            args.in[i] = (map_operand){(const char *)call->in[i] + (size_t)offset * bytes,
                                       inner > 0 ? stride[inner - 1] : 0, stride[inner]};
        }
        args.out = (char *)call->out + (size_t)(plane * args.rows * args.columns) * bytes;
        call->kernels->map(&args);
    }
}
