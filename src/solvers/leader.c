/* The method of multipliers, around the outer loop. */
#include "solvers/leader.h"

#include "core/vectors.h"
#include "solvers/problem/upper.h"

static bl_status go_on(bl_solver *solver, double miss)
{
    optimizer_renew(&solver->optimizer);
    solver_renew(solver);
    solver_moved(solver);
    solver->quest.last_miss = miss;
    solver->choice.is_made = false;
    solver->iterations++;
    return solver_learn(solver, KNOWS_GRADIENT);
}

/* F may have run off past a constraint only because its term was too soft. */
static bl_status start_again(bl_solver *solver)
{
    constraint_set *set = &solver->phi.model.upper_set;
    TRY(measure_slack(&solver->phi.lower, set, solver->phi.last.y));
    if (largest_violation(set, &(int64_t){0}) < 1 || !stiffen(&solver->phi.lower, set, 1000))
        return BL_UNBOUNDED;
    TRY(upper_start(&solver->phi.model, solver->x));
    project(&solver->set, solver->x);
    return go_on(solver, 0);
}

bl_status meet_upper_constraints(bl_solver *solver, bl_status ending, bool may_move)
{
    lower_level *lower = &solver->phi.lower;
    constraint_set *set = &lower->model->upper_set;
    if (set->size > 0 && ending == BL_UNBOUNDED && may_move)
        return start_again(solver);
    if (set->size == 0 || ending <= BL_OK)
        return ending;
    TRY(solver_learn(solver, KNOWS_GRADIENT));
    TRY(measure_slack(lower, set, solver->phi.last.y));
    const double miss = largest_miss(set);
    const double last_miss = solver->quest.last_miss > 0 ? solver->quest.last_miss : INFINITY;
    const double enough = 10 * tightest(lower);
    if (miss <= enough || (miss <= 100 * enough && miss > 0.5 * last_miss))
        return ending;
    if (!may_move)
        return BL_OK;
    update_multipliers(set);
    if (miss < 0.1 * last_miss || stiffen(lower, set, 10) || miss < 0.9 * last_miss)
        return go_on(solver, miss);
    int64_t worst;
    if (largest_violation(set, &worst) <= 100 * enough)
        return BL_STALLED;
    return fail(&solver->failure, BL_INFEASIBLE,
                "no x near this one meets %s, which is missed by %.3g",
                describe_constraint(set, worst).text, fabs(set->slack[worst]));
}
