/* Saving and restoring a solver's state. */
#include "core/reals.h"
#include "core/vectors.h"
#include "solvers/solver.h"

#include <float.h>
#include <inttypes.h>

/* Progress is this head, and then some sections. Users store it, so a change needs a new version.
 * Version 1 is for unrolled steps that stay so. Version 2 is for a solver with K = auto that takes
 * the limit, or still may. Version 3 is for a single loop, and its head ends at the iterations. */
enum {
    LIMIT_VERSION = 2,
    LOOP_VERSION = 3,
    IN_LIMIT = 2 /* in place of IS_CHOSEN */
};
enum {
    VERSION,
    ITERATIONS,
    IS_CHOSEN,
    LOOP_HEAD_SIZE = IS_CHOSEN,
    HALVINGS,
    LEAST_LOWER,
    LOWER_LOWEST,
    LOWER_HIGHEST,
    UPPER_LOWEST,
    UPPER_HIGHEST,
    SETTINGS,
    HEAD_SIZE = SETTINGS + SETTING_COUNT
};

typedef struct section {
    double *numbers;
    int64_t count;
    variables *owner; /* that must store them, if any */
} section;

static section plain(void *numbers, int64_t count)
{
    return (section){numbers, count, NULL};
}

static section owned(variables *list)
{
    return (section){list->numbers, list->size, list};
}

enum {
    MOST_SECTIONS = 9
};

/* The counts are right even before the optimiser and the limit are started for this layout. */
typedef struct layout {
    section sections[MOST_SECTIONS];
    int64_t size;
} layout;

static layout layout_of(bl_solver *solver, bool in_limit)
{
    limit *exact = &solver->phi.limit;
    unroll *steps = &solver->phi.unroll;
    constraint_set *set = &solver->phi.model.upper_set;
    const section memory = plain(solver->optimizer.memory,
                                 memory_size(pick_optimizer(solver, in_limit), solver->size));
    layout made = {
        {memory, plain(solver->choice.x, has_automatic_steps(&steps->schedules) ? solver->size : 0),
         owned(&steps->warm_y)},
        HEAD_SIZE};
    if (in_limit)
        made = (layout){{memory, plain(&solver->course, sizeof(course) / sizeof(double)),
                         plain(&exact->tolerance, 1), plain(&exact->tie_weight, 1),
                         plain(exact->accepted.head, 2 * exact->evaluation_size),
                         plain(exact->solver.systems.memory, exact->solver.systems.memory_size)},
                        HEAD_SIZE};
    section *last = made.sections + MOST_SECTIONS - 1;
    last[-2] = owned(&set->multipliers);
    last[-1] = owned(&set->stiffness);
    *last =
        plain(&solver->quest, may_search(solver) ? (int64_t)(sizeof solver->quest / sizeof(double))
                                                 : set->size > 0);
    for (int i = 0; i < MOST_SECTIONS; i++)
        made.size += made.sections[i].count;
    return made;
}

static int64_t progress_size(bl_solver *solver, bool in_limit)
{
    return is_single_loop(solver) ? LOOP_HEAD_SIZE + joint_transfer(&solver->phi.loop, NULL, NULL)
                                  : layout_of(solver, in_limit).size;
}

int64_t bl_solver_part_size(bl_solver *solver, bl_part part)
{
    TRY(solver_ready(solver));
    if (part == BL_PART_X)
        return solver->size;
    if (part != BL_PART_PROGRESS)
        return fail(&solver->failure, BL_BAD_ARGUMENT, "there is no part number %d", (int)part);
    if (takes_limit(solver))
        TRY(phi_start_limit(&solver->phi));
    return progress_size(solver, takes_limit(solver));
}

/* A solver that has yet to solve gives the size of unrolled steps, so a caller may come with that
 * for the limit too. Only the head then counts. */
