/* The extreme eigenvalues of a symmetric operator, from a few products with it. */
#ifndef BILEVEL_SOLVERS_LANCZOS_H
#define BILEVEL_SOLVERS_LANCZOS_H

#include "core/fault.h"

#include <stdint.h>

typedef struct linear_operator {
    int64_t size;
    bl_status (*apply)(void *context, const double *v, double *product);
    void *context;
} linear_operator;

typedef struct spectrum {
    double lowest, highest;
} spectrum;

enum {
    LANCZOS_VECTORS = 3,
    MAX_LANCZOS_STEPS = 64
};

/* Both ends are estimated from within, and are exact when the steps span the space. They are NaN
 * when a product is not finite. `room` holds LANCZOS_VECTORS vectors. */
bl_status lanczos(const linear_operator *matrix, int steps, uint64_t *random, double *room,
                  spectrum *ends);

#endif
