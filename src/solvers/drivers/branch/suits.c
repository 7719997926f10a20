/* Which problems the branch-and-bound driver takes. */
#include "core/vectors.h"
#include "solvers/drivers/branch/branch.h"

enum {
    MOST_SIZE = 200000, /* of x, y and the constraints together */
    /* A quadratic follower's y is continuous, unlike its multipliers, so descent does well where a
     * tree is hopeless. */
    MOST_QUADRATIC_SIZE = 2000,
    MOST_QUADRATIC_BLOCK = 100
};

static bl_status is_follower_convex(job *work, bool *is_convex)
{
    TAKE_VECTORS(&work->lower.space, own, *zeros);
    TRY(model_close(&work->model));
    return is_convex_at_x(&work->lower, own.zeros, is_convex);
}

static const char *why_others_suit(job *work, const lpcc_form *form)
{
    model *of = &work->model;
    const int64_t size = of->y.size + of->lower_set.size;
    const split *blocks;
    const bool is_linear = of->known.follower.degree <= AFFINE;
    if (!is_linear && (size > MOST_QUADRATIC_SIZE || blocks_of(of, BL_UPPER_LEVEL, &blocks) < 0 ||
                       size > (int64_t)MOST_QUADRATIC_BLOCK * blocks->count))
        return "descent is quicker";
    if (form->is_upper_quadratic || form->is_upper_convex)
        return NULL;
    return !is_linear || !why_not_dense(of) ? "F has no bounds" : NULL;
}

const char *why_not_branch(job *work)
{
    model *of = &work->model;
    lpcc_form form;
    bool is_convex;
    if (!work->method->rules->searches || !work->solves_lower)
        return "a method or K is given";
    if (!of->has_wholes && (!has_kinks(of) || work->asked.options.starts > 0))
        return "there is nothing to branch on, or starts are asked for";
    if (of->graph->processes.count > 1)
        return "there are several processes";
    if (of->graph->problem.upper_size + of->y.size + of->lower_set.size + of->upper_set.size >
        MOST_SIZE)
        return "it has over 200,000 variables and constraints";
    if (find_lpcc_form(of, &form) < 0 || form.why_not)
        return form.why_not ? form.why_not : "it could not be read";
    if (!of->has_wholes && !of->has_prices && why_others_suit(work, &form))
        return why_others_suit(work, &form);
    return is_follower_convex(work, &is_convex) == BL_OK && is_convex
               ? NULL
               : "the lower level is not convex";
}
