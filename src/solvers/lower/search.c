/* A multistart that keeps the best of each block. It is a heuristic: no bound says that the best
 * found is the best. */
#include "solvers/lower/search.h"

#include "core/random.h"
#include "core/vectors.h"
#include "solvers/outer/random_start.h"

enum {
    FEWEST_STARTS = 2,
    PATIENCE = 40,      /* starts in a row that gain nothing, for blocks of one element */
    START_BUDGET = 2000 /* gradients and products, and as many again for each hundred elements */
};

static const double search_work = 5 * CHEAP_WORK;
static const double least_gain = 1e-9;   /* of f: less is the tolerance */
static const double clear_saddle = 1e-4; /* of the steepest curvature, for the most negative */
static const double off_saddle = 1e-3;   /* of y */

static int64_t start_budget(const lower_level *lower)
{
    return START_BUDGET * (1 + lower->space.size / 100);
}

static bool can_search(const lower_level *lower)
{
    return affords(lower->model, search_work, 2.0 * FEWEST_STARTS * (double)start_budget(lower));
}

bl_status respond_from(lower_solver *solver, double *y, lower_ending *ending)
{
    lower_level *lower = solver->lower;
    TAKE_ITERATE(&lower->space, at);
    vector_copy(lower->space.size, at.y, y);
    variables_clear(&lower->model->lower_set.multipliers);
    TRY(lower_solver_begin(solver, final_tolerance(lower), start_budget(lower)));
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

/* Redraws about this share of the elements: in a large block, most are likely right as they are. */
static void draw_rival(const lower_solver *solver, const double *y, double share, uint64_t *random,
                       double *rival)
{
    const int64_t size = solver->lower->space.size;
    const int64_t sure = (int64_t)(random_bits(random) % (uint64_t)size);
    vector_copy(size, rival, y);
    draw_in_box(size, solver->bounds.low, solver->bounds.high, share < 1 ? 0.5 : 1, random, rival);
    for (int64_t i = 0; i < size; i++)
        rival[i] = i == sure || fabs(random_signed(random)) < share ? rival[i] : y[i];
}

bl_status search_responses(lower_solver *solver, bool is_global, double *y, bool *has_gained)
{
    lower_level *lower = solver->lower;
    model *of = lower->model;
    const int64_t size = lower->space.size;
    const double began = of->work;
    const double end = began + search_work;
    bool is_rugged = false;
    uint64_t random = mix_bits((uint64_t)of->options->seed);
    TAKE_VECTORS(&lower->space, own, *rival);
    *has_gained = false;
    /* Under constraints, the Hessian alone does not tell a saddle, and a solve is dear. */
    if (of->lower_set.size == 0 || can_search(lower))
        TRY(leave_saddle(solver, y, own.rival, has_gained));
    TRY(y_bounds_read(&solver->bounds, lower));
    const split *blocks;
    TRY(blocks_of(of, BL_LOWER_LEVEL, &blocks));
    const double block_size = (double)size / blocks->count;
    if (!is_global || !can_search(lower))
        return BL_OK;
    for (int start = 0, fruitless = 0;
         fruitless < PATIENCE * (1 + block_size) / 2 && of->work < end; start++) {
        /* Most that are dear and always come back are convex, in a form that the rules do not know.
         */
        if (start >= FEWEST_STARTS && !is_rugged && of->work > began + CHEAP_WORK / 20)
            break;
        bool more;
        draw_rival(solver, y, start % 2 ? 1 / block_size : 1, &random, own.rival);
        TRY(challenge(solver, y, own.rival, &more));
        fruitless = more ? 0 : fruitless + 1;
        *has_gained |= more;
        is_rugged |= vector_distance(size, y, own.rival) > off_saddle * vector_norm(size, y);
    }
    return BL_OK;
}