static bl_status check_count(bl_solver *solver, bl_part part, bool in_limit, int64_t count)
{
    if (part == BL_PART_PROGRESS && in_limit)
        TRY(phi_start_limit(&solver->phi));
    const int64_t size = part == BL_PART_X ? solver->size : progress_size(solver, in_limit);
    if (count == size || (part == BL_PART_PROGRESS && count == progress_size(solver, false)))
        return BL_OK;
    return fail(&solver->failure, BL_BAD_SHAPE,
                "%s has %" PRId64 " numbers with this problem and these options, not %" PRId64,
                part == BL_PART_X ? "x" : "the progress", size, count);
}

static bl_status check_part(bl_solver *solver, bl_part part, const double *numbers)
{
    const int64_t size = bl_solver_part_size(solver, part);
    if (size < 0)
        return (bl_status)size;
    return numbers ? BL_OK
                   : fail(&solver->failure, BL_BAD_ARGUMENT, "the array of numbers is null");
}

static bool may_take_limit(const bl_solver *solver)
{
    return solver->asked.options.steps == 0 && !solver->no_limit;
}

static bl_status save_progress(bl_solver *solver, double *numbers, int64_t count)
{
    const choice *made = &solver->choice;
    const double head[SETTINGS] = {
        may_take_limit(solver) && !solver->gave_up ? LIMIT_VERSION : 1,
        (double)solver->iterations,
        takes_limit(solver) ? IN_LIMIT : made->is_made,
        made->halvings,
        made->least_lower,
        made->sampled.lower.lowest,
        made->sampled.lower.highest,
        made->sampled.upper.lowest,
        made->sampled.upper.highest,
    };
    TRY(solver_start_optimizer(solver));
    const layout saved = layout_of(solver, takes_limit(solver));
    vector_fill(count, numbers, 0);
    vector_copy(SETTINGS, numbers, head);
    vector_copy(SETTING_COUNT, numbers + SETTINGS, solver->phi.unroll.schedules.settings.numbers);
    numbers += HEAD_SIZE;
    for (const section *next = saved.sections;
         count == saved.size && next < saved.sections + MOST_SECTIONS; numbers += next++->count)
        if (next->count > 0)
            vector_copy(next->count, numbers, next->numbers);
    return BL_OK;
}

static bool is_count(double number)
{
    return number >= 0 && number <= 1e15 && number == floor(number);
}

static bl_status check_version(bl_solver *solver, double version)
{
    if (!is_count(version) || version < 1 || version > LOOP_VERSION)
        return fail(&solver->failure, BL_BAD_DATA,
                    "the progress has format version %g; this library reads versions up to %d",
                    version, LOOP_VERSION);
    if ((version == LOOP_VERSION) != is_single_loop(solver))
        return fail(&solver->failure, BL_BAD_DATA, "the progress is of another kind of method");
    return BL_OK;
}

static bl_status check_progress(bl_solver *solver, const double *numbers, int64_t count,
                                bool in_limit)
{
    TRY(check_count(solver, BL_PART_PROGRESS, in_limit, count));
    TRY(check_version(solver, numbers[VERSION]));
    if (numbers[IS_CHOSEN] == IN_LIMIT && !in_limit)
        return fail(&solver->failure, BL_BAD_DATA, "the progress is of a solve with K = auto");
    /* An optimiser's memory opens with its count of steps. */
    const bool has_memory = layout_of(solver, in_limit).sections[0].count > 0;
    if (first_outside(BL_F64, numbers + SETTINGS, count - SETTINGS, -DBL_MAX, DBL_MAX) >= 0 ||
        !is_count(numbers[ITERATIONS]) || !is_count(numbers[HALVINGS]) ||
        numbers[HALVINGS] > 1000 ||
        (has_memory && count > HEAD_SIZE && !is_count(numbers[HEAD_SIZE])))
        return fail(&solver->failure, BL_BAD_DATA, "the progress is damaged");
    return BL_OK;
}

