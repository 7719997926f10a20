/* A solver's life: its options, and compiling when they or the problem change. */
#include "solvers/solver.h"

#include "core/memory.h"
#include "core/number.h"
#include "core/reals.h"
#include "core/vectors.h"

#include <inttypes.h>
#include <stdlib.h>

bl_solver *bl_solver_create(const bl_graph *graph)
{
    bl_solver *solver = graph ? calloc(1, sizeof *solver) : NULL;
    if (solver) {
        solver->source = graph;
        solver->options = options_default();
    }
    return solver;
}

static void forget_results(bl_solver *solver)
{
    solver->knows = KNOWS_NOTHING;
    solver->diagnosis.is_made = false;
}

static void forget_model(bl_solver *solver)
{
    forget_readers(solver);
    forget_workers(solver);
    forget_optimizer(solver);
    model_free(&solver->model);
    free(solver->y);
    free(solver->spare);
    solver->y = solver->spare = NULL;
    solver->choice = (choice){0};
    solver->is_built = false;
    forget_results(solver);
}

void bl_solver_destroy(bl_solver *solver)
{
    if (!solver)
        return;
    forget_model(solver);
    free(solver->x);
    free(solver->profile);
    free(solver);
}

const char *bl_solver_error(const bl_solver *solver)
{
    return solver ? solver->failure.message : "the solver is null";
}

/* Keeps the solve's progress, which does not depend on the threads. */
static bl_status change_threads(bl_solver *solver)
{
    forget_readers(solver);
    forget_workers(solver);
    solver->model.options.threads = solver->options.threads;
    const bl_status status = model_renew_workspaces(&solver->model, &solver->failure);
    if (status < 0)
        forget_model(solver);
    return status;
}

bl_status bl_solver_set(bl_solver *solver, const char *option, const char *text)
{
    if (!solver)
        return BL_BAD_ARGUMENT;
    options changed = solver->options;
    option_reach reach;
    TRY(options_set(&changed, option, text, &reach, &solver->failure));
    for (int which = 0; which < SCHEDULE_COUNT; which++)
        if (strcmp(changed.schedule[which], solver->options.schedule[which]) != 0)
            TRY(check_schedule_text(&changed, (bl_schedule)which, &solver->failure));
    if (changed.steps != solver->options.steps) {
        solver->choice.is_made = false;
        store_element(solver->source->real, &solver->model.last_step, 0, (double)changed.steps);
    }
    solver->options = changed;
    if (reach == REACH_WORKSPACES && solver->is_built)
        return change_threads(solver);
    if (reach >= REACH_OPTIMIZER)
        forget_optimizer(solver);
    if (reach >= REACH_RESULTS)
        forget_results(solver);
    if (reach >= REACH_PROGRAMS)
        forget_model(solver);
    return BL_OK;
}

bl_status bl_solver_set_number(bl_solver *solver, const char *option, double number)
{
    return bl_solver_set(solver, option, number_print(number).text);
}

static bl_status read_bounds(bl_solver *solver)
{
    TRY(probe(solver, PROBE_X_BOUNDS, NULL, NULL, solver->low));
    for (int64_t i = 0; i < solver->size; i++)
        if (!(solver->low[i] <= solver->high[i]))
            return fail(&solver->failure, BL_BAD_DATA,
                        "element %" PRId64 " of x has the empty bounds [%g, %g]", i, solver->low[i],
                        solver->high[i]);
    return BL_OK;
}

/* Variables that x had before keep their values. New ones come after them, at their start. */
static bl_status start_x(bl_solver *solver)
{
    int64_t size = solver->model.x.size;
    if (size == solver->size && solver->declared_size == solver->model.declared_size)
        return BL_OK;
    double *x = allocate_aligned(6 * (size_t)size * sizeof *x);
    if (!x)
        return fail_memory(&solver->failure);
    bl_status status = probe(solver, PROBE_X_START, NULL, NULL, x);
    if (status >= 0 &&
        first_outside(BL_F64, x, size, -dtype_largest(BL_F64), dtype_largest(BL_F64)) >= 0)
        status = fail(&solver->failure, BL_BAD_DATA, "the start of x is not finite");
    if (status < 0) {
        free(x);
        return status;
    }
    if (solver->x)
        vector_copy(solver->declared_size, x, solver->x);
    free(solver->x);
    solver->size = size;
    solver->declared_size = solver->model.declared_size;
    solver->x = x;
    solver->gradient = x + size;
    solver->low = x + 2 * size;
    solver->high = x + 3 * size;
    solver->last_good = x + 4 * size;
    solver->chosen_at = x + 5 * size;
    return BL_OK;
}

