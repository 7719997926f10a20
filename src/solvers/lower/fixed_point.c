/* The adjoint of a fixed point, by conjugate gradients or a Neumann series. */
#include "solvers/lower/fixed_point.h"

#include "core/vectors.h"

typedef struct adjoint_system {
    const linearised *at;
    int64_t size;
    double *slope, *v, *work;
    linear_solve solve;
} adjoint_system;

/* work = dF/dy + (dT/dy)' v */
static bl_status iterate(adjoint_system *system)
{
    TRY(step_back(system->at, system->v, system->work));
    vector_move(system->size, system->work, system->work, 1, system->slope);
    return BL_OK;
}

/* Multiplied by D, the system is symmetric. That fixes the free part of v, and the rest follows. */
static bl_status solve_by_cg(adjoint_system *system)
{
    const linear_operator matrix = operator_at(system->at, free_hessian);
    TRY(free_part(system->at, system->slope, system->work));
    vector_scale(system->size, system->work, 1 / system->at->step);
    TRY(conjugate_gradients(&matrix, system->work, system->v, &system->solve));
    TRY(iterate(system));
    vector_copy(system->size, system->v, system->work);
    return BL_OK;
}

static bl_status solve_by_series(adjoint_system *system)
{
    const linear_solve limit = system->solve;
    const double first = vector_norm(system->size, system->slope);
    linear_solve *solve = &system->solve;
    vector_copy(system->size, system->v, system->slope);
    *solve = (linear_solve){.residual = first != 0};
    for (; solve->residual > limit.residual && solve->iterations < limit.iterations;
         solve->iterations++) {
        TRY(iterate(system));
        solve->residual = vector_distance(system->size, system->work, system->v) / first;
        vector_copy(system->size, system->v, system->work);
    }
    if (!(solve->residual <= limit.residual))
        solve->outcome = solve->residual <= 1 + 1e-6 ? SOLVE_UNFINISHED : SOLVE_NOT_DEFINITE;
    return BL_OK;
}

bl_status through_fixed_point(const linearised *at, adjoint_by means, linear_solve *solve,
                              double *gradient)
{
    struct {
        double *slope, *v, *work;
    } own;
    TAKE_VECTORS(&at->lower->space, own);
    adjoint_system system = {at, at->lower->space.size, own.slope, own.v, own.work, *solve};
    system.solve.flatness = at->lower->epsilon;
    TRY(slope_of(at->lower, at->lower->F, at->y, NULL, own.slope));
    TRY(means == BY_CG ? solve_by_cg(&system) : solve_by_series(&system));
    *solve = system.solve;
    return through_x(at, own.v, gradient);
}
