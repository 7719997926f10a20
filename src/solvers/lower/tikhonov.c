/* Tikhonov regularisation: the minimiser of f + g + w R tends to the solution with the least R,
 * with an error of the order of w. Richardson's extrapolation from two weights takes that error
 * away. */
#include "solvers/lower/solve.h"

#include "core/vectors.h"

#include <bilevel/ops.h>

static const double least_weight = 300; /* roundings of f, so that R shows with two digits */
static const double band = 10;          /* around the bias that is aimed at, within which w stays */

/* How hard an objective pulls on y, over a move of y's size. */
static bl_status curvature_scale(lower_level *lower, bl_value objective, const double *y,
                                 double *pull)
{
    const int64_t size = lower->space.size;
    TAKE_VECTORS(&lower->space, own, *gradient);
    const linearised at = {lower, objective, y, 0};
    const linear_operator matrix = operator_at(&at, hessian);
    TRY(guess_spectral_radius(&matrix, &(uint64_t){0}, pull));
    if (*pull > 0)
        return BL_OK;
    TRY(value_and_gradient(lower, objective, y, NULL, own.gradient));
    *pull = vector_largest(size, own.gradient) / fmax(vector_largest(size, y), 1);
    *pull = *pull > 0 ? *pull : 1;
    return BL_OK;
}

/* Leaves in `found` twice the results for the weight, less those for twice the weight. */
static bl_status extrapolate(lower_solver *solver, bl_value preference, double weight,
                             lower_iterate *solution, double *weighted_y, sensitivity *found,
                             lower_ending *ending)
{
    lower_level *lower = solver->lower;
    model *of = lower->model;
    TAKE_VECTORS(&lower->space, heavier, *y);
    TAKE_VECTORS(&lower->x_space, heavier_x, *gradient);
    const bl_value objective = bl_add(
        of->graph, of->curved, bl_mul(of->graph, lower->tikhonov_weight.values.at[0], preference));
    double heavier_upper = 0;
    for (int times = 2; times > 0; times--) {
        vector_copy(of->y.size, heavier.y, solution->y);
        vector_copy(of->x.size, heavier_x.gradient, found->gradient);
        heavier_upper = found->upper;
        variables_store(&lower->tikhonov_weight, &(double){times * weight});
        TRY(augmented_lagrangian(solver, newton, objective, solution, ending));
        if (*ending != LOWER_SOLVED)
            return BL_OK;
        TRY(differentiate(solver, objective, solution, solution->y, found));
    }
    vector_copy(of->y.size, weighted_y, solution->y);
    for (int64_t i = 0; i < of->y.size; i++)
        solution->y[i] += solution->y[i] - heavier.y[i];
    for (int64_t i = 0; i < of->x.size; i++)
        found->gradient[i] += found->gradient[i] - heavier_x.gradient[i];
    found->upper += found->upper - heavier_upper;
    return BL_OK;
}

bl_status tikhonov_path(lower_solver *solver, bl_value preference, double *weight,
                        lower_iterate *solution, sensitivity *found, lower_ending *ending)
{
    lower_level *lower = solver->lower;
    const int64_t size = lower->space.size;
    const double slight = cbrt(lower->epsilon); /* a bias whose square is negligible */
    TAKE_VECTORS(&lower->space, own, *weighted_y, *gradient);
    double lower_pull;
    double preference_pull;
    double upper_pull;
    TRY(curvature_scale(
        lower, lower->model->lower_set.size > 0 ? lower->model->bare_lower : lower->model->curved,
        solution->y, &lower_pull));
    TRY(curvature_scale(lower, preference, solution->y, &preference_pull));
    TRY(curvature_scale(lower, lower->F, solution->y, &upper_pull));
    const double even = lower_pull / preference_pull;
    const double least =
        least_weight * lower->epsilon * even; /* below it, rounding in f outweighs R */
    *weight = *weight > least ? fmin(*weight, band * slight * even)
              : *weight > 0   ? least
                              : slight * even / band;
    for (bool is_last = false; !is_last;) {
        TRY(extrapolate(solver, preference, *weight, solution, own.weighted_y, found, ending));
        if (*ending == LOWER_SOLVED)
            TRY(solve_lower(solver, solution, ending));
        if (*ending != LOWER_SOLVED)
            return BL_OK;
        const double extrapolated = found->upper;
        TRY(value_and_gradient(lower, lower->F, solution->y, &found->upper, own.gradient));
        found->shortfall = extrapolated - found->upper;
        const double reach = vector_norm(size, own.gradient) / upper_pull;
        const double bias = vector_distance(size, solution->y, own.weighted_y) /
                            (vector_norm(size, solution->y) + reach);
        is_last = !(bias > band * slight) || *weight <= least;
        if (!is_last)
            *weight = fmax(least, *weight * fmax(slight / bias, 1e-3));
    }
    return BL_OK;
}
