/* A constraint holds if a change of x and y in their last digits would make it. That is its
 * backward error, which no scaling of the constraint changes. */
#include "core/random.h"
#include "core/vectors.h"
#include "solvers/verify/verify.h"

enum {
    SAMPLES = 6
};

static const double least_size = 0.01; /* of the start's, for elements that are all near 0 */

static void nudge(int64_t size, const double *from, double share, double least, uint64_t *random,
                  double *to)
{
    const double floor = fmin(fmax(vector_largest(size, from), least), 1);
    for (int64_t i = 0; i < size; i++)
        to[i] = from[i] + share * fmax(fabs(from[i]), floor) * random_signed(random);
}

/* How much each slack changes under such nudges. Elements count as no smaller than `least`. */
static bl_status measure_allowance(lower_level *lower, constraint_set *set, const double *y,
                                   double least, double *allowance)
{
    model *of = lower->model;
    const double share = is_double(lower) ? 1e-6 : 1e-3;
    uint64_t random = 0;
    double *slack;
    double *prices;
    TAKE_BLOCK(&lower->space, slack, of->upper_set.size + of->lower_set.size);
    TAKE_BLOCK(&lower->space, prices, 2 * of->prices.size);
    vector_copy(of->prices.size, prices, of->prices.numbers);
    TAKE_VECTORS(&lower->x_space, of_x, *kept, *nudged);
    TAKE_VECTORS(&lower->space, own, *nudged);
    TRY(measure_slack(lower, set, y));
    vector_copy(set->size, slack, set->slack);
    vector_copy(of->x.size, of_x.kept, of->x.numbers);
    vector_fill(set->size, allowance, 0);
    for (int sample = 0; sample < SAMPLES; sample++) {
        nudge(of->x.size, of_x.kept, share, least, &random, of_x.nudged);
        nudge(of->y.size, y, share, least, &random, own.nudged);
        variables_store(&of->x, of_x.nudged);
        if (of->has_prices) {
            nudge(of->prices.size, prices, share, least, &random, prices + of->prices.size);
            variables_store(&of->prices, prices + of->prices.size);
        }
        TRY(measure_slack(lower, set, own.nudged));
        for (int64_t i = 0; i < set->size; i++)
            allowance[i] = fmax(allowance[i], fabs(set->slack[i] - slack[i]));
    }
    variables_store(&of->x, of_x.kept);
    variables_store(&of->prices, prices);
    return measure_slack(lower, set, y);
}

static double miss_of(const constraint_set *set, int64_t element)
{
    return set->is_equality[element] ? fabs(set->slack[element]) : -set->slack[element];
}

/* A constraint such as y >= 2e-9 has a size of its own, which shows at the origin. */
static bl_status measure_origin(lower_level *lower, constraint_set *set, double *slack)
{
    model *of = lower->model;
    TAKE_VECTORS(&of->space, own, *zeros, *kept);
    vector_fill(of->space.size, own.zeros, 0);
    vector_copy(of->x.size, own.kept, of->x.numbers);
    variables_store(&of->x, own.zeros);
    const bl_status status = measure_slack(lower, set, own.zeros);
    vector_copy(set->size, slack, set->slack);
    variables_store(&of->x, own.kept);
    return status;
}

static double allowance_of(double tight, double loose, double origin)
{
    const bool has_size = fabs(origin) > 1e-7 * loose;
    return has_size ? fmax(tight, fmin(loose, 1e-5 * fabs(origin))) : loose;
}

bl_status verify_constraints(lower_level *lower, constraint_set *set, const double *y,
                             verdict *found)
{
    struct {
        double *tight, *loose, *origin;
    } own;
    if (set->size == 0 || found->finding != PASSES)
        return BL_OK;
    TAKE_OWNED(&lower->space, &own, 3, lower->model->upper_set.size + lower->model->lower_set.size);
    TRY(measure_origin(lower, set, own.origin));
    TRY(measure_allowance(lower, set, y, least_size * (lower->model->anchor ? 1 : set->reach),
                          own.loose));
    TRY(measure_allowance(lower, set, y, 0, own.tight));
    for (int64_t i = 0; i < set->size && found->finding == PASSES; i++)
        if (!(miss_of(set, i) <= allowance_of(own.tight[i], own.loose[i], own.origin[i]))) {
            found->finding = MISSES_CONSTRAINT;
            fail(&found->why, BL_INFEASIBLE, "the best point found misses %s by %.3g",
                 describe_constraint(set, i).text, miss_of(set, i));
        }
    return BL_OK;
}
