/* Numeric loops over plain pointers: what a kernel set offers, and how one is picked. */
#ifndef BILEVEL_KERNELS_KERNELS_H
#define BILEVEL_KERNELS_KERNELS_H

#include "core/fault.h"

#include <bilevel/graph.h>

#include <stdbool.h>
#include <string.h>

enum {
    MAX_OPERANDS = 3
};

/* The element-wise functions. map_scalar defines them. */
typedef enum map_id {
    MAP_COPY,
    MAP_NEG,
    MAP_SQRT,
    MAP_EXP,
    MAP_LOG,
    MAP_EXPM1,
    MAP_LOG1P,
    MAP_SIN,
    MAP_COS,
    MAP_TAN,
    MAP_ARCTAN,
    MAP_ERF,
    MAP_ERFC,
    MAP_LGAMMA,
    MAP_TANH,
    MAP_SIGMOID,
    MAP_SOFTPLUS,
    MAP_ABS,
    MAP_SIGN,
    MAP_RELU,
    MAP_ADD,
    MAP_SUB,
    MAP_MUL,
    MAP_CHAIN,
    MAP_DIV,
    MAP_POW,
    MAP_ARCTAN2,
    MAP_POLYGAMMA, /* at a, of the order b */
    MAP_MINIMUM,
    MAP_MAXIMUM,
    MAP_LESS,
    MAP_EQUAL,
    MAP_WHERE
} map_id;

double map_scalar(map_id function, double a, double b, double c);

/* Strides count elements. A column stride is 0 or 1. */
typedef struct map_operand {
    const void *data;
    int64_t row_stride, column_stride;
} map_operand;

/* `out` is dense, and may be exactly one of the operands. */
typedef struct map_args {
    map_id function;
    int arity;
    int64_t rows, columns;
    map_operand in[MAX_OPERANDS];
    void *out;
} map_args;

/* out [rows, columns] from in [columns, rows], each with the stride between its own rows. */
typedef struct transpose_args {
    int64_t rows, columns;
    const void *in;
    int64_t in_stride;
    void *out;
    int64_t out_stride;
} transpose_args;

/* One operation of a flat scalar program, on registers. */
typedef struct scalar_op {
    map_id function;
    int32_t out, in[MAX_OPERANDS];
} scalar_op;

typedef enum reduce_id {
    REDUCE_SUM,
    REDUCE_MAX
} reduce_id;

/* From [outer, length, inner] to [outer, inner]. */
typedef struct reduce_args {
    reduce_id function;
    int64_t outer, length, inner;
    const void *in;
    void *out;
    bool accumulate; /* add the sums to `out` */
} reduce_args;

typedef enum product_form {
    A_TIMES_B,
    A_TIMES_B_TRANSPOSED,
    A_TRANSPOSED_TIMES_B
} product_form;

/* Dense matrices: c is [m, n], and k is the length that is summed over. */
typedef struct product_args {
    product_form form;
    int64_t m, n, k;
    const void *a, *b;
    void *c;
    bool accumulate; /* add the product to c */
} product_args;

/* A row of a sparse matrix. Tensors hold these in place of reals, so rows are tiled and gathered
 * as dense ones are. */
typedef struct sparse_row {
    const int32_t *columns;
    const void *values;
    int64_t count;
} sparse_row;

/* With A the sparse rows: c [rows, n] = A b; or if transposed, c [columns, n] += A' b. */
typedef struct sparse_args {
    bool transposed;
    int64_t rows, n;
    const void *a; /* sparse rows, aligned as reals */
    const void *b;
    void *c;
} sparse_args;

static inline sparse_row sparse_row_at(const void *rows, int64_t index)
{
    sparse_row row;
    memcpy(&row, (const char *)rows + (size_t)index * sizeof row, sizeof row);
    return row;
}

/* The nonzeros of a row that lie within 256 columns of `first_column`. */
typedef struct sparse_run {
    int32_t row, first_column, count;
} sparse_run;

