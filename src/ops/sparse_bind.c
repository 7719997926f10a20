/* Checks a matrix in compressed rows, and copies it into a graph. */
#include "core/memory.h"
#include "ops/ops.h"
#include "ops/sparse.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct compressed {
    const int64_t *starts;
    const int32_t *columns;
    bl_dtype type;
    const void *values;
} compressed;

static bl_status check_rows(bl_graph *graph, const char *name, const shape *of, compressed given)
{
    const double largest = dtype_largest(graph->real);
    for (int64_t row = 0; row < of->dim[0]; row++)
        if (given.starts[row] < 0 || given.starts[row + 1] < given.starts[row] ||
            given.starts[row + 1] > MAX_ELEMENTS)
            return fail(&graph->failure, BL_BAD_DATA,
                        "\"%.64s\": row %" PRId64 " starts at %" PRId64 " and ends at %" PRId64,
                        name, row, given.starts[row], given.starts[row + 1]);
    for (int64_t row = 0; row < of->dim[0]; row++)
        for (int64_t at = given.starts[row]; at < given.starts[row + 1]; at++) {
            const double value = element_at(given.type, given.values, at);
            if (given.columns[at] < 0 || given.columns[at] >= of->dim[1])
                return fail(&graph->failure, BL_BAD_DATA,
                            "\"%.64s\": row %" PRId64 " names column %d, outside 0 to %" PRId64,
                            name, row, given.columns[at], of->dim[1] - 1);
            if (!(value >= -largest && value <= largest))
                return fail(&graph->failure, BL_BAD_DATA,
                            "\"%.64s\": row %" PRId64 ", column %d is %g, which the graph's type "
                            "does not hold as a finite number",
                            name, row, given.columns[at], value);
        }
    return BL_OK;
}

/* One block, for free(): the rows, then the values, then the columns. */
static void *copy_rows(bl_dtype real, int64_t count, compressed given)
{
    const int64_t first = given.starts[0];
    const size_t nonzeros = (size_t)(given.starts[count] - first);
    const size_t head = (size_t)count * sizeof(sparse_row);
    sparse_row *rows = allocate_aligned(head + nonzeros * (dtype_bytes(real) + sizeof(int32_t)));
    if (!rows)
        return NULL;
    char *values = (char *)rows + head;
    int32_t *columns = (void *)(values + nonzeros * dtype_bytes(real));
    convert_elements(real, values, given.type,
                     (const char *)given.values + (size_t)first * dtype_bytes(given.type),
                     (int64_t)nonzeros);
    memcpy(columns, given.columns + first, nonzeros * sizeof *columns);
    for (int64_t i = 0; i < count; i++) {
        const size_t at = (size_t)(given.starts[i] - first);
        rows[i] = (sparse_row){columns + at, values + at * dtype_bytes(real),
                               given.starts[i + 1] - given.starts[i]};
    }
    return rows;
}

bl_status bl_bind_csr(bl_graph *graph, bl_value data, const int64_t *starts, const int32_t *columns,
                      bl_dtype type, const void *values)
{
    const node *matrix = graph_require(graph, data, "bind");
    if (!matrix)
        return bl_graph_status(graph);
    graph_input *input = graph_require_data(
        graph, matrix->op == &op_sparse ? operand_of(graph, matrix, 0) : data, "bind");
    if (!input)
        return bl_graph_status(graph);
    if (matrix->op != &op_sparse)
        return fail(&graph->failure, BL_BAD_ARGUMENT, "bind: %s is not from bl_sparse_data",
                    node_print(graph, matrix).text);
    if (!starts || !columns || !values || (type != BL_F32 && type != BL_F64 && type != BL_I32))
        return fail(&graph->failure, BL_BAD_ARGUMENT,
                    "\"%.64s\": an array is null, or the type unknown", input->name);
    const compressed given = {starts, columns, type, values};
    TRY(check_rows(graph, input->name, &matrix->shape, given));
    void *rows = copy_rows(graph->real, matrix->shape.dim[0], given);
    if (!rows)
        return fail_memory(&graph->failure);
    free(input->owned);
    input->elements = input->owned = rows;
    graph->data_revision++;
    return BL_OK;
}
