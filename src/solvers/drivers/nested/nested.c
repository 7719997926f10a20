/* The double loop of Franceschi et al. (2018). With K = auto it is Pedregosa's HOAG (2016), but the
 * lower level's tolerance follows the hypergradient, and not a fixed sequence. */
#include "solvers/drivers/nested/nested.h"

#include "core/memory.h"
#include "core/vectors.h"
#include "solvers/problem/prox.h"

#include <stdlib.h>

enum {
    UNITS_PAUSE = 16 /* iterations between looks at the units of x */
};

static bl_status build(void *state, job *work)
{
    nested *self = state;
    const hypergradient phi = {.lower = &work->lower, .method = work->method, .last = &work->last};
    self->job = work;
    self->solved = implicit_of(phi);
    TRY(unrolled_build(&self->steps, phi));
    self->steepest = allocate_zeroed(2 * work->model.x.size, sizeof(double));
    if (!self->steepest)
        return fail_memory(&work->failure);
    self->units = self->steepest + work->model.x.size;
    self->why_unrolled = why_not_implicit(&work->model, work->method->rules);
    nested_restart(self, 0);
    return find_partition(self);
}

static void release(void *state)
{
    nested *self = state;
    optimizer_free(&self->optimizer);
    implicit_free(&self->solved);
    unrolled_free(&self->steps);
    free(self->steepest);
    free(self->blocks.first);
    free(self->block_values);
}

/* Before x changes: with a warm start, lets the next run begin where the last one ended. */
static void keep_warm(nested *self)
{
    unroll *steps = &self->steps.unroll;
    if (!steps->warm_y.size || self->job->knows == KNOWS_NOTHING)
        return;
    variables_store(&steps->warm_y, self->job->last.y);
    set_setting(&steps->schedules, IS_WARM, 1);
}

static void take_start(nested *self)
{
    const model *of = &self->job->model;
    const int64_t offset = declaration_of(of->graph, self->job->last_written).offset;
    keep_warm(self);
    if (self->steps.unroll.warm_y.size)
        variables_store_part(&self->steps.unroll.warm_y, offset, of->written.numbers + offset,
                             bl_size(of->graph, self->job->last_written));
    optimizer_renew(&self->optimizer);
    implicit_forget(&self->solved);
    nested_restart(self, 0);
}

static bl_status notice(void *state, event what)
{
    nested *self = state;
    if (what != THREADS_CHANGED && what != OPTIMIZER_CHANGED) {
        self->solved.phi.tolerance = tightest_tolerance(&self->job->lower);
        if (self->solved.phi.smoothing > 0)
            implicit_outdate(&self->solved);
        self->solved.phi.smoothing = 0;
    }
    switch (what) {
    case X_WILL_CHANGE:
        keep_warm(self);
        self->so_far = (convergence){0};
        if (self->obstacle && self->obstacle <= NO_DERIVATIVE)
            nested_restart(self, 0);
        return implicit_forget_path(&self->solved);
    case MEND_ASKED:
        optimizer_renew(&self->optimizer);
        nested_restart(self, 0);
        return is_implicit(self) ? implicit_offer(&self->solved, self->job->offered_y) : BL_OK;
    case START_CHANGED:
        take_start(self);
        break;
    case DATA_CHANGED:
        nested_restart(self, 0);
        self->has_new_data = true;
        return carry_over(&self->steps);
    case MEMBER_CHANGED:
        implicit_forget(&self->solved);
        nested_restart(self, 0);
        self->steps.choice = (choice){.x = self->steps.choice.x};
        break;
    case RESULTS_CHANGED:
        nested_restart(self, 0);
        self->steps.choice.is_made &= self->steps.choice.steps == self->job->asked.options.steps;
        break;
    case OPTIMIZER_CHANGED:
        optimizer_free(&self->optimizer);
        break;
    case THREADS_CHANGED:
        return unroll_renew_tapes(&self->steps.unroll);
    case EVALUATION_ASKED:
        implicit_outdate(&self->solved);
        break;
    case STEP_SIZES_ASKED:
        if (is_implicit(self) || !has_automatic_steps(&self->steps.unroll.schedules))
            break;
        job_forget_results(self->job);
        return choose_step_sizes(&self->steps);
    }
    return BL_OK;
}

