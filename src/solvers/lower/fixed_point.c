/* Approximate implicit differentiation of a fixed point (Grazzi et al., 2020), with the prox. */
#include "solvers/lower/lower.h"

#include "core/vectors.h"

bl_status through_fixed_point(const linearised *at, linear_solver *solver, linear_solve *solve,
                              double *gradient)
{
    lower_level *lower = at->lower;
    const int64_t size = lower->space.size;
    const linear_operator matrix = {&lower->space, free_hessian, at, NULL, step_back};
    TAKE_VECTORS(&lower->space, own, *right, *v, *free_v);
    solve->flatness = lower->epsilon;
    TRY(value_and_gradient(lower, lower->F, at->y, NULL, own.right));
    if (solver == neumann_series) {
        TRY(solver(&matrix, own.right, own.v, solve));
        return through_x(at, own.v, gradient);
    }
    /* Multiplied by D, the system is symmetric. That fixes the free part of v; the rest follows. */
    TRY(free_part(at, own.right, own.v));
    vector_scale(size, own.v, 1 / at->step);
    TRY(solver(&matrix, own.v, own.free_v, solve));
    TRY(step_back(at, own.free_v, own.v));
    vector_move(size, own.v, own.v, 1, own.right);
    return through_x(at, own.v, gradient);
}
