/* Cuts dense elements into strips of nonzeros, and multiplies by them. */
#include "ops/strips.h"

#include "core/memory.h"
#include "core/reals.h"

#include <stdlib.h>

enum {
    LONGEST_RUN = 128
};

/* Part of a dense matrix, which may be read as its transpose. */
typedef struct window {
    const void *elements;
    int64_t first, rows, columns, row_stride, column_stride;
} window;

typedef struct writer {
    bl_dtype real;
    sparse_run *runs;
    uint8_t *offsets;
    char *values;
} writer;

static int longer_first(const void *a, const void *b)
{
    const sparse_run *left = a;
    const sparse_run *right = b;
    return left->count != right->count ? right->count - left->count : left->row - right->row;
}

static double element_in(const writer *to, const window *from, int64_t row, int64_t column)
{
    return element_at(to->real, from->elements,
                      from->first + row * from->row_stride + column * from->column_stride);
}

/* Runs of one length follow each other, so that the processor predicts where each ends. */
static void write_runs(writer *to, const window *from, int32_t first_column)
{
    const int64_t width = smaller(from->columns - first_column, LONGEST_RUN);
    sparse_run *const first = to->runs;
    for (int32_t row = 0; row < from->rows; row++) {
        int32_t count = 0;
        for (int64_t i = 0; i < width; i++)
            count += element_in(to, from, row, first_column + i) != 0;
        if (count > 0)
            *to->runs++ = (sparse_run){row, first_column, count};
    }
    qsort(first, (size_t)(to->runs - first), sizeof *first, longer_first);
    for (const sparse_run *run = first; run < to->runs; run++) {
        for (int64_t i = 0, at = 0; at < run->count; i++) {
            const double value = element_in(to, from, run->row, first_column + i);
            store_element(to->real, to->values, at, value);
            to->offsets[at] = (uint8_t)i;
            at += value != 0; /* a branch here would be mispredicted */
        }
        to->offsets += run->count;
        to->values += (size_t)run->count * dtype_bytes(to->real);
    }
}

static run_list write_list(writer *to, window from)
{
    run_list made = {to->runs, to->offsets, to->values, 0};
    for (int64_t column = 0; column < from.columns; column += LONGEST_RUN)
        write_runs(to, &from, (int32_t)column);
    made.count = to->runs - made.runs;
    return made;
}

void *strips_of(bl_dtype real, const void *elements, const shape *of, int64_t nonzeros)
{
    const int64_t rows = of->dim[0];
    const int64_t width = of->dim[1];
    const int64_t count = divide_up(rows, STRIP_ROWS);
    const int64_t most_runs = rows * divide_up(width, LONGEST_RUN) + count * width;
    const size_t strips_at = (size_t)rows * sizeof(strip *);
    const size_t values_at = strips_at + (size_t)count * sizeof(strip);
    const size_t runs_at = values_at + 2 * (size_t)nonzeros * dtype_bytes(real);
    const size_t offsets_at = runs_at + (size_t)most_runs * sizeof(sparse_run);
    char *block = allocate_aligned(offsets_at + 2 * (size_t)nonzeros);
    if (!block)
        return NULL;
    strip *strips = (void *)(block + strips_at);
    writer to = {real, (void *)(block + runs_at), (void *)(block + offsets_at), block + values_at};
    for (int64_t row = 0; row < rows; row += STRIP_ROWS) {
        const int64_t height = smaller(STRIP_ROWS, rows - row);
        strip *next = &strips[row / STRIP_ROWS];
        next->plain = write_list(&to, (window){elements, row * width, height, width, width, 1});
        next->transposed =
            write_list(&to, (window){elements, row * width, width, height, 1, width});
    }
    for (int64_t row = 0; row < rows; row++)
        ((strip **)(void *)block)[row] = &strips[row / STRIP_ROWS];
    return block;
}

void strips_multiply(const op_call *call)
{
    const int64_t n = shape_last(&call->site->out);
    const size_t row_bytes = (size_t)n * dtype_bytes(call->kernels->real);
    for (int64_t row = 0; row < call->rows; row += STRIP_ROWS) {
        const strip *next = ((const strip *const *)call->in[0])[row];
        const size_t skipped = (size_t)row * row_bytes;
        if (call->site->kind == ROWS_SUM) {
            call->kernels->runs(&next->transposed, n, (const char *)call->in[1] + skipped,
                                call->out);
        } else {
            char *out = (char *)call->out + skipped;
            memset(out, 0, (size_t)smaller(STRIP_ROWS, call->rows - row) * row_bytes);
            call->kernels->runs(&next->plain, n, call->in[1], out);
        }
    }
}
