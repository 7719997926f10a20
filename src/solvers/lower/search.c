/* A multistart that keeps the best of each block. It is a heuristic: no bound says that the best
 * found is the best. */
#include "solvers/lower/search.h"

#include "core/random.h"
#include "core/vectors.h"
#include "solvers/outer/random_start.h"

enum {
    PATIENCE = 40,      /* starts in a row that gain nothing */
    START_BUDGET = 2000 /* gradients and products, and as many again for each hundred elements */
};

static const double search_work = 5 * CHEAP_WORK;
static const double least_gain = 1e-9;   /* of f: less is the tolerance */
static const double clear_saddle = 1e-4; /* of the steepest curvature, for the most negative */
static const double off_saddle = 1e-3;   /* of y */

bl_status respond_from(lower_solver *solver, double *y, lower_ending *ending)
{
    lower_level *lower = solver->lower;
    TAKE_ITERATE(&lower->space, at);
    vector_copy(lower->space.size, at.y, y);
    variables_clear(&lower->model->lower_set.multipliers);
    TRY(lower_solver_begin(solver, final_tolerance(lower),
                           START_BUDGET * (1 + lower->space.size / 100)));
    TRY(solve_lower(solver, &at, ending));
    vector_copy(lower->space.size, y, at.y);
    return BL_OK;
}

/* An unfinished solve may still be the better in some blocks, but need not meet constraints. */
static bool is_usable(const lower_level *lower, lower_ending ending)
{
    return ending == LOWER_SOLVED || (lower->model->lower_set.size == 0 &&
                                      (ending == LOWER_STUCK || ending == LOWER_UNFINISHED));
}

static bl_status challenge(lower_solver *solver, double *y, double *rival, bool *has_gained)
{
    lower_level *lower = solver->lower;
    model *of = lower->model;
    lower_ending ending;
    double value;
    *has_gained = false;
    TAKE_VECTORS(&lower->space, own, *start);
    vector_copy(lower->space.size, own.start, rival);
    TRY(respond_from(solver, rival, &ending));
    if (ending == LOWER_UNBOUNDED)
        return fail_unbounded(of, BL_LOWER_LEVEL, "", &of->y, rival);
    if (!is_usable(lower, ending))
        return BL_OK;
    TRY(value_and_gradient(lower, of->bare_total, y, &value, NULL));
    const double extent = pow(
        move_size(&solver->systems, y) + LEAST_SIZE * move_size(&solver->systems, own.start), 2);
    const double margin = fmax(least_gain, rounding_of(lower) / 100) * extent +
                          rounding_of(lower) / 100 * fabs(value);
    return take_better_blocks(of, BL_LOWER_LEVEL, margin, y, rival, has_gained);
}

bl_status race_responses(lower_solver *solver, double *y, double *rival)
{
    lower_ending ending;
    TRY(respond_from(solver, y, &ending));
    if (is_usable(solver->lower, ending))
        return challenge(solver, y, rival, &(bool){false});
    vector_copy(solver->lower->space.size, y, rival);
    return BL_OK;
}

static bl_status leave_saddle(lower_solver *solver, double *y, double *rival, bool *has_gained)
{
    lower_level *lower = solver->lower;
    const linearised at = {lower, lower->model->curved, y, 0};
    const linear_operator matrix = operator_at(&at, hessian);
    uint64_t random = 0;
    spectrum ends;
    TRY(lanczos(&matrix, &random, &ends));
    if (ends.lowest > -clear_saddle * ends.highest)
        return BL_OK;
    const double size = vector_largest(lower->space.size, y);
    for (int64_t i = 0; i < lower->space.size; i++)
        rival[i] = y[i] + off_saddle * (size > 0 ? size : 1) * random_signed(&random);
    return challenge(solver, y, rival, has_gained);
}

bl_status search_responses(lower_solver *solver, bool is_global, double *y, bool *has_gained)
{
    lower_level *lower = solver->lower;
    model *of = lower->model;
    const int64_t size = lower->space.size;
    const double end = of->work + search_work;
    uint64_t random = mix_bits((uint64_t)of->options->seed);
    TAKE_VECTORS(&lower->space, own, *rival);
    *has_gained = false;
    TRY(leave_saddle(solver, y, own.rival, has_gained));
    TRY(y_bounds_read(&solver->bounds, lower));
    if (!is_global || !affords(of, search_work, START_BUDGET))
        return BL_OK;
    for (int start = 0, fruitless = 0; fruitless < PATIENCE && of->work < end; start++) {
        bool more;
        vector_copy(size, own.rival, y);
        /* Within a large block, the other elements are likely right as they are. */
        const int64_t count = start % 3 == 2 ? 1 : size;
        const int64_t first = (int64_t)(random_bits(&random) % (uint64_t)(size - count + 1));
        draw_in_box(count, solver->bounds.low + first, solver->bounds.high + first, 1, &random,
                    own.rival + first);
        TRY(challenge(solver, y, own.rival, &more));
        fruitless = more ? 0 : fruitless + 1;
        *has_gained |= more;
    }
    return BL_OK;
}
