/* Products with sparse rows. Several sums run side by side, to overlap the waits for memory. */
#include "kernels/tuned/tuned.h"
#include "kernels/tuned/vector.h"

enum {
    SUMS = 4
};

static real row_times_vector(sparse_row row, const real *b)
{
    const real *values = row.values;
    real sums[SUMS] = {0};
    int64_t at = 0;
    for (; at + SUMS <= row.count; at += SUMS)
#pragma GCC unroll 4
        for (int i = 0; i < SUMS; i++)
            sums[i] += values[at + i] * b[row.columns[at + i]];
    for (; at < row.count; at++)
        sums[0] += values[at] * b[row.columns[at]];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static void row_times_matrix(sparse_row row, const real *b, int64_t n, real *c)
{
    const real *values = row.values;
    for (int64_t j = 0; j < n; j += LANES) {
        const int64_t lanes = smaller(n - j, LANES);
        vector sums[SUMS] = {0};
        int64_t at = 0;
        for (; at + SUMS <= row.count; at += SUMS)
#pragma GCC unroll 4
            for (int i = 0; i < SUMS; i++)
                sums[i] += values[at + i] * load_first(b + row.columns[at + i] * n + j, lanes);
        for (; at < row.count; at++)
            sums[0] += values[at] * load_first(b + row.columns[at] * n + j, lanes);
        store_first(c + j, (sums[0] + sums[1]) + (sums[2] + sums[3]), lanes);
    }
}

static void spread_number(sparse_row row, real b, real *c)
{
    const real *values = row.values;
#pragma GCC unroll 4
    for (int64_t at = 0; at < row.count; at++)
        c[row.columns[at]] += values[at] * b;
}

static void spread_row(sparse_row row, const real *b, int64_t n, real *c)
{
    const real *values = row.values;
    for (int64_t j = 0; j < n; j += LANES) {
        const int64_t lanes = smaller(n - j, LANES);
        const vector spread = load_first(b + j, lanes);
        for (int64_t at = 0; at < row.count; at++) {
            real *to = c + row.columns[at] * n + j;
            store_first(to, load_first(to, lanes) + values[at] * spread, lanes);
        }
    }
}

void tuned_sparse(const sparse_args *args)
{
    const int64_t n = args->n;
    const real *b = args->b;
    real *c = args->c;
    for (int64_t i = 0; i < args->rows; i++) {
        const sparse_row row = sparse_row_at(args->a, i);
        if (args->transposed && n == 1)
            spread_number(row, b[i], c);
        else if (args->transposed)
            spread_row(row, b + i * n, n, c);
        else if (n == 1)
            c[i] = row_times_vector(row, b);
        else
            row_times_matrix(row, b, n, c + i * n);
    }
}
