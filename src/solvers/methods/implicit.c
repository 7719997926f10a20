/* The implicit baselines. They take y_K for a fixed point of the plain step T, solve
 *
 *     v = dF/dy + (dT/dy)' v,
 *
 * and return dF/dx + (dT/dx)' v. Without a prox or bounds, s v is the usual H^-1 dF/dy. */
#include "core/vectors.h"
#include "solvers/methods/method.h"

#include <inttypes.h>

static const option_def linear_iters = {
    "linear-iters",
    WHOLE,
    1,
    1e9,
    "a whole number from 1 to 1e9",
    "10000",
    "the most iterations of the linear solve in cg and neumann"};
static const option_def linear_tol = {
    "linear-tol",
    NUMBER,
    0,
    1,
    "auto, or a number from 0 to 1",
    "auto",
    "the relative residual that the linear solve must reach; auto is 1e-10 in double and 1e-4 in "
    "float, and 0 accepts whatever linear-iters gives"};
static const option_def *const own_options[] = {&linear_iters, &linear_tol, NULL};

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

static bl_status implicit_gradient(const linearised *at, bl_status (*solve_by)(adjoint_system *),
                                   double *gradient)
{
    const model *problem = at->lower->model;
    struct {
        double *slope, *v, *work;
    } own;
    TAKE_VECTORS(&at->lower->space, own);
    double tolerance = own_option(problem->options, &linear_tol).number;
    if (isnan(tolerance))
        tolerance = problem->graph->real == BL_F64 ? 1e-10 : 1e-4;
    adjoint_system system = {at,
                             problem->y.size,
                             own.slope,
                             own.v,
                             own.work,
                             {.iterations = own_option(problem->options, &linear_iters).whole,
                              .residual = fmax(tolerance, 1e-30)}};
    TRY(upper_slope(at->lower, at->y, NULL, system.slope));
    TRY(solve_by(&system));
    if (system.solve.outcome == SOLVE_NOT_DEFINITE)
        return fail(problem->failure, BL_LINEAR_SOLVE_FAILED,
                    "the linear solve broke down. The Hessian of f is not positive definite at "
                    "y_K, as when the lower level has many solutions%s",

                    solve_by == solve_by_series ? ", or lower-step is too large" : "");
    if (system.solve.outcome == SOLVE_UNFINISHED && tolerance > 0)
        return fail(problem->failure, BL_LINEAR_SOLVE_FAILED,
                    "the linear solve left a relative residual of %.3g after %" PRId64
                    " iterations. The lower level may have many solutions; if not, raise "
                    "linear-iters or linear-tol",
                    system.solve.residual, system.solve.iterations);
    return through_x(at, system.v, gradient);
}

static bl_status cg_gradient(const linearised *at, double *gradient)
{
    return implicit_gradient(at, solve_by_cg, gradient);
}

static bl_status neumann_gradient(const linearised *at, double *gradient)
{
    return implicit_gradient(at, solve_by_series, gradient);
}

const method method_cg = {
    .step = lower_update, .replayed = replay_none, .implicit = cg_gradient, .options = own_options};
const method method_neumann = {.step = lower_update,
                               .replayed = replay_none,
                               .implicit = neumann_gradient,
                               .options = own_options};
