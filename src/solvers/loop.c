/* The outer loop: one step, and a whole solve. */
#include "core/vectors.h"
#include "solvers/solver.h"

static bl_status evaluate(void *solver)
{
    solver_moved(solver);
    return solver_learn(solver, KNOWS_GRADIENT);
}

/* BL_CONVERGED when a unit step of projected gradient descent would move no element beyond tol. */
static bl_status test_convergence(bl_solver *solver)
{
    const double *gradient = solver->phi.last.gradient;
    double tolerance = solver->asked.options.tol;
    if (isnan(tolerance))
        tolerance = solver->asked.graph->real == BL_F64 ? 1e-8 : 1e-6;
    struct {
        double *moved;
    } own;
    TAKE_VECTORS(&solver->space, own);
    TRY(solver_learn(solver, KNOWS_GRADIENT));
    vector_move(solver->size, own.moved, solver->x, -1, gradient);
    project(&solver->set, own.moved);
    for (int64_t i = 0; i < solver->size; i++) {
        /* Rounding hides a small gradient beside a large x. */
        bool is_free = own.moved[i] == solver->x[i] - gradient[i];
        if (fabs(is_free ? gradient[i] : own.moved[i] - solver->x[i]) > tolerance)
            return BL_OK;
    }
    return BL_CONVERGED;
}

/* Chooses the steps again if x has left where they were chosen, and tells if phi_K is a new one. */
static bl_status revisit(bl_solver *solver, bool however_near, bool *changed)
{
    *changed = false;
    if (!has_left_choice(&solver->choice, &solver->phi, however_near))
        return BL_OK;
    solver->knows = KNOWS_NOTHING;
    solver->diagnosis.is_made = false;
    TRY(choose_again(&solver->choice, &solver->phi, changed));
    if (*changed)
        optimizer_renew(&solver->optimizer);
    return BL_OK;
}

/* Undoes a step that failed, unless other inner steps mend it. */
static bl_status settle(bl_solver *solver, bl_status status, const double *came_from)
{
    bool changed = false;
    if (status == BL_DIVERGED && revisit(solver, true, &changed) == BL_OK && changed)
        status = solver_learn(solver, KNOWS_GRADIENT);
    if (status == BL_OK)
        return BL_OK;
    solver->iterations--;
    vector_copy(solver->size, solver->x, came_from);
    solver_moved(solver);
    return status;
}

static bl_status advance(bl_solver *solver)
{
    const options *settings = &solver->asked.options;
    const model *problem = &solver->phi.model;
    const outcome *last = &solver->phi.last;
    struct {
        double *came_from;
    } own;
    TAKE_VECTORS(&solver->space, own);
    TRY(solver_start_optimizer(solver));
    const optimizer_rules *rules = solver->optimizer.rules;
    solver_keep_warm(solver);
    if (settings->warm_start && rules->searches)
        TRY(bl_solver_hypergradient(solver));

    const objective function = {
        &solver->set, solver->x, &last->upper, last->gradient, solver->phi.lower.epsilon,
        evaluate,     solver};
    const pace now = {settings->lr, solver->iterations++, settings->iters, task_count(problem)};
    /* The next data would make the results at the new x useless. Processes must all run or none. */
    const bool puts_off =
        solver->has_new_data && !rules->searches && problem->graph->processes.count == 1;
    solver->has_new_data = false;
    vector_copy(solver->size, own.came_from, solver->x);
    bl_status status = rules->step(&function, &now, solver->optimizer.memory);
    if (status == BL_OK && puts_off) {
        solver_moved(solver);
        status = solver_ready(solver);
        solver->came_from = own.came_from;
    } else if (status == BL_OK && !rules->searches) {
        status = evaluate(solver);
    }
    return settle(solver, status, own.came_from);
}

static bl_status attempt_step(bl_solver *solver)
{
    bl_status status = test_convergence(solver);
    return status == BL_OK ? advance(solver) : status;
}

static bl_status prepare_step(bl_solver *solver)
{
    bool changed;
    TRY(solver_ready(solver));
    const double *came_from = solver->came_from;
    bl_status status = revisit(solver, false, &changed);
    if (status == BL_OK)
        status = solver_learn(solver, KNOWS_GRADIENT);
    return came_from && status == BL_DIVERGED ? settle(solver, status, came_from) : status;
}

bl_status bl_solver_step(bl_solver *solver)
{
    bool changed;
    TRY(prepare_step(solver));
    bl_status status = attempt_step(solver);
    if (status <= BL_OK)
        return status;
    /* An end counts only with the steps that suit this x. */
    TRY(revisit(solver, true, &changed));
    if (changed)
        status = attempt_step(solver);
    if (status > BL_OK)
        TRY(solver_learn(solver, KNOWS_GRADIENT));
    return status;
}

bl_status bl_solver_solve(bl_solver *solver, bl_callback callback, void *user)
{
    TRY(solver_ready(solver));
    if (solver->choice.is_carried_over)
        TRY(bl_solver_choose_steps(solver));
    solver->has_new_data = false;
    TRY(solver_learn(solver, KNOWS_GRADIENT));
    bl_status status = BL_OK;
    while (status == BL_OK) {
        if (callback && callback(solver, user))
            return BL_STOPPED;
        if (solver->iterations >= solver->asked.options.iters) {
            TRY(solver_ready(solver));
            status = test_convergence(solver);
            return status == BL_OK ? BL_OUT_OF_ITERATIONS : status;
        }
        status = bl_solver_step(solver);
    }
    return status;
}
