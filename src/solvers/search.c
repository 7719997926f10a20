/* A line search for the weak Wolfe conditions, by growing and then narrowing a bracket. */
#include "solvers/search.h"

#include "core/reals.h"
#include "core/vectors.h"

enum {
    MAX_TRIALS = 50
};

static double slope_over_move(const bl_solver *solver, const search_start *from,
                              const double *gradient)
{
    double slope = 0;
    for (int64_t i = 0; i < solver->size; i++)
        slope += gradient[i] * (solver->x[i] - from->x[i]);
    return slope;
}

/* Near a minimum, rounding hides the fall in F. A slope that has flattened still shows it. */
static bool has_fallen(const bl_solver *solver, const search_start *from, double before,
                       double after)
{
    double noise = 16 * dtype_epsilon(solver->source->real) * fabs(from->value);
    double change = solver->upper - from->value;
    if (!(before < 0))
        return false;
    if (fabs(change) <= noise)
        return fabs(after) <= 0.5 * -before;
    return change <= 1e-4 * before;
}

bl_status line_search(bl_solver *solver, const search_start *from, const double *direction,
                      double distance)
{
    double good = 0;
    double good_slope = 0;
    bool bracketed = false;
    for (int trial = 0; trial < MAX_TRIALS; trial++) {
        bl_status status = solver_try(solver, from->x, distance, direction);
        if (status < 0 && status != BL_DIVERGED && status != BL_LINEAR_SOLVE_FAILED)
            return status;
        double before = slope_over_move(solver, from, from->gradient);
        double after = slope_over_move(solver, from, solver->gradient);
        if (status == BL_OK && has_fallen(solver, from, before, after)) {
            bool held_by_bounds = before == good_slope;
            if (bracketed || held_by_bounds || after >= 0.9 * before || trial == MAX_TRIALS - 1)
                return BL_OK;
            good = distance;
            good_slope = before;
            distance *= 4;
            continue;
        }
        if (good > 0)
            return solver_try(solver, from->x, good, direction);
        double move = vector_distance(solver->size, solver->x, from->x);
        if (move <= dtype_epsilon(solver->source->real) * vector_norm(solver->size, from->x))
            break;
        /* To the minimum of the parabola through what is known, within reason. */
        double fraction =
            status == BL_OK ? -0.5 * before / (solver->upper - from->value - before) : 0;
        distance *= fmin(fmax(fraction, 0.1), 0.5);
        bracketed = true;
    }
    return BL_STALLED;
}
