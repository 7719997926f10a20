/* Linear systems in the Hessian on a face, by conjugate gradients.
 *
 * At first they only recycle their products. Once they have taken as many as a preconditioner
 * costs, they get one: a dense factorisation where y is small enough, else a diagonal. Where
 * products are far cheaper than applying a factor, the diagonal comes first. It is renewed by the
 * same rule, and for a very small y or a diagonal Hessian at every point. */
#ifndef BILEVEL_SOLVERS_LOWER_REDUCED_HESSIAN_H
#define BILEVEL_SOLVERS_LOWER_REDUCED_HESSIAN_H

#include "solvers/linear/lbfgs_preconditioner.h"
#include "solvers/lower/lower.h"

typedef struct system_solver {
    lower_level *lower;
    bool is_diagonal; /* the Hessian is, so that one product gives an exact scale */
    int64_t products; /* a count of its work, for callers to budget by */

    /* All that later results depend on, to be saved. The pointers below it are views. */
    double *memory;
    int64_t memory_size;
    double *is_dense, *debt;
    double *scale;  /* for each element of y, 1 over the root of its curvature; 0 until known */
    double *matrix; /* the Hessian at some earlier point, or NULL if y is too large */
    lbfgs_preconditioner lbfgs;

    uint64_t formed_at[PHASE_DIRECTION]; /* the model's changes at that point */
    bl_value formed_for;
    struct {
        double *numbers, *work;
        double *is_free, damping; /* that it is for */
        int *elements, *order;
        int size, rank;
        bool is_valid;
    } factor;
} system_solver;

/* Free it even when this fails. */
bl_status system_init(system_solver *made, lower_level *lower);
void system_free(system_solver *made);
void system_transfer(system_solver *solver, archive *stored);

typedef struct face_system {
    linearised at;
    const double *is_free;
    double damping; /* adds this share of the diagonal */
} face_system;

/* Makes sure of a scale, which measures residuals as `scale * r` and moves as `y / scale`.
 * `gradient` gives one where nothing curves. */
bl_status system_prepare(system_solver *solver, const linearised *at, const double *gradient);

/* Solves for the free elements, and leaves the others at 0. Give `solve` its caps. */
bl_status system_solve(system_solver *solver, const face_system *system, const double *right,
                       double *solution, linear_solve *solve);

double residual_size(const system_solver *solver, const double *residual);
double move_size(const system_solver *solver, const double *move);

static inline bool is_tiny(const lower_level *lower)
{
    return lower->space.size <= 32;
}

/* The least curvature, as a share of the diagonal, that rounding could not have made. */
static inline double least_curvature(const lower_level *lower)
{
    return 32 * lower->epsilon;
}

#endif