/* Chooses the steps again if x has left where they were chosen, and tells if phi_K is a new one. */
static bl_status revisit(nested *self, bool however_near, bool *changed)
{
    *changed = false;
    if (is_implicit(self) || !has_left_step_sizes(&self->steps, however_near))
        return BL_OK;
    self->job->knows = KNOWS_NOTHING;
    self->job->diagnosis.is_made = false;
    TRY(choose_again(&self->steps, changed));
    if (*changed) {
        optimizer_renew(&self->optimizer);
        self->so_far.rises = 0;
    }
    return BL_OK;
}

static bl_status undo(job *work, bl_status status, const double *came_from)
{
    work->iterations--;
    vector_copy(work->size, work->x, came_from);
    job_moved(work);
    return status;
}

/* Undoes a step that failed, unless other inner steps mend it. */
static bl_status settle(nested *self, bl_status status, const double *came_from)
{
    bool changed = false;
    if (status == BL_DIVERGED && revisit(self, true, &changed) == BL_OK && changed)
        status = job_evaluate(self->job, KNOWS_GRADIENT);
    return status == BL_OK ? BL_OK : undo(self->job, status, came_from);
}

static bl_status start_optimizer(nested *self)
{
    return optimizer_start(&self->optimizer, pick_optimizer(self), self->job->size,
                           &self->job->failure);
}

static bl_status advance(nested *self, double *came_from)
{
    job *work = self->job;
    const options *settings = &work->asked.options;
    TRY(start_optimizer(self));
    const optimizer_rules *rules = self->optimizer.rules;
    keep_warm(self);
    if (settings->warm_start && rules->searches && !is_implicit(self)) {
        work->knows = KNOWS_NOTHING;
        TRY(job_evaluate(work, KNOWS_GRADIENT));
    }

    objective function = nested_objective(self);
    function.negligible = negligible_fall(self);
    const double upper = *function.value;
    const outer_step now = {settings->lr, work->iterations++ - work->call_began_at, settings->iters,
                            task_count(&work->model)};
    /* The next data would make the results at the new x useless. Processes must all run or none. */
    const bool puts_off =
        self->has_new_data && !rules->searches && work->model.graph->processes.count == 1;
    self->has_new_data = false;
    vector_copy(work->size, came_from, work->x);
    bl_status status = rules->step(&function, &now, self->optimizer.memory);
    if (status == BL_OK && !rules->searches) {
        job_moved(work);
        status = puts_off ? job_ready(work) : job_evaluate(work, KNOWS_GRADIENT);
        work->is_put_off = puts_off;
    }
    status = settle(self, status, came_from);
    if (status != BL_OK || puts_off)
        return status;
    status = note_arrival(self, upper);
    return status == BL_OK ? BL_OK : undo(work, status, came_from);
}

/* Without room for where x came from, it does not move. */
static bl_status attempt_step(nested *self, double *came_from)
{
    bool is_test_due;
    TRY(job_evaluate(self->job, KNOWS_GRADIENT));
    TRY(note_departure(self, &is_test_due));
    if (is_test_due)
        return test_for_end(self, true, came_from != NULL);
    bl_status status = BL_STALLED;
    if (came_from && self->job->iterations % UNITS_PAUSE == UNITS_PAUSE - 1)
        status = change_units(self, 10 * self->so_far.last_fall);
    if (status == BL_STALLED)
        status = came_from ? advance(self, came_from) : BL_OK;
    return status == BL_STALLED ? test_for_end(self, false, true) : status;
}

static bl_status move(nested *self)
{
    job *work = self->job;
    const bool was_put_off = work->is_put_off;
    bool changed;
    TAKE_VECTORS(&work->space, own, *came_from);
    bl_status status = revisit(self, false, &changed);
    if (status == BL_OK)
        status = job_evaluate(work, KNOWS_GRADIENT);
    TRY(was_put_off && status == BL_DIVERGED ? settle(self, status, own.came_from) : status);
    status = attempt_step(self, own.came_from);
    if (status <= BL_OK)
        return status;
    /* An end counts only with the steps that suit this x. */
    TRY(revisit(self, true, &changed));
    if (changed)
        status = attempt_step(self, own.came_from);
    if (status > BL_OK)
        TRY(job_evaluate(work, KNOWS_GRADIENT));
    if (status == BL_STALLED)
        work->end.doubt = self->doubt;
    return status;
}

