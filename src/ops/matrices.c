/* What the ops on square matrices share: the members of a batch, and their failures. */
#include "ops/matrices.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MEMBER_WORK = 1000 /* of the calls to LAPACK, however small the matrix */
};

shape leading_axes(const shape *matrices)
{
    const shape rows = shape_without(matrices, matrices->rank - 1);
    return shape_without(&rows, rows.rank - 1);
}

shape with_sides(shape batch, int64_t rows, int64_t columns)
{
    batch.dim[batch.rank++] = rows;
    batch.dim[batch.rank++] = columns;
    return batch;
}

int64_t side_in(const op_site *site)
{
    return site->in[0].dim[site->in[0].rank - 2];
}

int64_t members_in(const op_call *call)
{
    return share_of(call, shape_span(&call->site->in[0], 0, call->site->in[0].rank - 2));
}

static size_t member_bytes(const op_call *call, const shape *of)
{
    return (size_t)shape_span(of, of->rank - 2, of->rank) * dtype_bytes(call->kernels->real);
}

const void *operand_member(const op_call *call, int which, int64_t member)
{
    return (const char *)call->in[which] +
           (size_t)member * member_bytes(call, &call->site->in[which]);
}

void *result_member(const op_call *call, int64_t member)
{
    return (char *)call->out + (size_t)member * member_bytes(call, &call->site->out);
}

void refuse_member(const op_call *call, int64_t member, const char *cause, int64_t row)
{
    if (call->failure->status != BL_OK)
        return;
    const shape batch = leading_axes(&call->site->in[0]);
    const shape all = with_sides(batch, side_in(call->site), side_in(call->site));
    shape index = batch;
    for (int axis = batch.rank - 1; axis >= 0; member /= batch.dim[axis--])
        index.dim[axis] = member % batch.dim[axis];
    char place[sizeof(shape_text) + 24] = "";
    char evidence[48] = "";
    if (batch.rank > 0)
        (void)snprintf(place, sizeof place, "at %s of the batch ", shape_print(&index).text);
    if (row >= 0)
        (void)snprintf(evidence, sizeof evidence, ", as shows at its row %" PRId64, row);
    fail(call->failure, BL_LINEAR_SOLVE_FAILED, "the matrix %s%s given to %s%s", place,
         shape_print(&all).text, cause, evidence);
}

void report_mark(const op_call *call, int64_t member, const char *cause, int64_t mark)
{
    if (mark == NO_ROOM && call->failure->status == BL_OK)
        fail_memory(call->failure);
    else if (mark >= 0)
        refuse_member(call, member, cause, mark);
}

void plan_batch(op_site *site)
{
    const int rank = site->in[0].rank;
    site->work *= (double)side_in(site) * MULTIPLY_ADD_WORK;
    if (rank == 2)
        return;
    split_all(site, ROWS_MAP);
    site->work += MEMBER_WORK * (double)shape_span(&site->in[0], 0, rank - 2);
}

void plan_with_copy(op_site *site)
{
    plan_batch(site);
    site->scratch_elements = 2 * shape_span(&site->out, site->out.rank - 2, site->out.rank);
}

bl_value reviewed(bl_graph *graph, const op_def *review, bl_value marked)
{
    const node *found = graph_require(graph, marked, review->name);
    if (!found || found->shape.rank == 2)
        return marked;
    return graph_add(
        graph,
        &(node){.op = review, .arity = 1, .operand = {id_of(marked)}, .shape = found->shape});
}

void copy_operand(const op_call *call)
{
    memcpy(call->out, call->in[0], (size_t)members_in(call) * member_bytes(call, &call->site->out));
}

const node *require_square(bl_graph *graph, bl_value a, const char *caller)
{
    const node *matrix = graph_require(graph, a, caller);
    if (matrix && (matrix->shape.rank < 2 || bl_dim(graph, a, -2) != bl_dim(graph, a, -1)))
        graph_fail(graph, BL_BAD_SHAPE, "%s: %s is not a square matrix, or a batch of them", caller,
                   node_print(graph, matrix).text);
    return graph_usable(graph) ? matrix : NULL;
}

bl_value identity_matrix(bl_graph *graph, int64_t n)
{
    return bl_equal(graph, as_column(graph, counting(graph, n)), counting(graph, n));
}
