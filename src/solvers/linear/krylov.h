/* What a few products with a symmetric matrix tell: its extreme eigenvalues, and solutions. */
#ifndef BILEVEL_SOLVERS_LINEAR_KRYLOV_H
#define BILEVEL_SOLVERS_LINEAR_KRYLOV_H

#include "solvers/linear/space.h"

typedef struct linear_operator {
    vector_space *space;
    bl_status (*apply)(const void *context, const double *v, double *product);
    const void *context;
} linear_operator;

typedef struct spectrum {
    double lowest, highest;
} spectrum;

static inline double steepness(spectrum ends)
{
    return -ends.lowest > ends.highest ? -ends.lowest : ends.highest;
}

/* A rough steepness, from two products. It is never too large. */
bl_status guess_steepness(const linear_operator *matrix, uint64_t *random, double *guess);

/* Both ends are estimated from within, and are exact for a small matrix. They are NaN when a
 * product is not finite. */
bl_status lanczos(const linear_operator *matrix, uint64_t *random, spectrum *ends);

typedef struct linear_solve {
    int64_t iterations; /* the most to take, and afterwards those taken */
    double residual;    /* relative to the right side: to reach, and afterwards reached */
    enum {
        SOLVE_DONE,
        SOLVE_UNFINISHED,
        SOLVE_NOT_DEFINITE
    } outcome;
} linear_solve;

/* Starts from 0, so the solution has no part that the matrix maps to 0. */
bl_status conjugate_gradients(const linear_operator *matrix, const double *right, double *solution,
                              linear_solve *solve);

#endif
