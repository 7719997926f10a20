/* The implicit baselines. They take y_K for a fixed point of the plain step T, solve
 *
 *     v = dF/dy + (dT/dy)' v,
 *
 * and return dF/dx + (dT/dx)' v. Without a prox or bounds, s v is the usual H^-1 dF/dy. */
#include "core/vectors.h"
#include "solvers/solver.h"

#include <inttypes.h>

typedef struct adjoint_system {
    bl_solver *solver;
    int64_t size;
    double *slope, *v, *work;
    linear_solve solve;
} adjoint_system;

/* work = dF/dy + (dT/dy)' v */
static bl_status iterate(adjoint_system *system)
{
    TRY(probe(system->solver, PROBE_STEP_BACK, NULL, system->v, system->work));
    vector_move(system->size, system->work, system->work, 1, system->slope);
    return BL_OK;
}

/* Multiplied by D, the system is symmetric. That fixes the free part of v, and the rest follows. */
static bl_status solve_by_cg(adjoint_system *system)
{
    bl_solver *solver = system->solver;
    probe_context context = {solver, PROBE_FREE_HESSIAN};
    linear_operator matrix = probe_operator(&context);
    TRY(probe(solver, PROBE_FREE_PART, NULL, system->slope, system->work));
    vector_scale(system->size, system->work, 1 / solver->model.setting[PROBE_STEP]);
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

static bl_status implicit_gradient(bl_solver *solver, bl_status (*solve_by)(adjoint_system *))
{
    TRY(reserve_spare(solver));
    const options *settings = &solver->options;
    double tolerance = settings->linear_tol;
    if (isnan(tolerance))
        tolerance = solver->source->real == BL_F64 ? 1e-10 : 1e-4;
    adjoint_system system = {
        solver,
        solver->model.y.size,
        spare_vector(solver, 0),
        spare_vector(solver, 2),
        spare_vector(solver, 3),
        {.iterations = settings->linear_iters, .residual = fmax(tolerance, 1e-30)},
    };
    model_set(&solver->model, PROBE_STEP, solver->schedule[BL_LOWER_STEP]);
    TRY(probe(solver, PROBE_UPPER_SLOPE, solver->y, NULL, system.slope));
    TRY(solve_by(&system));
    if (system.solve.outcome == SOLVE_NOT_DEFINITE)
        return fail(&solver->failure, BL_LINEAR_SOLVE_FAILED,
                    "%s: the linear solve broke down. The Hessian of f is not positive definite at "
                    "y_K, as when the lower level has many solutions%s",
                    solver->model.method->name,
                    solve_by == solve_by_series ? ", or lower-step is too large" : "");
    if (system.solve.outcome == SOLVE_UNFINISHED && tolerance > 0)
        return fail(&solver->failure, BL_LINEAR_SOLVE_FAILED,
                    "%s: the linear solve left a relative residual of %.3g after %" PRId64
                    " iterations. The lower level may have many solutions; if not, raise "
                    "linear-iters or linear-tol",
                    solver->model.method->name, system.solve.residual, system.solve.iterations);
    return probe(solver, PROBE_IMPLICIT, NULL, system.v, solver->gradient);
}

static bl_status cg_gradient(bl_solver *solver)
{
    return implicit_gradient(solver, solve_by_cg);
}

static bl_status neumann_gradient(bl_solver *solver)
{
    return implicit_gradient(solver, solve_by_series);
}

const method method_cg = {
    .name = "cg", .step = lower_update, .replayed = replay_none, .implicit = cg_gradient};
const method method_neumann = {
    .name = "neumann", .step = lower_update, .replayed = replay_none, .implicit = neumann_gradient};
