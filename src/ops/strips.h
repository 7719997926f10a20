/* A matrix that is partly zeros, laid out for its products with many columns. */
#ifndef BILEVEL_OPS_STRIPS_H
#define BILEVEL_OPS_STRIPS_H

#include "graph/op.h"

enum {
    STRIP_ROWS = 96
};

/* Some rows of the matrix, once as they are and once transposed. So both products gather into
 * registers, and each works on so few rows of the dense factor at a time that they stay in L1. */
typedef struct strip {
    run_list plain, transposed;
} strip;

/* One block, for free(), or NULL. It starts with a pointer to its strip for each row. */
void *strips_of(bl_dtype real, const void *elements, const shape *of, int64_t nonzeros);

/* Runs a product whose first operand holds those pointers, from the first row of a strip. */
void strips_multiply(const op_call *call);

#endif
