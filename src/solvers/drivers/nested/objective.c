/* Evaluates phi for the outer loop, and picks the optimiser that suits it. */
#include "core/vectors.h"
#include "solvers/drivers/nested/nested.h"
#include "solvers/outer/list.h"

void nested_restart(nested *self, int obstacle)
{
    implicit_outdate(&self->solved);
    self->obstacle = self->why_unrolled ? 0 : obstacle;
    self->phi = self->why_unrolled || obstacle ? &self->steps.phi : &self->solved.phi;
    self->so_far = (convergence){0};
    if (obstacle) {
        fail(&self->job->why_unsolved, BL_UNSOLVED, "%s", obstacle_text(obstacle));
        optimizer_free(&self->optimizer);
        job_forget_results(self->job);
    }
}

bl_status nested_evaluate(void *state, knowledge wanted)
{
    nested *self = state;
    job *work = self->job;
    bl_status status = self->phi->rules->evaluate(self->phi, wanted);
    if (is_implicit(self) && self->solved.obstacle && !self->is_trial) {
        if (self->solved.obstacle <= NO_DERIVATIVE && !work->is_solving && !work->is_stepping)
            return job_fail_unsolved(work, obstacle_text(self->solved.obstacle));
        nested_restart(self, self->solved.obstacle);
        status = self->phi->rules->evaluate(self->phi, wanted);
    }
    TRY(status);
    work->upper = work->last.upper;
    if (!is_implicit(self))
        work->last.standing =
            self->obstacle && self->obstacle <= NO_DERIVATIVE ? Y_IS_UNSOLVED : Y_IS_UNKNOWN;
    constraint_set *set = &work->model.upper_set;
    if (set->size > 0) {
        TRY(value_and_gradient(&work->lower, work->model.bare_upper, work->last.y, &work->upper,
                               NULL));
        TRY(measure_slack(&work->lower, set, work->last.y));
        vector_copy(set->size, work->last.upper_multipliers, set->updated);
    }
    work->knows = is_implicit(self) ? KNOWS_GRADIENT : wanted;
    return BL_OK;
}

static bl_status evaluate_trial(void *context)
{
    nested *self = context;
    job_moved(self->job);
    self->is_trial = true;
    const bl_status status = job_evaluate(self->job, KNOWS_GRADIENT);
    self->is_trial = false;
    if (status < 0) {
        self->trial_obstacle = self->solved.obstacle;
        self->doubt = self->job->failure;
    }
    return status;
}

objective nested_objective(nested *self)
{
    job *work = self->job;
    return (objective){.set = &work->set,
                       .x = work->x,
                       .value = &work->last.upper,
                       .gradient = work->last.gradient,
                       .epsilon = work->lower.epsilon,
                       .noise = (self->phi->smoothing > 0 ? 0.001 : 1) * work->last.error +
                                work->last.rounding,
                       .evaluate = evaluate_trial,
                       .context = self,
                       .units = is_implicit(self) && self->units[0] > 0 ? self->units : NULL,
                       &self->blocks,
                       split_phi,
                       self->block_values};
}

/* A line search needs the hypergradient to be the gradient of the F that it sees. */
const optimizer_rules *pick_optimizer(const nested *self)
{
    const model *of = &self->job->model;
    const options *settings = of->options;
    const method *used = self->job->method->rules;
    const bool replays_all = used->replayed(settings) >= unrolled_steps(settings) &&
                             !used->is_approximate && !settings->warm_start &&
                             !of->asked->tasks.load && !draws_batches(of);
    const bool is_gradient = is_implicit(self) ? !used->at_solution : replays_all;
    const optimizer_rules *rules = optimizer_at(settings->optimizer);
    if (!rules)
        rules = used->optimizer ? used->optimizer
                : is_gradient   ? &optimizer_lbfgs
                                : &optimizer_adam;
    if (!is_implicit(self) || rules != &optimizer_lbfgs)
        return rules;
    return self->blocks.count > 1 ? &optimizer_partitioned : &optimizer_long_lbfgs;
}
