/* Matrix products in register blocks, straight from the operands: nothing is packed, which is what
 * makes them faster than OpenBLAS on skinny matrices and on tiles. */
#include "kernels/blas.h"
#include "kernels/tuned/tuned.h"
#include "kernels/tuned/vector.h"

/* As large as the registers allow: AVX-512 has 32, the others 16. */
enum {
    PANEL_ROWS = 6,
    PANEL_VECTORS = VECTOR_BYTES == 64 ? 4 : 2,
    PANEL_DEPTH = 256,
    DOT_ROWS = VECTOR_BYTES == 64 ? 4 : 2,
    DOT_COLUMNS = 5,
    CHAINS = 8,  /* sums side by side in a product with a vector, to hide their latency */
    STREAMS = 4, /* rows that are read side by side in a vector's product with a matrix */
    LEAST_STREAM = 8 * LANES
};

/* The tiles of a data matrix come from memory, which is slower than the arithmetic on them. So the
 * inner loops ask for rows ahead of their use, at an even pace: a product that sums over a tile's
 * rows asks for the start of the next tile, and one of dot products for the rest of its own. */
typedef struct stream {
    uintptr_t address, step;
} stream;

static stream stream_over(const void *base, int64_t first, int64_t count, int64_t iterations)
{
    int64_t step = smaller(count * (int64_t)sizeof(real) / larger(iterations, 1), ALIGNMENT);
    return (stream){(uintptr_t)base + (uintptr_t)first * sizeof(real), (uintptr_t)step};
}

INLINE void prefetch_next(stream *ahead)
{
    __builtin_prefetch((const void *)ahead->address, 0, 2); // NOLINT(performance-no-int-to-ptr)
    ahead->address += ahead->step;
}

/* A block of c, and the parts of a and b that make it. */
typedef struct block {
    const real *a, *b;
    real *c;
    int64_t a_row_stride, a_depth_stride, n, depth;
    int64_t last_lanes; /* in the last vector of a panel's rows */
    stream ahead;
    bool accumulate;
} block;

/* Adds up a's elements times b's rows. The counts are constants, so that `sum` is registers. */
INLINE void panel(block *at, int rows, int vectors, bool ragged)
{
    const real *a = at->a;
    const real *b = at->b;
    const int64_t last_lanes = ragged ? at->last_lanes : LANES;
    stream ahead = at->ahead;
    vector sum[PANEL_ROWS][PANEL_VECTORS];
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < vectors; j++)
            sum[i][j] = splat(0);
    for (int64_t p = at->depth; p > 0; p--, a += at->a_depth_stride, b += at->n) {
        vector row[PANEL_VECTORS];
        prefetch_next(&ahead);
        for (int64_t j = 0; j < vectors; j++)
            row[j] = ragged && j == vectors - 1 ? load_first(b + j * LANES, last_lanes)
                                                : load(b + j * LANES);
        for (int i = 0; i < rows; i++)
            for (int j = 0; j < vectors; j++)
                sum[i][j] += a[i * at->a_row_stride] * row[j];
    }
    at->ahead = ahead;
    real *const c = at->c;
    const int64_t n = at->n;
    const bool accumulate = at->accumulate;
#pragma GCC unroll 8
    for (int i = 0; i < rows; i++)
#pragma GCC unroll 8
        for (int64_t j = 0; j < vectors; j++) {
            real *to = c + i * n + j * LANES;
            if (ragged && j == vectors - 1)
                store_first(to, accumulate ? sum[i][j] + load_first(to, last_lanes) : sum[i][j],
                            last_lanes);
            else
                store(to, accumulate ? sum[i][j] + load(to) : sum[i][j]);
        }
}

INLINE void panel_by_rows(block *at, int64_t rows, int vectors, bool ragged)
{
    // clang-format off
    switch (rows) {
    case 1: panel(at, 1, vectors, ragged); break;
    case 2: panel(at, 2, vectors, ragged); break;
    case 3: panel(at, 3, vectors, ragged); break;
    case 4: panel(at, 4, vectors, ragged); break;
    case 5: panel(at, 5, vectors, ragged); break;
    default: panel(at, PANEL_ROWS, vectors, ragged);
    }
    // clang-format on
}

INLINE void panel_by_vectors(block *at, int64_t rows, int64_t vectors, bool ragged)
{
    if (vectors == 1)
        panel_by_rows(at, rows, 1, ragged);
    else if (vectors == PANEL_VECTORS)
        panel_by_rows(at, rows, PANEL_VECTORS, ragged);
    else if (PANEL_VECTORS > 2 && vectors == 2)
        panel_by_rows(at, rows, 2, ragged);
    else if (PANEL_VECTORS > 2)
        panel_by_rows(at, rows, PANEL_VECTORS - 1, ragged);
}

static __attribute__((noinline)) void any_panel(block *at, int64_t rows, int64_t vectors)
{
    if (at->last_lanes < LANES)
        panel_by_vectors(at, rows, vectors, true);
    else
        panel_by_vectors(at, rows, vectors, false);
}

