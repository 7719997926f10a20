/* A line search for the weak Wolfe conditions, which suit kinks (Lewis and Overton, 2013). Where
 * rounding hides Armijo's decrease, it takes the approximate conditions of Hager and Zhang (2005).
 */
#include "solvers/outer/optimizer.h"

#include "core/vectors.h"

enum {
    MAX_TRIALS = 50
};

static const double armijo = 1e-4, wolfe = 0.9; /* the textbook's */
static const double narrowest = 1e-3;           /* bracket, relative, that is still worth a trial */
static const double growth = 4;                 /* of a step that is too short */
static const double roundings = 16;             /* in a value of F */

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

static double noise_of(const objective *function, const search_start *from)
{
    return roundings * function->epsilon * fabs(from->value) + function->noise;
}

/* Near a minimum, rounding hides the fall in F. A slope that has flattened still shows it. */
static bool meets_armijo(const objective *function, const search_start *from, double before,
                         double after)
{
    double change = *function->value - from->value;
    if (!(before < 0))
        return false;
    if (fabs(change) <= noise_of(function, from))
        return fabs(after) <= 0.5 * -before;
    return change <= armijo * before;
}

/* Whether the move is too short for F to show a fall that the slope still promises. */
static bool is_lost_in_rounding(const objective *function, const search_start *from, double before,
                                double after)
{
    return fabs(*function->value - from->value) <= noise_of(function, from) &&
           after <= 0.5 * before;
}

bl_status line_search(const objective *function, const search_start *from, const double *direction,
                      double distance)
{
    const int64_t size = function->set->size;
    double good = 0;
    double good_slope = 0;
    double bad = INFINITY;
    for (int trial = 0; trial < MAX_TRIALS; trial++) {
        const bl_status status = try_at(function, from->x, distance, direction);
        if (status < 0 && !rules_out_x(status))
            return status;
        const double before = slope_over_move(function, from, from->gradient);
        const double after = slope_over_move(function, from, function->gradient);
        if (status == BL_OK && meets_armijo(function, from, before, after)) {
            const bool is_held = before == good_slope;
            const bool is_bracketed =
                isfinite(bad) && (!from->is_strict || bad - distance < narrowest * bad);
            if (is_bracketed || is_held || after >= wolfe * before || trial == MAX_TRIALS - 1)
                return BL_OK;
            good = distance;
            good_slope = before;
            distance = isfinite(bad) ? (good + bad) / 2 : growth * distance;
            continue;
        }
        if (status == BL_OK && good == 0 && !isfinite(bad) &&
            is_lost_in_rounding(function, from, before, after)) {
            distance *= 100;
            continue;
        }
        bad = distance;
        if (good > 0 && (!from->is_strict || bad - good < narrowest * bad))
            break;
        if (good == 0 && (fabs(before) < function->negligible ||
                          vector_distance(size, function->x, from->x) <=
                              function->epsilon * vector_norm(size, from->x)))
            break;
        /* To the minimum of the parabola through what is known, within reason. */
        const double fraction =
            status == BL_OK ? -0.5 * before / (*function->value - from->value - before) : 0;
        distance = good > 0 ? (good + bad) / 2 : distance * fmin(fmax(fraction, 0.1), 0.5);
    }
    return good > 0 ? try_at(function, from->x, good, direction) : BL_STALLED;
}
