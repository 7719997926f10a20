/* Ranges of an axis: taking one, putting one among zeros, and joining two. */
#include "core/memory.h"
#include "core/reals.h"
#include "ops/ops.h"
#include "ops/rewrite.h"

#include <inttypes.h>

#include <string.h>

enum {
    AXIS,
    BEGIN
};

static void plan_range(op_site *site)
{
    if (site->attribute[AXIS] > 0)
        split_all(site, ROWS_MAP);
}

/* Copies positions [from, from + length) of one operand to those from `to` on in the result. */
static void copy_range(const op_call *call, int which, int64_t from, int64_t to, int64_t length)
{
    const op_site *site = call->site;
    int axis = site->attribute[AXIS];
    size_t unit =
        (size_t)shape_span(&site->out, axis + 1, site->out.rank) * dtype_bytes(call->kernels->real);
    const char *in = (const char *)call->in[which] + (size_t)from * unit;
    char *out = (char *)call->out + (size_t)to * unit;
    for (int64_t left = share_of(call, shape_span(&site->out, 0, axis)); left > 0; left--) {
        memcpy(out, in, (size_t)length * unit);
        in += (size_t)site->in[which].dim[axis] * unit;
        out += (size_t)site->out.dim[axis] * unit;
    }
}

static void run_pad(const op_call *call)
{
    const op_site *site = call->site;
    clear_result(call);
    copy_range(call, 0, 0, site->attribute[BEGIN], site->in[0].dim[site->attribute[AXIS]]);
}

/* For pad and concat, whose operands each fill one range of the result. */
static bl_value range_vjp(bl_graph *graph, const vjp_args *args)
{
    int axis = args->node->attribute[AXIS];
    int64_t begin =
        args->which == 0 ? args->node->attribute[BEGIN] : bl_dim(graph, args->operand[0], axis);
    return bl_slice(graph, args->cotangent, axis, begin,
                    begin + operand_shape(graph, args)->dim[axis]);
}

static facts pad_structure(const structure_args *args)
{
    return facts_either(args->in[0], facts_constant(0, 0));
}

static const op_def op_pad = {.name = "pad",
                              .vjp = range_vjp,
                              .structure = pad_structure,
                              .plan = plan_range,
                              .run = run_pad,
                              .only_adds = true};

bl_value bl_pad(bl_graph *graph, bl_value a, int axis, int64_t before, int64_t after)
{
    const node *operand = graph_require(graph, a, "pad");
    if (!operand || !graph_axis(graph, operand, &axis, "pad"))
        return BL_NONE;
    if (before < 0 || after < 0 || before > MAX_DIM || after > MAX_DIM)
        return graph_fail(graph, BL_BAD_ARGUMENT,
                          "pad: the numbers of zeros must be from 0 to %" PRId64 ", not %" PRId64
                          " and %" PRId64,
                          MAX_DIM, before, after);
    node result = {.op = &op_pad,
                   .arity = 1,
                   .operand = {id_of(a)},
                   .shape = operand->shape,
                   .attribute = {axis, (int32_t)before},
                   .label_limit = operand->label_limit};
    result.shape.dim[axis] += before + after;
    return before + after == 0 ? a : graph_add(graph, &result);
}

static void run_slice(const op_call *call)
{
    const op_site *site = call->site;
    copy_range(call, 0, site->attribute[BEGIN], 0, site->out.dim[site->attribute[AXIS]]);
}

static bl_value slice_vjp(bl_graph *graph, const vjp_args *args)
{
    const int32_t *range = args->node->attribute;
    return graph_add(graph, &(node){.op = &op_pad,
                                    .arity = 1,
                                    .operand = {id_of(args->cotangent)},
                                    .shape = *operand_shape(graph, args),
                                    .attribute = {range[AXIS], range[BEGIN]}});
}

