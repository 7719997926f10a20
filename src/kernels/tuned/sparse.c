/* Products with sparse rows. Several sums run side by side, to overlap the waits for memory. */
#include "kernels/tuned/tuned.h"
#include "kernels/tuned/vector.h"

enum {
    SUMS = 4,
    ROWS_AHEAD = 4,
    WIDEST_PANEL = 8 /* vectors */
};

INLINE vector fetch(const real *from, int64_t lanes)
{
    return lanes == LANES ? load(from) : load_first(from, lanes);
}

INLINE void put(real *to, vector stored, int64_t lanes)
{
    if (lanes == LANES)
        store(to, stored);
    else
        store_first(to, stored, lanes);
}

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

/* `vectors` is a constant, so that the sums are registers. `lanes` are those of the last. */
INLINE void row_times_panel(sparse_row row, const real *b, int64_t n, real *c, int vectors,
                            int64_t lanes)
{
    const real *values = row.values;
    const int ways = SUMS / vectors;
    vector sums[SUMS] = {0};
    int64_t at = 0;
    for (; at + ways <= row.count; at += ways)
#pragma GCC unroll 4
        for (int64_t i = 0; i < SUMS; i++)
            sums[i] += values[at + i / vectors] *
                       fetch(b + row.columns[at + i / vectors] * n + i % vectors * LANES, lanes);
    for (; at < row.count; at++)
        for (int64_t i = 0; i < vectors; i++)
            sums[i] += values[at] * fetch(b + row.columns[at] * n + i * LANES, lanes);
    for (int i = SUMS - 1; i >= vectors; i--)
        sums[i - vectors] += sums[i];
    for (int64_t i = 0; i < vectors; i++)
        put(c + i * LANES, sums[i], lanes);
}

INLINE void spread_panel(sparse_row row, const real *b, int64_t n, real *c, int vectors,
                         int64_t lanes)
{
    const real *values = row.values;
    vector spread[SUMS];
    for (int64_t i = 0; i < vectors; i++)
        spread[i] = fetch(b + i * LANES, lanes);
#pragma GCC unroll 2
    for (int64_t at = 0; at < row.count; at++) {
        real *to = c + row.columns[at] * n;
        const real value = values[at];
        for (int64_t i = 0; i < vectors; i++)
            put(to + i * LANES, fetch(to + i * LANES, lanes) + value * spread[i], lanes);
    }
}

/* The rows of a mini-batch lie anywhere in memory, so the processor cannot foresee them. */
INLINE void prefetch_row(const sparse_args *args, int64_t index)
{
    if (index >= args->rows)
        return;
    const sparse_row row = sparse_row_at(args->a, index);
    const sparse_row before = sparse_row_at(args->a, index - (index > 0));
    if (row.columns == before.columns + before.count)
        return;
    for (int64_t at = 0; at < row.count; at += (int64_t)(ALIGNMENT / sizeof(real))) {
        __builtin_prefetch(row.columns + at);
        __builtin_prefetch((const real *)row.values + at);
    }
}

/* Some columns of the product, for all the rows. */
INLINE void panel(const sparse_args *args, int64_t first, int vectors, int64_t lanes)
{
    const int64_t n = args->n;
    const real *b = (const real *)args->b + first;
    real *c = (real *)args->c + first;
    const bool may_be_cold = first == 0 && !args->transposed;
    for (int64_t i = 0; may_be_cold && i < ROWS_AHEAD; i++)
        prefetch_row(args, i);
    for (int64_t i = 0; i < args->rows; i++) {
        if (may_be_cold)
            prefetch_row(args, i + ROWS_AHEAD);
        if (args->transposed)
            spread_panel(sparse_row_at(args->a, i), b + i * n, n, c, vectors, lanes);
        else
            row_times_panel(sparse_row_at(args->a, i), b, n, c + i * n, vectors, lanes);
    }
}

static void spread_number(sparse_row row, real b, real *c)
{
    const real *values = row.values;
#pragma GCC unroll 4
    for (int64_t at = 0; at < row.count; at++)
        c[row.columns[at]] += values[at] * b;
}

void tuned_sparse(const sparse_args *args)
{
    const int64_t n = args->n;
    for (int64_t i = 0; n == 1 && i < args->rows; i++)
        if (args->transposed)
            spread_number(sparse_row_at(args->a, i), ((const real *)args->b)[i], args->c);
        else
            ((real *)args->c)[i] = row_times_vector(sparse_row_at(args->a, i), args->b);
    int64_t done = n == 1;
    for (; n - done >= 4 * (int64_t)LANES; done += 4 * (int64_t)LANES)
        panel(args, done, 4, LANES);
    for (; n - done >= 2 * (int64_t)LANES; done += 2 * (int64_t)LANES)
        panel(args, done, 2, LANES);
    for (; n - done >= LANES; done += LANES)
        panel(args, done, 1, LANES);
    if (done < n)
        panel(args, done, 1, n - done);
}

INLINE void runs_times_panel(const run_list *a, int64_t n, const real *b, real *c, int vectors)
{
    const int ways = vectors < SUMS ? SUMS / vectors : 1;
    const uint8_t *offsets = a->offsets;
    const real *values = a->values;
    for (const sparse_run *run = a->runs, *end = run + a->count; run < end; run++) {
        const real *from = b + run->first_column * n;
        real *to = c + run->row * n;
        const int64_t count = run->count;
        vector sums[WIDEST_PANEL];
        for (int64_t i = 0; i < (int64_t)vectors * ways; i++)
            sums[i] = i < vectors ? load(to + i * LANES) : splat(0);
        int64_t at = 0;
        for (; at + ways <= count; at += ways)
#pragma GCC unroll 8
            for (int64_t i = 0; i < (int64_t)vectors * ways; i++)
                sums[i] += values[at + i / vectors] *
                           load(from + offsets[at + i / vectors] * n + i % vectors * LANES);
        for (; ways > 1 && at < count; at++)
            for (int64_t i = 0; i < vectors; i++)
                sums[i] += values[at] * load(from + offsets[at] * n + i * LANES);
        for (int i = vectors * ways - 1; i >= vectors; i--)
            sums[i - vectors] += sums[i];
#pragma GCC unroll 8
        for (int64_t i = 0; i < vectors; i++)
            store(to + i * LANES, sums[i]);
        offsets += count;
        values += count;
    }
}

void tuned_runs(const run_list *a, int64_t n, const void *b, void *c)
{
    const real *from = b;
    real *to = c;
    int64_t done = 0;
    for (; n - done >= WIDEST_PANEL * (int64_t)LANES; done += WIDEST_PANEL * (int64_t)LANES)
        runs_times_panel(a, n, from + done, to + done, WIDEST_PANEL);
    for (; n - done >= 4 * (int64_t)LANES; done += 4 * (int64_t)LANES)
        runs_times_panel(a, n, from + done, to + done, 4);
    for (; n - done >= 2 * (int64_t)LANES; done += 2 * (int64_t)LANES)
        runs_times_panel(a, n, from + done, to + done, 2);
    if (done < n)
        runs_times_panel(a, n, from + done, to + done, 1);
}
