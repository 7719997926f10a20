/* A line search for the weak Wolfe conditions, by growing and then narrowing a bracket. */
#include "solvers/outer/search.h"

#include "core/vectors.h"

enum {
    MAX_TRIALS = 50
};

static bl_status try_at(const objective *function, const double *from, double distance,
                        const double *direction)
{
    move_to(function, from, distance, direction);
    return function->evaluate(function->context);
}

static double slope_over_move(const objective *function, const search_start *from,
                              const double *gradient)
{
    double slope = 0;
    for (int64_t i = 0; i < function->set->size; i++)
        slope += gradient[i] * (function->x[i] - from->x[i]);
    return slope;
}

/* Near a minimum, rounding hides the fall in F. A slope that has flattened still shows it. */
static bool has_fallen(const objective *function, const search_start *from, double before,
                       double after)
{
    double noise = 16 * function->epsilon * fabs(from->value);
    double change = *function->value - from->value;
    if (!(before < 0))
        return false;
    if (fabs(change) <= noise)
        return fabs(after) <= 0.5 * -before;
    return change <= 1e-4 * before;
}

bl_status line_search(const objective *function, const search_start *from, const double *direction,
                      double distance)
{
    double good = 0;
    double good_slope = 0;
    bool bracketed = false;
    for (int trial = 0; trial < MAX_TRIALS; trial++) {
        bl_status status = try_at(function, from->x, distance, direction);
        if (status < 0 && status != BL_DIVERGED && status != BL_LINEAR_SOLVE_FAILED)
            return status;
        double before = slope_over_move(function, from, from->gradient);
        double after = slope_over_move(function, from, function->gradient);
        if (status == BL_OK && has_fallen(function, from, before, after)) {
            bool held_by_bounds = before == good_slope;
            if (bracketed || held_by_bounds || after >= 0.9 * before || trial == MAX_TRIALS - 1)
                return BL_OK;
            good = distance;
            good_slope = before;
            distance *= 4;
            continue;
        }
        if (good > 0)
            return try_at(function, from->x, good, direction);
        double move = vector_distance(function->set->size, function->x, from->x);
        if (move <= function->epsilon * vector_norm(function->set->size, from->x))
            break;
        /* To the minimum of the parabola through what is known, within reason. */
        double fraction =
            status == BL_OK ? -0.5 * before / (*function->value - from->value - before) : 0;
        distance *= fmin(fmax(fraction, 0.1), 0.5);
        bracketed = true;
    }
    return BL_STALLED;
}
