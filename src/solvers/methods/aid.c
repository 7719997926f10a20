/* Approximate implicit differentiation (Grazzi et al., 2020), by CG or the Neumann series. Both
 * take y_K for a solution of the lower level, and store no tape. */
#include "solvers/lower/lower.h"
#include "solvers/methods/method.h"

#include <inttypes.h>
#include <math.h>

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

static bl_status implicit_gradient(const linearised *at, linear_solver *solver, double *gradient)
{
    const model *problem = at->lower->model;
    double tolerance = own_option(problem->options, &linear_tol).number;
    if (isnan(tolerance))
        tolerance = problem->graph->real == BL_F64 ? 1e-10 : 1e-4;
    linear_solve solve = {.iterations = own_option(problem->options, &linear_iters).whole,
                          .residual = fmax(tolerance, 1e-30)};
    TRY(through_fixed_point(at, solver, &solve, gradient));
    if (solve.outcome == SOLVE_NOT_DEFINITE)
        return fail(problem->failure, BL_LINEAR_SOLVE_FAILED,
                    "the linear solve broke down. The Hessian of f is not positive definite at "
                    "y_K, as when the lower level has many solutions%s",

                    solver == neumann_series ? ", or lower-step is too large" : "");
    if (solve.outcome == SOLVE_UNFINISHED && tolerance > 0)
        return fail(problem->failure, BL_LINEAR_SOLVE_FAILED,
                    "the linear solve left a relative residual of %.3g after %" PRId64
                    " iterations. The lower level may have many solutions; if not, raise "
                    "linear-iters or linear-tol",
                    solve.residual, solve.iterations);
    return BL_OK;
}

static bl_status cg_gradient(const linearised *at, double *gradient)
{
    return implicit_gradient(at, conjugate_gradients, gradient);
}

static bl_status neumann_gradient(const linearised *at, double *gradient)
{
    return implicit_gradient(at, neumann_series, gradient);
}

const method method_cg = {
    .step = lower_update, .replayed = replay_none, .implicit = cg_gradient, .options = own_options};
const method method_neumann = {.step = lower_update,
                               .replayed = replay_none,
                               .implicit = neumann_gradient,
                               .options = own_options};
