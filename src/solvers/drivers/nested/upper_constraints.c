/* The augmented Lagrangian method for the upper constraints. Each minimisation of phi is a round.
 */
#include "solvers/drivers/nested/nested.h"
#include "solvers/problem/model.h"

static bl_status begin_round(nested *self, double violation)
{
    optimizer_renew(&self->optimizer);
    nested_restart(self, 0);
    job_moved(self->job);
    self->so_far.last_violation = violation;
    self->steps.choice.is_made = false;
    self->job->iterations++;
    return job_evaluate(self->job, KNOWS_GRADIENT);
}

/* F may have run off past a constraint only because its term was too soft. */
static bl_status start_again(nested *self)
{
    job *work = self->job;
    constraint_set *set = &work->model.upper_set;
    TRY(measure_slack(&work->lower, set, work->last.y));
    if (largest_violation(set, &(int64_t){0}) < 1 || !raise_penalty(&work->lower, set, 3))
        return BL_UNBOUNDED;
    TRY(upper_start(&work->model, work->x));
    project(&work->set, work->x);
    return begin_round(self, 0);
}

bl_status meet_upper_constraints(nested *self, bl_status ending, bool may_move)
{
    job *work = self->job;
    constraint_set *set = &work->model.upper_set;
    if (set->size > 0 && ending == BL_UNBOUNDED && may_move)
        return start_again(self);
    if (set->size == 0 || ending <= BL_OK)
        return ending;
    TRY(job_evaluate(work, KNOWS_GRADIENT));
    TRY(measure_slack(&work->lower, set, work->last.y));
    const double violation = kkt_residual(set);
    const double last = self->so_far.last_violation;
    multiplier_method rounds = multiplier_method_on(set, 10 * tightest_tolerance(&work->lower));
    rounds.last_violation = last > 0 ? last : INFINITY;
    if (has_met_constraints(&rounds, violation))
        return ending;
    if (!may_move)
        return BL_OK;
    if (next_round(&rounds, &work->lower, violation))
        return begin_round(self, violation);
    int64_t worst;
    if (largest_violation(set, &worst) <= rounds.acceptable)
        return BL_STALLED;
    return fail(&work->failure, BL_INFEASIBLE,
                "no x near this one meets %s, which is missed by %.3g",
                describe_constraint(set, worst).text, fabs(set->slack[worst]));
}