static void product_by_panels(const product_args *args)
{
    bool transposed = args->form == A_TRANSPOSED_TIMES_B;
    block at = {
        .a_row_stride = transposed ? 1 : args->k,
        .a_depth_stride = transposed ? args->m : 1,
        .n = args->n,
    };
    int64_t panels =
        divide_up(args->m, PANEL_ROWS) * divide_up(args->n, (int64_t)PANEL_VECTORS * LANES);
    bool streams_b = transposed && args->n > args->m;
    int64_t tile = args->k * (streams_b ? args->n : args->m);
    at.ahead = stream_over(streams_b ? args->b : args->a, tile, tile, panels * args->k);
    for (int64_t p = 0; p < args->k; p += at.depth) {
        at.depth = even_piece(args->k - p, PANEL_DEPTH);
        at.accumulate = args->accumulate || p > 0;
        for (int64_t j = 0, vectors; j < args->n; j += vectors * LANES) {
            vectors = even_piece(divide_up(args->n - j, LANES), PANEL_VECTORS);
            at.last_lanes = smaller(args->n - j - (vectors - 1) * LANES, LANES);
            at.b = (const real *)args->b + p * args->n + j;
            for (int64_t i = 0, rows; i < args->m; i += rows) {
                rows = even_piece(args->m - i, PANEL_ROWS);
                at.a = (const real *)args->a + i * at.a_row_stride + p * at.a_depth_stride;
                at.c = (real *)args->c + i * args->n + j;
                any_panel(&at, rows, vectors);
            }
        }
    }
}

INLINE void add_rows(const real *a, const real *b, real *c, int64_t n, int rows)
{
    real factors[STREAMS];
    for (int i = 0; i < rows; i++)
        factors[i] = a[i];
    int64_t j = 0;
    for (; j + LANES <= n; j += LANES) {
        vector sum = load(c + j);
        for (int i = 0; i < rows; i++)
            sum += factors[i] * load(b + i * n + j);
        store(c + j, sum);
    }
    if (j == n)
        return;
    vector sum = load_first(c + j, n - j);
    for (int i = 0; i < rows; i++)
        sum += factors[i] * load_first(b + i * n + j, n - j);
    store_first(c + j, sum, n - j);
}

/* A vector times a matrix waits for memory, which is quickest along the rows. */
static void product_by_rows(const product_args *args)
{
    const real *a = args->a;
    const real *b = args->b;
    if (!args->accumulate)
        memset(args->c, 0, (size_t)args->n * sizeof(real));
    int64_t p = 0;
    for (; p + STREAMS <= args->k; p += STREAMS)
        add_rows(a + p, b + p * args->n, args->c, args->n, STREAMS);
    for (; p < args->k; p++)
        add_rows(a + p, b + p * args->n, args->c, args->n, 1);
}

/* Dot products of a's rows with b's rows, which fill every lane however few columns c has. */
INLINE void dots(block *at, int rows, int columns)
{
    const int64_t k = at->depth;
    const int64_t rest = k % LANES;
    stream ahead = at->ahead;
    vector sum[CHAINS][DOT_COLUMNS];
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++)
            sum[i][j] = rest ? load_first(at->a + i * k + k - rest, rest) *
                                   load_first(at->b + j * k + k - rest, rest)
                             : splat(0);
    for (int64_t p = 0; p < k - rest; p += LANES) {
        vector left[CHAINS];
        for (int i = 0; i < rows; i++)
            left[i] = load(at->a + i * k + p);
        if (rows < CHAINS)
            prefetch_next(&ahead);
        for (int j = 0; j < columns; j++)
            for (int i = 0; i < rows; i++)
                sum[i][j] += left[i] * load(at->b + j * k + p);
    }
    at->ahead = ahead;
    real *const c = at->c;
    const int64_t n = at->n;
    const bool accumulate = at->accumulate;
#pragma GCC unroll 8
    for (int i = 0; i < rows; i++)
#pragma GCC unroll 8
        for (int j = 0; j < columns; j++)
            c[i * n + j] = sum_of_lanes(sum[i][j]) + (accumulate ? c[i * n + j] : 0);
}

INLINE void dots_by_columns(block *at, int rows, int64_t columns)
{
    // clang-format off
    switch (columns) {
    case 1: dots(at, rows, 1); break;
    case 2: dots(at, rows, 2); break;
    case 3: dots(at, rows, 3); break;
    case 4: dots(at, rows, 4); break;
    default: dots(at, rows, DOT_COLUMNS);
    }
    // clang-format on
}

static void product_by_dots(const product_args *args)
{
    block at = {.n = args->n, .depth = args->k, .accumulate = args->accumulate};
    int64_t blocks = divide_up(args->m, DOT_ROWS) * divide_up(args->n, DOT_COLUMNS);
    int64_t half = args->m * args->k / 2;
    at.ahead = stream_over(args->a, half, half, blocks * (args->k / LANES));
    for (int64_t i = 0, rows; i < args->m; i += rows) {
        rows = args->n == 1 && args->m - i >= CHAINS ? CHAINS
               : args->m - i >= DOT_ROWS             ? DOT_ROWS
                                                     : 1;
        at.a = (const real *)args->a + i * args->k;
        for (int64_t j = 0, columns; j < args->n; j += columns) {
            columns = even_piece(args->n - j, DOT_COLUMNS);
            at.b = (const real *)args->b + j * args->k;
            at.c = (real *)args->c + i * args->n + j;
            if (rows == CHAINS)
                dots(&at, CHAINS, 1);
            else if (rows == DOT_ROWS)
                dots_by_columns(&at, DOT_ROWS, columns);
            else
                dots_by_columns(&at, 1, columns);
        }
    }
}

void tuned_product(const product_args *args)
{
    if (blas_suits(args, VECTOR_BYTES))
        blas_product(REAL_DTYPE, args);
    else if (args->form == A_TIMES_B_TRANSPOSED)
        product_by_dots(args);
    else if (args->m == 1 && args->n >= LEAST_STREAM)
        product_by_rows(args);
    else
        product_by_panels(args);
}
