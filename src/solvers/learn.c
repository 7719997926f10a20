/* Finding F and the hypergradient at x: in the limit, or from unrolled steps. */
#include "solvers/outer/list.h"
#include "solvers/solver.h"

bl_status solver_start_limit(bl_solver *solver)
{
    phi *of = &solver->phi;
    if (of->limit.unroll)
        return BL_OK;
    const bl_status status = limit_init(&of->limit, &of->lower, &of->unroll);
    if (status < 0)
        limit_free(&of->limit);
    return status;
}

void solver_give_up(bl_solver *solver, int obstacle)
{
    solver->gave_up = obstacle;
    solver->course = (course){0};
    optimizer_free(&solver->optimizer);
    solver_forget_results(solver);
}

static bl_status run_steps(bl_solver *solver, knowledge wanted)
{
    const int64_t steps = unrolled_steps(&solver->asked.options);
    if (!solver->choice.is_made)
        TRY(choose_steps(&solver->choice, &solver->phi));
    const bl_status status = phi_run(&solver->phi, steps, wanted);
    if (status != BL_DIVERGED || !solver->choice.is_carried_over)
        return status;
    TRY(choose_steps(&solver->choice, &solver->phi));
    return phi_run(&solver->phi, steps, wanted);
}

bl_status solver_learn(bl_solver *solver, knowledge wanted)
{
    TRY(solver_ready(solver));
    if (solver->knows >= wanted)
        return BL_OK;
    solver->knows = KNOWS_NOTHING;
    if (takes_limit(solver)) {
        limit *exact = &solver->phi.limit;
        TRY(solver_start_limit(solver));
        const bl_status status = limit_run(exact, &solver->phi.last);
        if (exact->obstacle && !solver->is_trying)
            solver_give_up(solver, exact->obstacle);
        else
            TRY(status);
    }
    if (!takes_limit(solver))
        TRY(run_steps(solver, wanted));
    solver->knows = takes_limit(solver) ? KNOWS_GRADIENT : wanted;
    solver->came_from = NULL;
    return BL_OK;
}

static bl_status learn_afresh(bl_solver *solver, knowledge wanted)
{
    if (!solver)
        return BL_BAD_ARGUMENT;
    solver->knows = KNOWS_NOTHING;
    limit_outdate(&solver->phi.limit);
    return solver_learn(solver, wanted);
}

bl_status bl_solver_evaluate(bl_solver *solver)
{
    return learn_afresh(solver, KNOWS_VALUES);
}

bl_status bl_solver_hypergradient(bl_solver *solver)
{
    return learn_afresh(solver, KNOWS_GRADIENT);
}

bl_status bl_solver_choose_steps(bl_solver *solver)
{
    TRY(solver_ready(solver));
    if (has_automatic_steps(&solver->phi.unroll.schedules))
        solver_forget_results(solver);
    return choose_steps(&solver->choice, &solver->phi);
}

static bl_status evaluate_trial(void *context)
{
    bl_solver *solver = context;
    solver_moved(solver);
    solver->is_trying = true;
    const bl_status status = solver_learn(solver, KNOWS_GRADIENT);
    solver->is_trying = false;
    if (status < 0) {
        solver->conclusion.obstacle = solver->phi.limit.obstacle;
        solver->conclusion.doubt = solver->failure;
    }
    return status;
}

objective solver_objective(bl_solver *solver)
{
    const phi *of = &solver->phi;
    return (objective){.set = &solver->set,
                       .x = solver->x,
                       .value = &of->last.upper,
                       .gradient = of->last.gradient,
                       .epsilon = of->lower.epsilon,
                       .noise = takes_limit(solver)
                                    ? of->limit.latest.head->error + of->limit.latest.head->rounding
                                    : 0,
                       .evaluate = evaluate_trial,
                       .context = solver};
}

/* A line search needs the hypergradient to be the gradient of the F that it sees. */
const optimizer_rules *pick_optimizer(const bl_solver *solver, bool in_limit)
{
    const options *settings = &solver->asked.options;
    const method *used = solver->phi.unroll.method;
    const bool replays_all = used->replayed(settings) >= unrolled_steps(settings) &&
                             !used->is_approximate && !settings->warm_start &&
                             !solver->asked.tasks.load && !draws_batches(&solver->phi.model);
    const bool is_gradient = in_limit ? !used->in_limit : replays_all;
    const optimizer_rules *rules = optimizer_at(settings->optimizer);
    if (!rules)
        rules = used->optimizer ? used->optimizer
                : is_gradient   ? &optimizer_lbfgs
                                : &optimizer_adam;
    return in_limit && rules == &optimizer_lbfgs ? &optimizer_long_lbfgs : rules;
}

bl_status solver_start_optimizer(bl_solver *solver)
{
    return optimizer_start(&solver->optimizer, pick_optimizer(solver, takes_limit(solver)),
                           solver->size, &solver->failure);
}