static bl_status check_combination(bl_solver *solver)
{
    const method *used = solver->model.method;
    if ((used->implicit || used->alters_descent) && solver->model.has_own_step)
        return fail(&solver->failure, BL_BAD_OPTION,
                    "%s cannot work with a step of your own; use rhg, trhg, bda or maml",
                    used->name);
    if (solver->options.tasks > 1 && !solver->tasks.load && !solver->options.adapt)
        return fail(&solver->failure, BL_BAD_OPTION,
                    "tasks is above 1, but the problem has no task loader");
    if (task_count(solver) > 1 && (used->implicit || solver->options.warm_start))
        return fail(&solver->failure, BL_BAD_OPTION, "%s works on one task, not on a batch",
                    used->implicit ? used->name : "a warm start");
    if (task_count(solver) > 1 && shares_rows(solver->source))
        return fail(
            &solver->failure, BL_BAD_OPTION,
            "processes share either tasks or rows, so a batch of tasks cannot sum across them");
    return BL_OK;
}

static bl_status build(bl_solver *solver)
{
    forget_model(solver);
    TRY(model_build(&solver->model, solver->source, &solver->options, &solver->failure));
    TRY(check_combination(solver));
    solver->y = allocate_zeroed(solver->model.y.size, sizeof *solver->y);
    if (!solver->y)
        return fail_memory(&solver->failure);
    return start_x(solver);
}

bl_status bl_solver_set_loader(bl_solver *solver, bl_task_loader load, void *user)
{
    if (!solver)
        return BL_BAD_ARGUMENT;
    solver->tasks = (task_source){load, user};
    forget_model(solver);
    return BL_OK;
}

/* Mini-batches and tasks are new in each iteration. */
static bl_status draw_data(bl_solver *solver)
{
    bl_task *first = &solver->model.first_task;
    if (draws_batches(&solver->model) && solver->model.drawn_for != solver->iterations) {
        model_draw_for(&solver->model, solver->iterations);
        forget_results(solver);
    }
    if (!solver->tasks.load || solver->options.adapt ||
        (first->is_loaded && first->iteration == solver->iterations))
        return BL_OK;
    forget_results(solver);
    return task_load(first, solver->source, &solver->tasks, solver->iterations, 0,
                     &solver->failure);
}

bl_status solver_ready(bl_solver *solver)
{
    if (!solver)
        return BL_BAD_ARGUMENT;
    const bl_graph *source = solver->source;
    if (!graph_usable(source)) {
        solver->failure = source->failure;
        return solver->failure.status;
    }
    if (!solver->is_built || solver->problem_revision != source->problem_revision)
        TRY(build(solver));
    else if (solver->data_revision == source->data_revision)
        return draw_data(solver);
    TRY(read_bounds(solver));
    project_onto_x(solver, solver->x);
    solver_moved(solver);
    solver->choice.is_made = false;
    solver->is_built = true;
    solver->problem_revision = source->problem_revision;
    solver->data_revision = source->data_revision;
    return draw_data(solver);
}

bool diagnosis_holds(const bl_solver *solver)
{
    return solver->diagnosis.is_made && solver->data_revision == solver->source->data_revision &&
           solver->problem_revision == solver->source->problem_revision;
}

void solver_moved(bl_solver *solver)
{
    variables_store(&solver->model.x, solver->x);
    forget_results(solver);
}

void solver_keep_warm(bl_solver *solver)
{
    if (!solver->options.warm_start || solver->knows == KNOWS_NOTHING)
        return;
    variables_store(&solver->model.warm_y, solver->y);
    model_set(&solver->model, IS_WARM, 1);
}
