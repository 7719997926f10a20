/* Where the elements of x have very different units, the gradient points only along the smallest.
 * The steepest slope that each has had tells its unit, since all change F by about as much. */
#include "core/vectors.h"
#include "solvers/outer/optimizer.h"

static const double least_spread = 100; /* of the units, below which L-BFGS learns them by itself */

bl_status try_units(const objective *function, vector_space *space, const double *steepest,
                    double extent, double least_gain, double *units)
{
    TAKE_VECTORS(space, own, *x, *gradient, *direction, *units);
    const search_start from = {own.x, own.gradient, *function->value, true};
    double promise = 0;
    double least = INFINITY;
    double most = 0;
    vector_copy(space->size, own.x, function->x);
    vector_copy(space->size, own.gradient, function->gradient);
    for (int64_t i = 0; i < space->size; i++) {
        const double slope = own.gradient[i];
        const bool is_free =
            slope > 0 ? own.x[i] > function->set->low[i] : own.x[i] < function->set->high[i];
        own.units[i] = steepest[i] > 0 ? extent / steepest[i] : NAN;
        own.direction[i] = is_free && steepest[i] > 0 ? -slope / steepest[i] * own.units[i] : 0;
        promise -= slope * own.direction[i];
        least = fmin(least, own.units[i] / (units[i] > 0 ? units[i] : 1));
        most = fmax(most, own.units[i] / (units[i] > 0 ? units[i] : 1));
    }
    if (!(promise > least_gain && most > least_spread * least) || function->set->part_count > 0)
        return BL_STALLED;
    objective searched = *function;
    searched.negligible = least_gain;
    bl_status status = line_search(&searched, &from, own.direction, 1);
    status = status == BL_OK && !(*function->value < from.value - least_gain) ? BL_STALLED : status;
    for (int64_t i = 0; status == BL_OK && i < space->size; i++)
        units[i] = isnan(own.units[i]) ? least : own.units[i];
    if (status != BL_STALLED)
        return status;
    vector_copy(space->size, function->x, own.x);
    TRY(function->evaluate(function->context));
    return BL_STALLED;
}
