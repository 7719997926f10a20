/* A solver's life: its options, and compiling when they or the problem change. */
#include "solvers/solver.h"

#include "core/memory.h"
#include "core/number.h"
#include "core/vectors.h"
#include "solvers/option_table.h"
#include "solvers/problem/probe.h"
#include "solvers/problem/upper.h"
#include "solvers/search/presolve.h"

#include <stdlib.h>
#include <strings.h>

bl_solver *bl_solver_create(const bl_graph *graph)
{
    bl_solver *solver = graph ? calloc(1, sizeof *solver) : NULL;
    if (solver)
        solver->asked =
            (request){.graph = graph, .options = options_default(), .poll = &solver->poll};
    return solver;
}

void solver_forget_results(bl_solver *solver)
{
    solver->knows = KNOWS_NOTHING;
    solver->came_from = NULL;
    solver->diagnosis.is_made = false;
    solver->conclusion.error = NAN;
    solver->conclusion.is_in_doubt = solver->conclusion.is_at_rest = false;
}

void solver_forget_search(bl_solver *solver)
{
    if (solver->quest.is_searching != 0 || solver->quest.last_miss != 0)
        memset(&solver->quest, 0, sizeof solver->quest);
}

void solver_renew(bl_solver *solver)
{
    limit_outdate(&solver->phi.limit);
    solver->course = (course){0};
    solver->gave_up = 0;
    solver_forget_search(solver);
    solver_forget_results(solver);
}

void solver_forget_model(bl_solver *solver)
{
    optimizer_free(&solver->optimizer);
    space_free(&solver->space);
    set_free(&solver->set);
    phi_free(&solver->phi);
    free(solver->choice.x);
    solver->choice = (choice){0};
    solver->is_built = solver->has_new_data = false;
    solver->gave_up = 0;
    solver->course = (course){0};
    solver_forget_search(solver);
    solver_forget_results(solver);
}

bl_status bl_solver_reset(bl_solver *solver)
{
    if (!solver)
        return BL_BAD_ARGUMENT;
    solver_forget_model(solver);
    request *asked = &solver->asked;
    for (; asked->start_count > 0; asked->start_count--)
        free(asked->starts[asked->start_count - 1]);
    free(asked->starts);
    free(solver->x);
    asked->starts = NULL;
    solver->x = NULL;
    solver->has_solved = false;
    solver->size = solver->declared_size = solver->iterations = 0;
    return BL_OK;
}

void bl_solver_destroy(bl_solver *solver)
{
    if (bl_solver_reset(solver) == BL_OK)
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
    forget_probes(&solver->phi.model);
    const bl_status status = is_single_loop(solver) ? joint_renew_threads(&solver->phi.loop)
                                                    : unroll_renew_tapes(&solver->phi.unroll);
    if (status < 0)
        solver_forget_model(solver);
    return status;
}

bl_status bl_solver_set(bl_solver *solver, const char *option, const char *text)
{
    if (!solver)
        return BL_BAD_ARGUMENT;
    options changed = solver->asked.options;
    option_reach reach;
    TRY(options_set(&changed, option, text, &reach, &solver->failure));
    for (int which = 0; which < SCHEDULE_COUNT; which++)
        if (strcmp(changed.schedule[which], solver->asked.options.schedule[which]) != 0)
            TRY(check_schedule_text(&changed, (bl_schedule)which, &solver->failure));
    if (changed.steps != solver->asked.options.steps)
        solver->choice.is_made = false;
    if (strcasecmp(option, "K") == 0 && !solver->is_auto_given && !solver->has_solved &&
        changed.steps == 0)
        reach = REACH_RESULTS;
    if (strcasecmp(option, "method") == 0 && !solver->asked.is_method_given &&
        solver->asked.graph->constraint_count > 0)
        reach = REACH_PROGRAMS;
    solver->asked.is_method_given |= strcasecmp(option, "method") == 0;
    solver->is_auto_given |= strcasecmp(option, "K") == 0;
    solver->is_iters_given |= strcasecmp(option, "iters") == 0;
    solver->asked.options = changed;
    if (reach == REACH_WORKSPACES && solver->is_built)
        return change_threads(solver);
    if (reach >= REACH_OPTIMIZER)
        optimizer_free(&solver->optimizer);
    if (reach >= REACH_RESULTS)
        solver_renew(solver);
    if (reach >= REACH_PROGRAMS)
        solver_forget_model(solver);
    else if (solver->is_built)
        model_refresh(&solver->phi.model);
    return BL_OK;
}

bl_status bl_solver_set_number(bl_solver *solver, const char *option, double number)
{
    return bl_solver_set(solver, option, number_print(number).text);
}

bl_status bl_solver_set_loader(bl_solver *solver, bl_task_loader load, void *user)
{
    if (!solver)
        return BL_BAD_ARGUMENT;
    solver->asked.tasks = (task_source){load, user};
    solver_forget_model(solver);
    return BL_OK;
}

