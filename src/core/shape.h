/* Tensor shapes. */
#ifndef BILEVEL_CORE_SHAPE_H
#define BILEVEL_CORE_SHAPE_H

#include "core/fault.h"

#include <bilevel/graph.h>

#include <stdbool.h>
#include <stddef.h>

/* An axis must fit OpenBLAS's 32-bit sizes, and a tensor's bytes must be far from overflow. */
#define MAX_DIM INT64_C(2147483647)
#define MAX_ELEMENTS (INT64_C(1) << 36)

/* Lengths past the rank are 0, so that equal shapes have equal members. */
typedef struct shape {
    int rank;
    int64_t dim[BL_MAX_RANK];
} shape;

typedef struct shape_text {
    char text[24 * BL_MAX_RANK];
} shape_text;

/* Checks a shape against the limits. `what` opens the message. */
bl_status shape_make(int rank, const int64_t *dim, const char *what, shape *made, fault *failure);

/* The product of the lengths of axes [first, end), and of all. */
int64_t shape_span(const shape *of, int first, int end);
int64_t shape_size(const shape *of);

/* The length of the first or the last axis; 1 for a scalar. */
int64_t shape_rows(const shape *of);
int64_t shape_last(const shape *of);

bool shape_equal(const shape *a, const shape *b);

/* Widens `whole` to cover `part` by NumPy's rule. False when they do not fit. */
bool shape_broadcast(shape *whole, const shape *part);
bool shape_covers(const shape *whole, const shape *part);

shape shape_without(const shape *of, int axis);

/* With leading axes of length 1, up to `rank`. */
shape shape_padded(const shape *of, int rank);

/* Such as "[7000, 784]". */
shape_text shape_print(const shape *of);

#endif
