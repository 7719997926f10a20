/* An element that has run far out, as the logarithm of a penalty does, has a slope too faint for
 * any step to follow. Its sign still tells whether the function falls on the way back. */
#include "core/vectors.h"
#include "solvers/outer/gradient_sampling.h"

enum {
    MOST_HALVINGS = 10
};

static const double first_share = 0.02; /* of the way back, which shows an ordinary minimum */
static const double faint = 1e-3;       /* of an element's steepest slope */

bl_status leave_plateau(const objective *function, vector_space *space, const double *start,
                        const double *steepest, double slack, bool *is_lower)
{
    TAKE_VECTORS(space, own, *x, *reached, *way);
    const double value = *function->value;
    vector_copy(space->size, own.x, function->x);
    vector_copy(space->size, own.reached, function->x);
    for (int64_t i = 0; i < space->size; i++) {
        const double way = (fabs(start[i] - own.x[i]) > 1 ? start[i] : 0) - own.x[i];
        own.way[i] = way * function->gradient[i] <= 0 && fabs(way) > 1 ? way : 0;
    }
    *is_lower = false;
    for (int round = 0; round < MOST_HALVINGS && vector_largest(space->size, own.way) > 0;
         round++) {
        const double share = round == 0 ? first_share : 0.5;
        move_to(function, own.reached, share, own.way);
        const bl_status status = function->evaluate(function->context);
        *is_lower = status == BL_OK && *function->value < value - slack;
        if (status < 0 || *is_lower) {
            TRY(rules_out_x(status) ? BL_OK : status);
            break;
        }
        for (int64_t i = 0; i < space->size; i++) {
            const double slope = function->gradient[i];
            const bool goes_on =
                own.way[i] * slope <= 0 && (round > 0 || fabs(slope) <= faint * steepest[i]);
            own.reached[i] = goes_on ? function->x[i] : own.x[i];
            own.way[i] *= goes_on ? 1 - share : 0;
        }
    }
    if (!*is_lower)
        vector_copy(space->size, function->x, own.x);
    return BL_OK;
}
