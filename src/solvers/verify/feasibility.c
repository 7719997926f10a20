/* A constraint holds if a change of x and y in their last digits would make it. That is its
 * backward error, which no scaling of the constraint changes. */
#include "core/random.h"
#include "core/vectors.h"
#include "solvers/verify/verify.h"

enum {
    SAMPLES = 6
};

static const double least_size = 0.01; /* of the start's, for elements that are all near 0 */

static void nudge(int64_t size, const double *from, double share, double reach, uint64_t *random,
                  double *to)
{
    const double floor = fmin(fmax(vector_largest(size, from), least_size * reach), 1);
    for (int64_t i = 0; i < size; i++)
        to[i] = from[i] + copysign(share * fmax(fabs(from[i]), floor), random_signed(random));
}

/* How much each slack changes under such nudges. Leaves the slack itself in the set. */
static bl_status measure_allowance(lower_level *lower, constraint_set *set, const double *y,
                                   double *allowance)
{
    model *of = lower->model;
    const double share = is_double(lower) ? 1e-6 : 1e-3;
    uint64_t random = 0;
    double *slack;
    TAKE_BLOCK(&lower->space, slack, of->upper_set.size + of->lower_set.size);
    TAKE_VECTORS(&lower->x_space, of_x, *kept, *nudged);
    TAKE_VECTORS(&lower->space, own, *nudged);
    TRY(measure_slack(lower, set, y));
    vector_copy(set->size, slack, set->slack);
    vector_copy(of->x.size, of_x.kept, of->x.numbers);
    vector_fill(set->size, allowance, 0);
    for (int sample = 0; sample < SAMPLES; sample++) {
        nudge(of->x.size, of_x.kept, share, set->reach, &random, of_x.nudged);
        nudge(of->y.size, y, share, set->reach, &random, own.nudged);
        variables_store(&of->x, of_x.nudged);
        TRY(measure_slack(lower, set, own.nudged));
        for (int64_t i = 0; i < set->size; i++)
            allowance[i] = fmax(allowance[i], fabs(set->slack[i] - slack[i]));
    }
    variables_store(&of->x, of_x.kept);
    return measure_slack(lower, set, y);
}

static double miss_of(const constraint_set *set, int64_t element)
{
    return set->is_equality[element] ? fabs(set->slack[element]) : -set->slack[element];
}

bl_status verify_constraints(lower_level *lower, constraint_set *set, const double *y,
                             verdict *found)
{
    double *allowance;
    if (set->size == 0 || found->finding != PASSES)
        return BL_OK;
    TAKE_BLOCK(&lower->space, allowance,
               lower->model->upper_set.size + lower->model->lower_set.size);
    TRY(measure_allowance(lower, set, y, allowance));
    for (int64_t i = 0; i < set->size && found->finding == PASSES; i++)
        if (!(miss_of(set, i) <= allowance[i])) {
            found->finding = MISSES_CONSTRAINT;
            fail(&found->why, BL_INFEASIBLE, "the best point found misses %s by %.3g",
                 describe_constraint(set, i).text, miss_of(set, i));
        }
    return BL_OK;
}
