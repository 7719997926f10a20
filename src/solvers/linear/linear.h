/* The contract of the linear solvers, which see a matrix A only through its products. */
#ifndef BILEVEL_SOLVERS_LINEAR_LINEAR_H
#define BILEVEL_SOLVERS_LINEAR_LINEAR_H

#include "core/vector_space.h"

typedef struct linear_operator {
    vector_space *space;
    bl_status (*apply)(const void *context, const double *v, double *product);
    const void *context;
    /* Applies something near the inverse, which may be singular; or NULL. */
    void (*precondition)(const void *context, const double *v, double *result);
    /* For the Neumann series, in place of `apply`: (I - A) v. */
    bl_status (*apply_complement)(const void *context, const double *v, double *product);
} linear_operator;

typedef struct spectrum {
    double lowest, highest;
} spectrum;

static inline double spectral_radius(spectrum ends)
{
    return -ends.lowest > ends.highest ? -ends.lowest : ends.highest;
}

/* A rough spectral radius, from two products. It is never too large. */
bl_status guess_spectral_radius(const linear_operator *matrix, uint64_t *random, double *guess);

/* Both ends are estimated from within, and are exact for a small matrix. They are NaN when a
 * product is not finite. */
bl_status lanczos(const linear_operator *matrix, uint64_t *random, spectrum *ends);

typedef struct linear_solve {
    int64_t iterations; /* the most to take, and afterwards those taken */
    double residual;    /* relative to the right side: to reach, and afterwards reached */
    double flatness; /* a curvature below this share of the largest, or of `unit`, counts as none */
    double unit;
    enum {
        SOLVE_DONE,
        SOLVE_UNFINISHED,
        SOLVE_NOT_DEFINITE
    } outcome;
    const double *flat; /* after SOLVE_NOT_DEFINITE, a direction that it could not solve along */
} linear_solve;

/* Each starts from 0. */
typedef bl_status linear_solver(const linear_operator *matrix, const double *right,
                                double *solution, linear_solve *solve);
linear_solver conjugate_gradients, neumann_series;

#endif