static bl_status restore_progress(bl_solver *solver, const double *numbers, int64_t count)
{
    const bool in_limit =
        count >= HEAD_SIZE && numbers[IS_CHOSEN] == IN_LIMIT && may_take_limit(solver);
    TRY(check_progress(solver, numbers, count, in_limit));
    limit_free(&solver->phi.limit);
    optimizer_free(&solver->optimizer);
    solver_renew(solver);
    solver->has_solved = in_limit;
    if (may_take_limit(solver) && numbers[VERSION] == 1 && numbers[ITERATIONS] > 0)
        solver->gave_up = RESUMED_WITH_STEPS;
    if (takes_limit(solver))
        TRY(phi_start_limit(&solver->phi));
    TRY(solver_start_optimizer(solver));
    solver->iterations = (int64_t)numbers[ITERATIONS];
    solver->choice = (choice){
        .is_made = numbers[IS_CHOSEN] == 1,
        .sampled = {{numbers[LOWER_LOWEST], numbers[LOWER_HIGHEST]},
                    {numbers[UPPER_LOWEST], numbers[UPPER_HIGHEST]}},
        .least_lower = numbers[LEAST_LOWER],
        .halvings = (int)numbers[HALVINGS],
        .x = solver->choice.x,
    };
    variables_store(&solver->phi.unroll.schedules.settings, numbers + SETTINGS);
    const layout saved = layout_of(solver, in_limit);
    if (count != saved.size || in_limit != takes_limit(solver))
        return BL_OK;
    numbers += HEAD_SIZE;
    for (const section *next = saved.sections; next < saved.sections + MOST_SECTIONS;
         numbers += next++->count)
        if (next->count > 0 && next->owner)
            variables_store(next->owner, numbers);
        else if (next->count > 0)
            vector_copy(next->count, next->numbers, numbers);
    return BL_OK;
}

static bl_status save_loop(bl_solver *solver, double *numbers)
{
    TRY(joint_start(&solver->phi.loop));
    numbers[VERSION] = LOOP_VERSION;
    numbers[ITERATIONS] = (double)solver->iterations;
    joint_transfer(&solver->phi.loop, numbers + LOOP_HEAD_SIZE, NULL);
    return BL_OK;
}

static bl_status restore_loop(bl_solver *solver, const double *numbers, int64_t count)
{
    TRY(check_count(solver, BL_PART_PROGRESS, false, count));
    TRY(check_version(solver, numbers[VERSION]));
    if (first_outside(BL_F64, numbers, count, -DBL_MAX, DBL_MAX) >= 0 ||
        !is_count(numbers[ITERATIONS]))
        return fail(&solver->failure, BL_BAD_DATA, "the progress is damaged");
    solver->iterations = (int64_t)numbers[ITERATIONS];
    joint_transfer(&solver->phi.loop, NULL, numbers + LOOP_HEAD_SIZE);
    return BL_OK;
}

static bl_status restore_x(bl_solver *solver, const double *numbers, int64_t count)
{
    TRY(check_count(solver, BL_PART_X, false, count));
    double largest = dtype_largest(solver->asked.graph->real);
    int64_t bad = first_outside(BL_F64, numbers, solver->size, -largest, largest);
    if (bad >= 0)
        return fail(&solver->failure, BL_BAD_DATA, "element %" PRId64 " of x is not finite", bad);
    vector_copy(solver->size, solver->x, numbers);
    solver->is_written = solver->set.part_count == 0; /* another projection could change its bits */
    return BL_OK;
}

bl_status bl_solver_save(bl_solver *solver, bl_part part, double *numbers, int64_t count)
{
    TRY(check_part(solver, part, numbers));
    TRY(check_count(solver, part, takes_limit(solver), count));
    if (part == BL_PART_PROGRESS)
        return is_single_loop(solver) ? save_loop(solver, numbers)
                                      : save_progress(solver, numbers, count);
    vector_copy(count, numbers, solver->x);
    return BL_OK;
}

bl_status bl_solver_restore(bl_solver *solver, bl_part part, const double *numbers, int64_t count)
{
    TRY(check_part(solver, part, numbers));
    TRY(part == BL_PART_X        ? restore_x(solver, numbers, count)
        : is_single_loop(solver) ? restore_loop(solver, numbers, count)
                                 : restore_progress(solver, numbers, count));
    solver_moved(solver);
    return BL_OK;
}
