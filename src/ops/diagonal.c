/* Diagonals, made of other ops: in rows of n + 1 elements, a diagonal is the first column. */
#include "core/memory.h"
#include "ops/ops.h"

static bl_value matrix_with(bl_graph *graph, bl_value diagonal, int64_t n)
{
    const bl_value rows =
        bl_concat(graph, as_column(graph, diagonal), bl_full(graph, 2, (int64_t[]){n, n}, 0), 1);
    const bl_value flat = bl_reshape(graph, rows, 1, (int64_t[]){-1});
    return bl_reshape(graph, bl_slice(graph, flat, 0, 0, n * n), 2, (int64_t[]){n, n});
}

static bl_value diagonal_of(bl_graph *graph, bl_value matrix, int64_t n)
{
    const bl_value square = bl_slice(graph, bl_slice(graph, matrix, 0, 0, n), 1, 0, n);
    const bl_value flat = bl_concat(graph, bl_reshape(graph, square, 1, (int64_t[]){-1}),
                                    bl_full(graph, 1, &n, 0), 0);
    return bl_reshape(
        graph, bl_slice(graph, bl_reshape(graph, flat, 2, (int64_t[]){n, -1}), 1, 0, 1), 1, &n);
}

bl_value bl_diag(bl_graph *graph, bl_value a)
{
    const node *operand = graph_require(graph, a, "diag");
    if (!operand)
        return BL_NONE;
    const shape *of = &operand->shape;
    if (of->rank != 1 && of->rank != 2)
        return graph_fail(graph, BL_BAD_SHAPE, "diag: %s is neither a vector nor a matrix",
                          node_print(graph, operand).text);
    return of->rank == 1 ? matrix_with(graph, a, of->dim[0])
                         : diagonal_of(graph, a, smaller(of->dim[0], of->dim[1]));
}

bl_value bl_trace(bl_graph *graph, bl_value a)
{
    const node *operand = graph_require(graph, a, "trace");
    if (operand && operand->shape.rank != 2)
        return graph_fail(graph, BL_BAD_SHAPE, "trace: %s is not a matrix",
                          node_print(graph, operand).text);
    return bl_sum(graph, bl_diag(graph, a));
}
