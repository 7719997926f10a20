/* Saving and restoring a solver's state. */
#include "core/reals.h"
#include "core/vectors.h"
#include "solvers/solver.h"

#include <float.h>
#include <inttypes.h>

/* Progress is these numbers, then the optimiser's memory, then the x that automatic steps were
 * chosen at, then the y of a warm start. Users store it, so a change needs a new version. */
enum {
    PROGRESS_VERSION = 1
};
enum {
    VERSION,
    ITERATIONS,
    IS_CHOSEN,
    HALVINGS,
    LEAST_LOWER,
    LOWER_LOWEST,
    LOWER_HIGHEST,
    UPPER_LOWEST,
    UPPER_HIGHEST,
    SETTINGS,
    HEAD_SIZE = SETTINGS + SETTING_COUNT
};

typedef struct progress_layout {
    int64_t memory, chosen_at, warm_y; /* their sizes */
} progress_layout;

static progress_layout layout_of(const bl_solver *solver)
{
    return (progress_layout){solver->optimizer.memory_size,
                             has_automatic_steps(&solver->phi.unroll.schedules) ? solver->size : 0,
                             solver->phi.unroll.warm_y.size};
}

int64_t bl_solver_part_size(bl_solver *solver, bl_part part)
{
    TRY(solver_ready(solver));
    if (part == BL_PART_X)
        return solver->size;
    if (part != BL_PART_PROGRESS)
        return fail(&solver->failure, BL_BAD_ARGUMENT, "there is no part number %d", (int)part);
    TRY(solver_start_optimizer(solver));
    progress_layout sizes = layout_of(solver);
    return HEAD_SIZE + sizes.memory + sizes.chosen_at + sizes.warm_y;
}

static bl_status check_part(bl_solver *solver, bl_part part, const double *numbers, int64_t count)
{
    int64_t size = bl_solver_part_size(solver, part);
    if (size < 0)
        return (bl_status)size;
    if (!numbers)
        return fail(&solver->failure, BL_BAD_ARGUMENT, "the array of numbers is null");
    if (count != size)
        return fail(&solver->failure, BL_BAD_SHAPE,
                    "%s has %" PRId64 " numbers with this problem and these options, not %" PRId64,
                    part == BL_PART_X ? "x" : "the progress", size, count);
    return BL_OK;
}

static void save_progress(const bl_solver *solver, double *numbers)
{
    const choice *made = &solver->choice;
    const double head[SETTINGS] = {
        PROGRESS_VERSION,
        (double)solver->iterations,
        made->is_made,
        made->halvings,
        made->least_lower,
        made->sampled.lower.lowest,
        made->sampled.lower.highest,
        made->sampled.upper.lowest,
        made->sampled.upper.highest,
    };
    const progress_layout sizes = layout_of(solver);
    const variables *warm = &solver->phi.unroll.warm_y;
    vector_copy(SETTINGS, numbers, head);
    vector_copy(HEAD_SIZE - SETTINGS, numbers + SETTINGS,
                solver->phi.unroll.schedules.settings.numbers);
    numbers += HEAD_SIZE;
    vector_copy(sizes.memory, numbers, solver->optimizer.memory);
    vector_copy(sizes.chosen_at, numbers + sizes.memory,
                made->is_made ? solver->choice.x : solver->x);
    if (sizes.warm_y)
        vector_copy(sizes.warm_y, numbers + sizes.memory + sizes.chosen_at, warm->numbers);
}

static bool is_count(double number)
{
    return number >= 0 && number <= 1e15 && number == floor(number);
}

static bl_status restore_progress(bl_solver *solver, const double *numbers)
{
    const progress_layout sizes = layout_of(solver);
    if (numbers[VERSION] != PROGRESS_VERSION)
        return fail(&solver->failure, BL_BAD_DATA,
                    "the progress has format version %g; this library reads version %d",
                    numbers[VERSION], PROGRESS_VERSION);
    /* An optimiser's memory opens with its count of steps. */
    const int64_t reals = HEAD_SIZE - SETTINGS + sizes.memory + sizes.chosen_at + sizes.warm_y;
    if (first_outside(BL_F64, numbers + SETTINGS, reals, -DBL_MAX, DBL_MAX) >= 0 ||
        !is_count(numbers[ITERATIONS]) || !is_count(numbers[HALVINGS]) ||
        numbers[HALVINGS] > 1000 || (sizes.memory > 0 && !is_count(numbers[HEAD_SIZE])))
        return fail(&solver->failure, BL_BAD_DATA, "the progress is damaged");
    solver->iterations = (int64_t)numbers[ITERATIONS];
    solver->choice = (choice){
        .is_made = numbers[IS_CHOSEN] != 0,
        .sampled = {{numbers[LOWER_LOWEST], numbers[LOWER_HIGHEST]},
                    {numbers[UPPER_LOWEST], numbers[UPPER_HIGHEST]}},
        .least_lower = numbers[LEAST_LOWER],
        .halvings = (int)numbers[HALVINGS],
        .x = solver->choice.x,
    };
    variables_store(&solver->phi.unroll.schedules.settings, numbers + SETTINGS);
    numbers += HEAD_SIZE;
    vector_copy(sizes.memory, solver->optimizer.memory, numbers);
    vector_copy(sizes.chosen_at, solver->choice.x, numbers + sizes.memory);
    if (sizes.warm_y)
        variables_store(&solver->phi.unroll.warm_y, numbers + sizes.memory + sizes.chosen_at);
    return BL_OK;
}

static bl_status restore_x(bl_solver *solver, const double *numbers)
{
    double largest = dtype_largest(solver->asked.graph->real);
    int64_t bad = first_outside(BL_F64, numbers, solver->size, -largest, largest);
    if (bad >= 0)
        return fail(&solver->failure, BL_BAD_DATA, "element %" PRId64 " of x is not finite", bad);
    vector_copy(solver->size, solver->x, numbers);
    return BL_OK;
}

bl_status bl_solver_save(bl_solver *solver, bl_part part, double *numbers, int64_t count)
{
    TRY(check_part(solver, part, numbers, count));
    if (part == BL_PART_X)
        vector_copy(count, numbers, solver->x);
    else
        save_progress(solver, numbers);
    return BL_OK;
}

bl_status bl_solver_restore(bl_solver *solver, bl_part part, const double *numbers, int64_t count)
{
    TRY(check_part(solver, part, numbers, count));
    TRY(part == BL_PART_X ? restore_x(solver, numbers) : restore_progress(solver, numbers));
    solver_moved(solver);
    return BL_OK;
}