/* A sparse matrix as runs in any order. Their nonzeros follow each other in the same order. */
typedef struct run_list {
    const sparse_run *runs;
    const uint8_t *offsets; /* from a run's first column */
    const void *values;
    int64_t count;
} run_list;

/* The axes that windows slide along. */
enum {
    DOWN,
    ACROSS,
    IMAGE_AXES
};

/* Windows that slide over images [count, height, width, channels]. Their positions, counted through
 * all the images, are the pixels of a result [count, rows, columns, ...]. */
typedef struct windows {
    int64_t height, width, channels;
    int64_t window_height, window_width;
    int64_t stride[IMAGE_AXES], padding[IMAGE_AXES], dilation[IMAGE_AXES];
    int64_t rows, columns;
    int64_t first, count; /* the positions to work on */
} windows;

typedef struct window_position {
    int64_t image;     /* its first element */
    int64_t top, left; /* negative in the padding */
} window_position;

static inline window_position window_at(const windows *over, int64_t position)
{
    int64_t row = position / over->columns;
    return (window_position){row / over->rows * over->height * over->width * over->channels,
                             row % over->rows * over->stride[DOWN] - over->padding[DOWN],
                             position % over->columns * over->stride[ACROSS] -
                                 over->padding[ACROSS]};
}

/* Copies each window to a row of `to`; or adds each row of `from` back onto its window. */
typedef void patch_kernel(const windows *over, const void *from, void *to);

/* Winograd's F(2 x 2, 3 x 3). A window of 4 x 4 image pixels, or of 2 x 2 map pixels, becomes an
 * element of each of 16 planes [positions, channels]. `back` is the transpose, and adds to images.
 * The channels are a multiple of 16, and the dilations 1. */
enum {
    PLANES = 16
};

typedef void plane_kernel(const windows *over, bool back, const void *from, void *to);

/* A choice is a pixel's number within its window, for each position and channel. With null
 * `choices`, POOL_PICK and POOL_SPREAD take all the window's pixels. */
typedef enum pool_id {
    POOL_CHOOSE, /* images to the choices of their maxima */
    POOL_PICK,   /* images to the sum of what is chosen */
    POOL_SPREAD  /* the reverse: adds each element onto what is chosen */
} pool_id;

typedef void rowwise_kernel(int64_t rows, int64_t columns, const void *in, void *out);

typedef struct kernel_set {
    const char *name;
    bl_dtype real;
    bool tuned;
    void (*map)(const map_args *args);
    /* Only if tuned. In each further step, every register is one element further on. */
    void (*scalars)(const scalar_op *ops, int32_t count, void *registers, int64_t steps);
    void (*transpose)(const transpose_args *args);
    void (*reduce)(const reduce_args *args);
    void (*product)(const product_args *args);
    void (*sparse)(const sparse_args *args);
    /* Only if tuned. c += a b, where the n columns of b and c fill cache lines. */
    void (*runs)(const run_list *a, int64_t n, const void *b, void *c);
    rowwise_kernel *softmax;
    rowwise_kernel *logsumexp;
    patch_kernel *copy_patches, *add_patches;
    plane_kernel *planes;
    void (*pool)(pool_id function, const windows *over, const void *from, const void *choices,
                 void *to);
} kernel_set;

/* In the order of the words of the option "kernels". */
typedef enum kernel_level {
    KERNELS_AUTO,
    KERNELS_PLAIN,
    KERNELS_BASELINE,
    KERNELS_AVX2,
    KERNELS_AVX512
} kernel_level;

/* Fails when the processor cannot run the level. */
bl_status kernels_pick(kernel_level level, bl_dtype real, const kernel_set **set, fault *failure);

/* Tuned kernels run with subnormal numbers flushed to zero, in every thread alike. The first of
 * these returns the thread's own mode, for the second to put back. */
unsigned kernels_enter(const kernel_set *set);
void kernels_leave(unsigned mode);

#endif
