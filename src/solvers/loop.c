/* The outer loop: one step, and a whole solve. */
#include "core/memory.h"
#include "core/vectors.h"
#include "solvers/ending.h"
#include "solvers/leader.h"
#include "solvers/quest.h"
#include "solvers/single_loop.h"

/* Chooses the steps again if x has left where they were chosen, and tells if phi_K is a new one. */
static bl_status revisit(bl_solver *solver, bool however_near, bool *changed)
{
    *changed = false;
    if (takes_limit(solver) || !has_left_choice(&solver->choice, &solver->phi, however_near))
        return BL_OK;
    solver->knows = KNOWS_NOTHING;
    solver->diagnosis.is_made = false;
    TRY(choose_again(&solver->choice, &solver->phi, changed));
    if (*changed) {
        optimizer_renew(&solver->optimizer);
        solver->course.rises = 0;
    }
    return BL_OK;
}

static bl_status undo(bl_solver *solver, bl_status status, const double *came_from)
{
    solver->iterations--;
    vector_copy(solver->size, solver->x, came_from);
    solver_moved(solver);
    return status;
}

/* Undoes a step that failed, unless other inner steps mend it. */
static bl_status settle(bl_solver *solver, bl_status status, const double *came_from)
{
    bool changed = false;
    if (status == BL_DIVERGED && revisit(solver, true, &changed) == BL_OK && changed)
        status = solver_learn(solver, KNOWS_GRADIENT);
    return status == BL_OK ? BL_OK : undo(solver, status, came_from);
}

static bl_status advance(bl_solver *solver)
{
    const options *settings = &solver->asked.options;
    const model *problem = &solver->phi.model;
    struct {
        double *came_from;
    } own;
    TAKE_VECTORS(&solver->space, own);
    TRY(solver_start_optimizer(solver));
    const optimizer_rules *rules = solver->optimizer.rules;
    solver_keep_warm(solver);
    if (settings->warm_start && rules->searches && !takes_limit(solver))
        TRY(bl_solver_hypergradient(solver));

    objective function = solver_objective(solver);
    function.negligible = negligible_fall(solver);
    const double upper = *function.value;
    const pace now = {settings->lr, solver->iterations++, settings->iters, task_count(problem)};
    /* The next data would make the results at the new x useless. Processes must all run or none. */
    const bool puts_off =
        solver->has_new_data && !rules->searches && problem->graph->processes.count == 1;
    solver->has_new_data = false;
    vector_copy(solver->size, own.came_from, solver->x);
    bl_status status = rules->step(&function, &now, solver->optimizer.memory);
    if (status == BL_OK && !rules->searches) {
        solver_moved(solver);
        status = puts_off ? solver_ready(solver) : solver_learn(solver, KNOWS_GRADIENT);
        solver->came_from = puts_off ? own.came_from : NULL;
    }
    status = settle(solver, status, own.came_from);
    if (status != BL_OK || puts_off)
        return status;
    status = note_arrival(solver, upper);
    return status == BL_OK ? BL_OK : undo(solver, status, own.came_from);
}

static bl_status attempt_step(bl_solver *solver, bool may_move)
{
    bool is_settled;
    TRY(solver_learn(solver, KNOWS_GRADIENT));
    TRY(note_departure(solver));
    TRY(seems_settled(solver, &is_settled));
    if (is_settled)
        return conclude(solver, true, may_move);
    const bl_status status = may_move ? advance(solver) : BL_OK;
    return status == BL_STALLED ? conclude(solver, false, true) : status;
}

/* An x that was written may lie outside X. */
static bl_status enter_set(bl_solver *solver)
{
    TRY(solver_ready(solver));
    if (solver->is_written) {
        project(&solver->set, solver->x);
        if (vector_distance(solver->size, solver->x, solver->phi.model.x.numbers) > 0)
            solver_moved(solver);
    }
    solver->is_written = false;
    return BL_OK;
}

static bl_status prepare_step(bl_solver *solver)
{
    bool changed;
    TRY(enter_set(solver));
    const double *came_from = solver->came_from;
    bl_status status = revisit(solver, false, &changed);
    if (status == BL_OK)
        status = solver_learn(solver, KNOWS_GRADIENT);
    return came_from && status == BL_DIVERGED ? settle(solver, status, came_from) : status;
}

static bl_status step(bl_solver *solver)
{
    bool changed;
    TRY(prepare_step(solver));
    bl_status status = attempt_step(solver, true);
    if (status <= BL_OK)
        return status;
    /* An end counts only with the steps that suit this x. */
    TRY(revisit(solver, true, &changed));
    if (changed)
        status = attempt_step(solver, true);
    if (status > BL_OK)
        TRY(solver_learn(solver, KNOWS_GRADIENT));
    solver->conclusion.is_in_doubt =
        status == BL_STALLED && solver->conclusion.doubt.status != BL_OK;
    return status;
}

bl_status bl_solver_step(bl_solver *solver)
{
    TRY(enter_set(solver));
    if (is_single_loop(solver))
        return single_loop_step(solver);
    if (solver->quest.is_searching != 0)
        solver_renew(solver);
    struct {
        double *x;
    } before;
    const int64_t iterations = solver->iterations;
    TAKE_VECTORS(&solver->space, before);
    vector_copy(solver->size, before.x, solver->x);
    const bl_status status = meet_upper_constraints(solver, step(solver), true);
    if (status != BL_INTERRUPTED)
        return status;
    solver->iterations = iterations + 1;
    return undo(solver, status, before.x);
}

static bl_status descend_to_end(bl_solver *solver, int64_t most_steps, bl_callback callback,
                                void *user)
{
    if (solver->choice.is_carried_over && !takes_limit(solver))
        TRY(bl_solver_choose_steps(solver));
    if (takes_limit(solver) && solver->iterations == 0 && solver->asked.options.iters > 0) {
        TRY(phi_start_limit(&solver->phi));
        solver->phi.limit.tolerance = ROUGH_TOLERANCE;
    }
    TRY(solver_learn(solver, KNOWS_GRADIENT));
    bl_status status = BL_OK;
    while (status == BL_OK) {
        if (callback && callback(solver, user))
            return BL_STOPPED;
        if (solver->iterations >= smaller(most_steps, solver->asked.options.iters)) {
            status = meet_upper_constraints(solver, attempt_step(solver, false), false);
            return status == BL_OK ? BL_OUT_OF_ITERATIONS : status;
        }
        status = bl_solver_step(solver);
    }
    return status;
}

bl_status bl_solver_solve(bl_solver *solver, bl_callback callback, void *user)
{
    TRY(enter_set(solver));
    if (is_single_loop(solver))
        return single_loop_solve(solver, callback, user);
    const bool took_limit = takes_limit(solver);
    solver->has_solved = true;
    if (takes_limit(solver) != took_limit)
        solver_renew(solver);
    solver->has_new_data = false;
    if (!may_search(solver))
        return descend_to_end(solver, INT64_MAX, callback, user);
    if (solver->quest.is_searching == 0) {
        const bl_status ending =
            descend_to_end(solver, steps_before_search(solver), callback, user);
        if (ending == BL_STOPPED ||
            (ending > BL_OK && solver->iterations >= solver->asked.options.iters))
            return ending;
        TRY(begin_search(solver, ending));
    }
    return run_search(solver, callback, user);
}