static facts slice_structure(const structure_args *args)
{
    const node *at = args->node;
    const variable_set whole = args->in[0].determined;
    facts made = facts_picked(args->in[0]);
    made.is_run = args->in[0].is_run && shape_span(&at->shape, 0, at->attribute[AXIS]) == 1;
    if (made.is_run) {
        const int64_t skipped =
            at->attribute[BEGIN] * shape_span(&at->shape, at->attribute[AXIS] + 1, at->shape.rank);
        made.determined = (UINT64_MAX >> (64 - shape_size(&at->shape))) * (whole & -whole)
                          << skipped;
    }
    return made;
}

const op_def op_slice = {.name = "slice",
                         .vjp = slice_vjp,
                         .structure = slice_structure,
                         .plan = plan_range,
                         .run = run_slice,
                         .only_adds = true};

// NOLINTNEXTLINE(misc-no-recursion): once, for the row numbers, which are dense
bl_value bl_slice(bl_graph *graph, bl_value a, int axis, int64_t begin, int64_t end)
{
    const node *operand = graph_require(graph, a, "slice");
    if (!operand || !graph_axis(graph, operand, &axis, "slice"))
        return BL_NONE;
    if (begin < 0 || begin >= end || end > operand->shape.dim[axis])
        return graph_fail(graph, BL_BAD_SHAPE,
                          "slice: [%" PRId64 ", %" PRId64 ") is no range of axis %d of %s", begin,
                          end, axis, node_print(graph, operand).text);
    if (operand->is_sparse && axis == 0 && end - begin < operand->shape.dim[0] &&
        graph_label_limit(graph, operand->shape.dim[0], "slice"))
        return gather_early(
            graph, a, bl_slice(graph, counting(graph, operand->shape.dim[0]), 0, begin, end), NULL);
    node result = {.op = &op_slice,
                   .arity = 1,
                   .operand = {id_of(a)},
                   .shape = operand->shape,
                   .attribute = {axis, (int32_t)begin},
                   .label_limit = operand->label_limit};
    result.shape.dim[axis] = end - begin;
    return end - begin == operand->shape.dim[axis] ? a : graph_add(graph, &result);
}

bl_value bl_at(bl_graph *graph, bl_value a, int64_t index)
{
    const node *operand = graph_require(graph, a, "at");
    if (!operand)
        return BL_NONE;
    if (index < 0 || index >= operand->shape.dim[0])
        return graph_fail(graph, BL_BAD_SHAPE,
                          "at: %s has no index %" PRId64 " (indices start at 0)",
                          node_print(graph, operand).text, index);
    shape row = shape_without(&operand->shape, 0);
    return reshape_to(graph, bl_slice(graph, a, 0, index, index + 1), &row);
}

static void run_concat(const op_call *call)
{
    int axis = call->site->attribute[AXIS];
    int64_t first = call->site->in[0].dim[axis];
    copy_range(call, 0, 0, 0, first);
    copy_range(call, 1, 0, first, call->site->in[1].dim[axis]);
}

static facts concat_structure(const structure_args *args)
{
    return facts_either(args->in[0], args->in[1]);
}

static const op_def op_concat = {.name = "concat",
                                 .vjp = range_vjp,
                                 .structure = concat_structure,
                                 .plan = plan_range,
                                 .run = run_concat,
                                 .only_adds = true};

bl_value bl_concat(bl_graph *graph, bl_value a, bl_value b, int axis)
{
    const node *first = graph_require(graph, a, "concat");
    const node *second = graph_require(graph, b, "concat");
    if (!first || !second || !graph_axis(graph, first, &axis, "concat"))
        return BL_NONE;
    node result = {.op = &op_concat,
                   .arity = 2,
                   .operand = {id_of(a), id_of(b)},
                   .shape = first->shape,
                   .attribute = {axis}};
    result.shape.dim[axis] = second->shape.dim[axis];
    if (axis >= second->shape.rank || !shape_equal(&result.shape, &second->shape))
        return graph_fail(graph, BL_BAD_SHAPE, "concat: %s and %s may differ on axis %d only",
                          node_print(graph, first).text, node_print(graph, second).text, axis);
    result.shape.dim[axis] += first->shape.dim[axis];
    if (first->label_limit && second->label_limit)
        result.label_limit = (int32_t)larger(first->label_limit, second->label_limit);
    return graph_add(graph, &result);
}
