/* The Kronecker product, made of other ops: an outer product whose axes take turns. */
#include "core/memory.h"
#include "ops/ops.h"

/* Along an axis, repeats each position so many times; or if it `tiles`, the whole axis. */
static bl_value stretch(bl_graph *graph, bl_value a, shape *of, int axis, int64_t times, bool tiles)
{
    const int split = tiles ? axis : axis + 1;
    shape spread = {3, {shape_span(of, 0, split), 1, shape_span(of, split, of->rank)}};
    a = reshape_to(graph, a, &spread);
    spread.dim[1] = times;
    of->dim[axis] *= times;
    return broadcast_to(graph, a, &spread);
}

bl_value bl_kron(bl_graph *graph, bl_value a, bl_value b)
{
    const node *left = graph_require(graph, a, "kron");
    const node *right = graph_require(graph, b, "kron");
    if (!left || !right)
        return BL_NONE;
    if (left->is_sparse || right->is_sparse)
        return refuse_sparse(graph, "kron", left->is_sparse ? left : right);
    const int rank = (int)larger(left->shape.rank, right->shape.rank);
    const int last = (int)larger(rank, 2) - 1;
    shape outer = shape_padded(&left->shape, last + 1);
    shape inner = shape_padded(&right->shape, last + 1);
    int64_t dim[BL_MAX_RANK] = {0};
    for (int axis = 0; axis <= last; axis++)
        dim[axis] = outer.dim[axis] * inner.dim[axis];
    shape result;
    if (!graph_shape(graph, rank, dim + last + 1 - rank, "kron", &result))
        return BL_NONE;
    /* A shape has too few axes for all to take turns, so only the last two do. */
    for (int axis = 0; axis < last - 1; axis++) {
        const int64_t blocks = outer.dim[axis];
        a = stretch(graph, a, &outer, axis, inner.dim[axis], false);
        b = stretch(graph, b, &inner, axis, blocks, true);
    }
    const int64_t batch = shape_span(&outer, 0, last - 1);
    const int skipped = batch == 1;
    const int64_t of_a[] = {batch, outer.dim[last - 1], 1, outer.dim[last], 1};
    const int64_t of_b[] = {batch, 1, inner.dim[last - 1], 1, inner.dim[last]};
    a = bl_reshape(graph, a, 5 - skipped, of_a + skipped);
    b = bl_reshape(graph, b, 5 - skipped, of_b + skipped);
    return reshape_to(graph, bl_mul(graph, a, b), &result);
}
