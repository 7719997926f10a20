/* Finding F and the hypergradient at x: in the limit, or from unrolled steps. */
#include "core/vectors.h"
#include "solvers/outer/list.h"
#include "solvers/single_loop.h"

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

/* Solving the lower level again could end at another response. Where the answer lies at a kink or
 * a jump of y, phi has no gradient, so this gives that of the conditions' Lagrangian: 0. */
static bl_status take_answer(bl_solver *solver)
{
    const search_record *record = &solver->quest.record;
    phi *of = &solver->phi;
    dense_rows rows;
    double upper_multipliers[MOST_ROWS];
    TRY(solver_rows(solver, &rows));
    vector_copy(rows.y_size, of->last.y, record->best.z + rows.x_size);
    vector_fill(rows.x_size, of->last.gradient, 0);
    vector_fill(SCHEDULE_COUNT, of->last.schedule, NAN);
    unscale_multipliers(&rows, &of->model.lower_set, record->best.z + rows.size,
                        of->last.multipliers);
    unscale_multipliers(&rows, &of->model.upper_set, record->upper_multipliers, upper_multipliers);
    if (of->model.upper_set.size > 0)
        variables_store(&of->model.upper_set.multipliers, upper_multipliers);
    of->last.upper = solver->bare_upper = record->best.upper / rows.scale[ROW_UPPER];
    of->last.lower = record->best.f / rows.scale[ROW_LOWER];
    solver->knows = KNOWS_GRADIENT;
    return BL_OK;
}

static bl_status learn(bl_solver *solver, knowledge wanted)
{
    solver->knows = KNOWS_NOTHING;
    if (is_single_loop(solver))
        return single_loop_learn(solver);
    if (holds_answer(solver))
        return take_answer(solver);
    if (takes_limit(solver)) {
        limit *exact = &solver->phi.limit;
        TRY(phi_start_limit(&solver->phi));
        const bl_status status = limit_run(exact, &solver->phi.last);
        if (exact->obstacle && !solver->is_trying)
            solver_give_up(solver, exact->obstacle);
        else
            TRY(status);
    }
    if (!takes_limit(solver))
        TRY(run_steps(solver, wanted));
    solver->bare_upper = solver->phi.last.upper;
    if (solver->phi.model.upper_set.size > 0)
        TRY(slope_of(&solver->phi.lower, solver->phi.model.bare_upper, solver->phi.last.y,
                     &solver->bare_upper, NULL));
    solver->knows = takes_limit(solver) ? KNOWS_GRADIENT : wanted;
    solver->came_from = NULL;
    return BL_OK;
}

bl_status solver_learn(bl_solver *solver, knowledge wanted)
{
    TRY(solver_ready(solver));
    if (solver->knows >= wanted)
        return BL_OK;
    fault *singularity = &solver->phi.model.singularity;
    singularity->status = BL_OK;
    const bl_status status = learn(solver, wanted);
    if (status != BL_DIVERGED || singularity->status == BL_OK)
        return status;
    solver->failure = *singularity;
    return singularity->status;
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
    TRY(solver_ready(solver));
    if (is_single_loop(solver))
        return fail(&solver->failure, BL_BAD_OPTION,
                    "%s has no hypergradient at a fixed x, only an estimate that improves as it "
                    "steps; use cg or bda",
                    solver->phi.unroll.name);
    return learn_afresh(solver, KNOWS_GRADIENT);
}

bl_status bl_solver_choose_steps(bl_solver *solver)
{
    TRY(solver_ready(solver));
    solver->phi.loop.pace.review_at = 0;
    if (is_single_loop(solver))
        return BL_OK;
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
