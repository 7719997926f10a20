/* Checks a matrix in compressed rows, and copies it into a graph or out of one. */
#include "core/memory.h"
#include "ops/ops.h"
#include "ops/sparse.h"
#include "ops/strips.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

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

/* One block, for free(). It has room for a nonzero more. */
typedef struct packed {
    sparse_row *rows;
    char *values;
    int32_t *columns;
} packed;

static packed allocate_rows(bl_dtype real, int64_t count, int64_t nonzeros)
{
    const size_t head = (size_t)count * sizeof(sparse_row);
    const size_t values = (size_t)(nonzeros + 1) * dtype_bytes(real);
    char *block = allocate_aligned(head + values + (size_t)(nonzeros + 1) * sizeof(int32_t));
    return block ? (packed){(void *)block, block + head, (void *)(block + head + values)}
                 : (packed){0};
}

static sparse_row row_of(packed all, bl_dtype real, int64_t first, int64_t end)
{
    return (sparse_row){all.columns + first, all.values + (size_t)first * dtype_bytes(real),
                        end - first};
}

static void *copy_rows(bl_dtype real, int64_t count, compressed given)
{
    const int64_t first = given.starts[0];
    const int64_t nonzeros = given.starts[count] - first;
    const packed all = allocate_rows(real, count, nonzeros);
    if (!all.rows)
        return NULL;
    convert_elements(real, all.values, given.type,
                     (const char *)given.values + (size_t)first * dtype_bytes(given.type),
                     nonzeros);
    memcpy(all.columns, given.columns + first, (size_t)nonzeros * sizeof *all.columns);
    for (int64_t i = 0; i < count; i++)
        all.rows[i] = row_of(all, real, given.starts[i] - first, given.starts[i + 1] - first);
    return all.rows;
}

int64_t count_nonzeros(bl_dtype real, const void *elements, int64_t count)
{
    int64_t nonzeros = 0;
    for (int64_t i = 0; i < count; i++)
        nonzeros += element_at(real, elements, i) != 0;
    return nonzeros;
}

static void *rows_of(bl_dtype real, const void *elements, const shape *of, int64_t nonzeros)
{
    const int64_t width = of->dim[1];
    const packed all = allocate_rows(real, of->dim[0], nonzeros);
    if (!all.rows)
        return NULL;
    for (int64_t row = 0, at = 0; row < of->dim[0]; row++) {
        const int64_t first = at;
        for (int32_t column = 0; column < width; column++) {
            const double value = element_at(real, elements, row * width + column);
            store_element(real, all.values, at, value);
            all.columns[at] = column;
            at += value != 0; /* a branch here would be mispredicted */
        }
        all.rows[row] = row_of(all, real, first, at);
    }
    return all.rows;
}

bool bind_nonzeros(bl_graph *graph, bl_value matrix, const void *elements)
{
    const node *sparse = graph_find(graph, matrix);
    const int64_t nonzeros = count_nonzeros(graph->real, elements, shape_size(&sparse->shape));
    void *block = (is_in_strips(sparse) ? strips_of : rows_of)(graph->real, elements,
                                                               &sparse->shape, nonzeros);
    if (!block)
        return false;
    graph_input *input = &graph->inputs[node_at(graph, sparse->operand[0])->attribute[0]];
    free(input->owned);
    input->elements = input->owned = block;
    return true;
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
        return fail(
            &graph->failure, BL_BAD_ARGUMENT,
            "bind: %s is not from bl_sparse_data: it was declared dense, so give it dense data",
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

int64_t bl_read_csr(const bl_graph *graph, bl_value data, int64_t *starts, int32_t *columns,
                    void *values)
{
    const node *matrix = graph_find(graph, data);
    const graph_input *input = matrix && matrix->op == &op_sparse
                                   ? input_of(graph, node_at(graph, matrix->operand[0]))
                                   : NULL;
    if (!input || !input->elements)
        return -1;
    /* The rows lie one after the other in their block. */
    const sparse_row *rows = input->elements;
    int64_t count = 0;
    for (int64_t row = 0; row <= matrix->shape.dim[0]; row++) {
        if (starts)
            starts[row] = count;
        count += row < matrix->shape.dim[0] ? rows[row].count : 0;
    }
    if (columns)
        memcpy(columns, rows->columns, (size_t)count * sizeof *columns);
    if (values)
        memcpy(values, rows->values, (size_t)count * dtype_bytes(graph->real));
    return count;
}