bl_status bl_solver_set_poll(bl_solver *solver, int (*poll)(void *user), void *user)
{
    if (!solver)
        return BL_BAD_ARGUMENT;
    solver->poll = (poller){poll, user, 0};
    return BL_OK;
}

/* Variables that x had before keep their values. New ones come after them, at their start. */
static bl_status start_x(bl_solver *solver)
{
    const int64_t size = solver->phi.model.x.size;
    const int64_t declared_size = solver->asked.graph->problem.upper_size;
    if (size == solver->size && declared_size == solver->declared_size)
        return BL_OK;
    double *x = allocate_zeroed(size, sizeof *x);
    const bl_status status = x ? upper_start(&solver->phi.model, x) : fail_memory(&solver->failure);
    if (status < 0) {
        free(x);
        return status;
    }
    if (x && solver->x)
        vector_copy(solver->declared_size, x, solver->x);
    free(solver->x);
    solver->x = x;
    solver->size = size;
    solver->declared_size = declared_size;
    return BL_OK;
}

static bl_status build(bl_solver *solver)
{
    solver_forget_model(solver);
    TRY(phi_build(&solver->phi, &solver->asked, method_for(&solver->asked), &solver->failure));
    TRY(set_init(&solver->set, solver->phi.model.graph, &solver->failure));
    solver->no_limit =
        is_single_loop(solver) ? "y moves along with x" : why_no_limit(&solver->phi.unroll);
    solver->not_dense = why_not_dense(&solver->phi.model);
    solver->space = (vector_space){solver->set.size, &solver->failure, NULL};
    solver->choice.x = allocate_zeroed(solver->set.size, sizeof(double));
    return solver->choice.x ? start_x(solver) : fail_memory(&solver->failure);
}

/* Mini-batches and tasks are new in each iteration. */
static bl_status draw_data(bl_solver *solver)
{
    bool is_new;
    const bl_status status = model_draw(&solver->phi.model, solver->iterations, &is_new);
    if (is_new)
        solver_forget_results(solver);
    return status;
}

bl_status solver_at_start(bl_solver *solver, bl_status (*work)(bl_solver *, void *), void *context)
{
    model *problem = &solver->phi.model;
    struct {
        double *start;
    } own;
    TAKE_VECTORS(&solver->space, own);
    TRY(upper_start(problem, own.start));
    project(&solver->set, own.start);
    variables_store(&problem->x, own.start);
    const bl_status status = work(solver, context);
    variables_store(&problem->x, solver->x);
    return status;
}

static bl_status make_rows(bl_solver *solver, void *rows)
{
    TRY(rows_init(rows, &solver->phi.lower, solver->set.low, solver->set.high));
    return presolve(rows);
}

bl_status solver_rows(bl_solver *solver, dense_rows *rows)
{
    return solver_at_start(solver, make_rows, rows);
}

static bl_status weigh(bl_solver *solver, void *unused)
{
    (void)unused;
    return weigh_constraints(&solver->phi.lower);
}

static bl_status take_in_data(bl_solver *solver)
{
    const double *came_from = solver->came_from;
    TRY(twins_refresh(&solver->phi.model.twins, solver->phi.model.graph, &solver->failure));
    model_refresh(&solver->phi.model);
    TRY(upper_bounds(&solver->phi.model, solver->set.low, solver->set.high));
    project(&solver->set, solver->x);
    if (solver->asked.graph->constraint_count > 0)
        TRY(solver_at_start(solver, weigh, NULL));
    solver_moved(solver);
    solver_renew(solver);
    solver->came_from = came_from;
    solver->has_new_data = solver->is_built;
    solver->phi.loop.pace.review_at = 0;
    solver->is_built = true;
    solver->problem_revision = solver->asked.graph->problem_revision;
    solver->data_revision = solver->asked.graph->data_revision;
    return BL_OK;
}

bl_status solver_ready(bl_solver *solver)
{
    if (!solver)
        return BL_BAD_ARGUMENT;
    const bl_graph *graph = solver->asked.graph;
    if (!graph_usable(graph)) {
        solver->failure = graph->failure;
        return solver->failure.status;
    }
    if (!solver->is_built || solver->problem_revision != graph->problem_revision)
        TRY(build(solver));
    else if (solver->data_revision == graph->data_revision)
        return draw_data(solver);
    TRY(take_in_data(solver));
    const bl_status status = draw_data(solver);
    solver->choice.is_made &= status == BL_OK;
    return status < 0 ? status : carry_over(&solver->choice, &solver->phi);
}

void solver_moved(bl_solver *solver)
{
    variables_store(&solver->phi.model.x, solver->x);
    solver_forget_results(solver);
}

void solver_keep_warm(bl_solver *solver)
{
    unroll *steps = &solver->phi.unroll;
    if (!steps->warm_y.size || solver->knows == KNOWS_NOTHING)
        return;
    variables_store(&steps->warm_y, solver->phi.last.y);
    set_setting(&steps->schedules, IS_WARM, 1);
}