static bl_status step(void *state, bool may_move)
{
    nested *self = state;
    job *work = self->job;
    const int64_t iterations = work->iterations;
    TAKE_VECTORS(&work->space, before, *x);
    vector_copy(work->size, before.x, work->x);
    const bl_status status =
        meet_upper_constraints(self, may_move ? move(self) : attempt_step(self, NULL), may_move);
    /* A trial may fail where another succeeded, even on coming back to x. */
    const int obstacle = status == BL_DIVERGED && is_implicit(self) ? self->solved.obstacle : 0;
    if (status != BL_INTERRUPTED && !obstacle)
        return status;
    work->iterations = iterations + 1;
    TRY(undo(work, obstacle ? BL_OK : status, before.x));
    nested_restart(self, obstacle);
    return job_evaluate(work, KNOWS_GRADIENT);
}

static bl_status begin(void *state)
{
    nested *self = state;
    job *work = self->job;
    self->has_new_data = false;
    if (self->steps.choice.is_carried_over)
        TRY(notice(self, STEP_SIZES_ASKED));
    if (work->iterations == 0 && work->asked.options.iters > 0 && self->blocks.count <= 1)
        self->solved.phi.tolerance = ROUGH_TOLERANCE;
    TRY(job_evaluate(work, KNOWS_GRADIENT));
    if (!is_implicit(self) || self->so_far.has_begun || self->phi->smoothing > 0 ||
        work->asked.options.iters == 0 || work->asked.variant == STEERS)
        return BL_OK;
    TRY(implicit_smooth(&self->solved));
    work->knows = self->phi->smoothing > 0 ? KNOWS_NOTHING : work->knows;
    return job_evaluate(work, KNOWS_GRADIENT);
}

static bl_status transfer(void *state, archive *stored)
{
    nested *self = state;
    convergence *so_far = &self->so_far;
    constraint_set *set = &self->job->model.upper_set;
    bool has_given_up = self->obstacle != 0 && !stored->is_reading;
    archive_flag(stored, "fixed steps", &has_given_up);
    if (stored->is_reading) {
        optimizer_free(&self->optimizer);
        implicit_forget(&self->solved);
        nested_restart(self, has_given_up ? RESUMED_WITH_STEPS : 0);
    }
    TRY(start_optimizer(self));
    if (archive_numbers(stored, "optimizer", self->optimizer.memory, self->optimizer.memory_size) &&
        self->optimizer.memory_size > 0)
        archive_expect_count(stored, *self->optimizer.memory);
    archive_flag(stored, "has begun", &so_far->has_begun);
    archive_numbers(stored, "first F", &so_far->first_upper, 1);
    archive_numbers(stored, "first gradient", &so_far->first_gradient, 1);
    archive_numbers(stored, "gradient goal", &so_far->gradient_goal, 1);
    archive_numbers(stored, "last fall", &so_far->last_fall, 1);
    archive_count(stored, "rises", &so_far->rises);
    archive_numbers(stored, "steepest slopes", self->steepest, self->job->size);
    archive_numbers(stored, "units", self->units, self->job->size);
    archive_variables(stored, "upper multipliers", &set->multipliers);
    archive_variables(stored, "upper penalty", &set->penalty);
    archive_numbers(stored, "last violation", &so_far->last_violation, 1);
    TRY(self->steps.phi.rules->transfer(&self->steps.phi, stored));
    return is_implicit(self) ? self->phi->rules->transfer(self->phi, stored) : BL_OK;
}

static bl_status explain(void *state, diagnosis *found)
{
    return nested_explain(state, false, found);
}

static bl_status check(void *state, double *error)
{
    nested *self = state;
    TRY(notice(self, EVALUATION_ASKED));
    self->job->knows = KNOWS_NOTHING;
    self->job->is_stepping = true; /* steps that stand in for a solve have a gradient too */
    const bl_status status = nested_evaluate(self, KNOWS_GRADIENT);
    self->job->is_stepping = false;
    TRY(status);
    return check_gradient(self->phi, error);
}

bl_status nested_check_apart(nested *self, bool holds_own, double *error)
{
    TRY(check(self, error));
    self->job->knows = holds_own ? KNOWS_NOTHING : self->job->knows;
    return job_evaluate(self->job, KNOWS_GRADIENT);
}

static bl_status profile(void *state, FILE *text)
{
    nested *self = state;
    if (!self->steps.choice.is_made) {
        job_forget_results(self->job);
        TRY(choose_step_sizes(&self->steps));
    }
    return profile_tape(&self->steps.unroll, text);
}

const driver nested_driver = {"nested",
                              .state_size = sizeof(nested),
                              .build = build,
                              .release = release,
                              .notice = notice,
                              .evaluate = nested_evaluate,
                              .begin = begin,
                              .step = step,
                              .transfer = transfer,
                              .explain = explain,
                              .check = check,
                              .profile = profile};
