/* The test for an end. On phi_K it is a small projected gradient. On phi it takes a certificate of
 * stationarity by gradient sampling, which knows no scale and holds at a kink too. */
#include "core/vectors.h"
#include "solvers/drivers/nested/nested.h"
#include "solvers/lower/lower.h"
#include "solvers/outer/gradient_sampling.h"
#include "solvers/outer/list.h"

enum {
    SMOOTHED_STEPS = 10, /* for each barrier parameter: with more, x learns to use its bias */
    MOST_SCANNED = 4,    /* elements of x, since a scan takes some twenty evaluations for each */
    KINKED_ITERATIONS = 5,
    SMOOTH_ITERATIONS = 30, /* within which the last digits come cheaply */
    PROBES_IN_ITERATION = 200,
    RUNAWAY_RISES = 8 /* in a row; fewer happen when momentum overshoots */
};

static const double forcing = 0.01;     /* the lower level's tolerance over the gradient's fall */
static const double runaway_rise = 1e6; /* times the size of F and its gradient at the start */
static const double runaway_fall = 1e3; /* likewise */

static const double smoothing_decay = 0.1, least_smoothing = 1e-7;
static const double printed_share = 5e-7; /* of F: half a unit in its sixth digit */
static const double scan_height = 0.1;    /* of F and its fall: a ridge that a scan still crosses */

static bl_status gradient_norm(job *work, double *norm)
{
    TAKE_VECTORS(&work->space, own, *moved);
    *norm = projected_gradient_norm(&work->set, work->x, work->last.gradient, own.moved);
    return BL_OK;
}

/* The size of the changes in F that matter: its fall so far, unless that dwarfs what is left. */
static double scale_of(const nested *self)
{
    const double upper = fabs(self->job->last.upper);
    const double fall = fabs(self->so_far.first_upper - self->job->last.upper);
    return fall > 0 ? fmin(fall, upper + 1) : upper > 0 ? fmin(upper, 1) : 1;
}

/* The last digits of a piecewise smooth phi can cost twenty times the first. So a solve that has
 * become dear settles for the six that print, unless `tol` asks for more. */
static double share_that_matters(const nested *self)
{
    const job *work = self->job;
    const lower_level *lower = &work->lower;
    const int64_t usual = has_kinks(&work->model) ? KINKED_ITERATIONS : SMOOTH_ITERATIONS;
    const double probes = PROBES_IN_ITERATION * (double)iterations_in_call(work);
    const bool has_lasted =
        iterations_in_call(work) >= usual && !affords(&work->model, 10 * CHEAP_WORK, probes);
    const bool is_dear = isnan(work->asked.options.tol) &&
                         (has_lasted || self->solved.is_dual ||
                          self->phi->work * (double)iterations_in_call(work) > 5 * CHEAP_WORK);
    return fmax(is_dear ? printed_share : 0,
                fmax(tightest_tolerance(lower) / 10, forcing * final_tolerance(lower)));
}

/* A change in F that is too small to pursue: a sliver of that, or its noise. */
static double slack_of(const nested *self)
{
    const outcome *last = &self->job->last;
    return fmax(fmax(share_that_matters(self) * scale_of(self),
                     4 * self->job->lower.epsilon * fabs(last->upper)),
                2 * last->error);
}

double negligible_fall(const nested *self)
{
    const double share = share_that_matters(self);
    if (self->phi->smoothing > 0)
        return forcing * slack_of(self);
    const bool is_coarse = is_implicit(self) && share > tightest_tolerance(&self->job->lower) / 10;
    return is_coarse && isnan(self->job->asked.options.tol) ? share * scale_of(self) : 0;
}

static bool is_test_due_at(const nested *self, double norm)
{
    const double tolerance = self->job->asked.options.tol;
    const convergence *so_far = &self->so_far;
    if (self->phi->smoothing > 0 &&
        iterations_in_call(self->job) % SMOOTHED_STEPS == SMOOTHED_STEPS - 1)
        return true;
    if (!isnan(tolerance) || !is_implicit(self))
        return norm <= (isnan(tolerance) ? usual_gradient_tolerance(&self->job->lower) : tolerance);
    return norm <= so_far->gradient_goal ||
           (so_far->last_fall >= 0 && so_far->last_fall <= forcing * slack_of(self) &&
            pick_optimizer(self)->searches);
}

static void accept(nested *self)
{
    if (self->phi->rules->accept)
        self->phi->rules->accept(self->phi);
}

bl_status note_departure(nested *self, bool *is_test_due)
{
    job *work = self->job;
    convergence *so_far = &self->so_far;
    double norm;
    TRY(gradient_norm(work, &norm));
    const bool is_first = !so_far->has_begun;
    if (is_first)
        *so_far = (convergence){true, work->last.upper,
                                norm, usual_gradient_tolerance(&work->lower) * fmin(norm, 1),
                                -1,   .last_violation = so_far->last_violation};
    for (int64_t i = 0; i < work->size; i++)
        self->steepest[i] = fmax(is_first ? 0 : self->steepest[i], fabs(work->last.gradient[i]));
    work->end.error = NAN;
    work->end.scale = scale_of(self);
    self->phi->scale = is_first ? 0 : work->end.scale;
    self->is_level = work->end.is_certified = false;
    self->trial_obstacle = self->doubt.status = work->end.doubt.status = BL_OK;
    accept(self);
    /* Far from the end of a solve, a rough lower level will do. */
    const double rough = fmin(forcing * norm / so_far->first_gradient, ROUGH_TOLERANCE);
    self->phi->tolerance = fmax(work->is_solving && self->blocks.count <= 1 ? rough : 0,
                                final_tolerance(&work->lower));
    *is_test_due = is_test_due_at(self, norm);
    return BL_OK;
}

bl_status note_arrival(nested *self, double earlier_upper)
{
    job *work = self->job;
    convergence *so_far = &self->so_far;
    const double upper = work->last.upper;
    const double first = so_far->first_upper;
    accept(self);
    if (!so_far->has_begun)
        return BL_OK;
    so_far->last_fall = fabs(earlier_upper - upper);
    so_far->rises = upper > earlier_upper ? so_far->rises + 1 : 0;
    const double sign = sign_of(&work->model, BL_UPPER_LEVEL);
    if (upper > first + runaway_rise * (fabs(first) + so_far->first_gradient) &&
        so_far->rises >= RUNAWAY_RISES)
        return fail(&work->failure, BL_DIVERGED,
                    "the outer steps blow up: F has gone from %g to %g. Lower lr", sign * first,
                    sign * upper);
    if (vector_largest(work->size, work->x) > pow(work->lower.epsilon, -1.5) &&
        first - upper > runaway_fall * fabs(first) && upper < 0)
        return fail_unbounded(&work->model, BL_UPPER_LEVEL, "", &work->model.x, work->x);
    return BL_OK;
}

static bl_status return_to(job *work, const double *x)
{
    memmove(work->x, x, (size_t)work->size * sizeof *x);
    job_moved(work);
    return job_evaluate(work, KNOWS_GRADIENT);
}

static bl_status go_on_from_lower_point(nested *self, double earlier_upper)
{
    double norm;
    TRY(gradient_norm(self->job, &norm));
    self->job->iterations++;
    self->so_far.gradient_goal = fmin(self->so_far.gradient_goal, forcing * norm / 10);
    return note_arrival(self, earlier_upper);
}

bl_status change_units(nested *self, double least_gain)
{
    job *work = self->job;
    const double upper = work->last.upper;
    const double extent = fmax(fabs(self->so_far.first_upper - upper), fabs(upper));
    const objective function = nested_objective(self);
    if (!is_implicit(self) || pick_optimizer(self) != &optimizer_long_lbfgs)
        return BL_STALLED;
    const bl_status status = try_units(&function, &work->space, self->steepest, extent,
                                       fmax(least_gain, slack_of(self) / forcing), self->units);
    if (status != BL_OK)
        return status;
    optimizer_renew(&self->optimizer);
    return go_on_from_lower_point(self, upper);
}

/* F falls toward points where it cannot be evaluated. */
static bl_status end_at_wall(nested *self, bool may_move)
{
    if (self->trial_obstacle && may_move) {
        nested_restart(self, self->trial_obstacle);
        return job_evaluate(self->job, KNOWS_GRADIENT);
    }
    if (self->doubt.status != BL_LINEAR_SOLVE_FAILED)
        return BL_STALLED;
    return (self->job->failure = self->doubt).status;
}

static bl_status claim(nested *self, const certificate *found)
{
    job *work = self->job;
    const double largest_error =
        is_double(&work->lower) ? 1e-6 : 1e-3; /* half the digits that print */
    work->end.error = found->error;
    self->is_level = found->is_level;
    self->doubt.status = BL_OK;
    TRY(safe_step(&work->lower, work->last.y, &work->last.schedule[BL_LOWER_STEP]));
    if (found->finding == FOUND_LOWER && !work->method->rules->at_solution)
        return BL_OK;
    if (found->finding == FOUND_LOWER)
        return fail(&self->doubt, BL_STALLED,
                    "%s's truncated hypergradient is 0 here, but the true one is not, and F is "
                    "lower by %.3g nearby. Raise truncate, or use rhg",
                    work->method->name, found->error);
    if (found->error > largest_error * (fmin(scale_of(self), 1) + fabs(work->last.upper)))
        return fail(&self->doubt, BL_STALLED,
                    "rounding in the lower level, or a jump of y, leaves F uncertain by %.3g. "
                    "Rescale the problem, or add a small penalty on y",
                    found->error);
    work->end.is_certified = true;
    return BL_CONVERGED;
}

/* For a way down that is too faint, or lies past a shallow ridge. */
static bl_status look_farther(nested *self, const double *x, bool *is_lower)
{
    job *work = self->job;
    const double upper = work->last.upper;
    const double slack = slack_of(self) / forcing;
    const objective function = nested_objective(self);
    TAKE_VECTORS(&work->space, own, *start);
    TRY(upper_start(&work->model, own.start));
    TRY(leave_plateau(&function, &work->space, own.start, self->steepest, slack, is_lower));
    if (!*is_lower && has_kinks(&work->model) && work->size <= MOST_SCANNED &&
        !self->solved.is_dual && self->phi->work < CHEAP_WORK / 2 &&
        affords(&work->model, 10 * CHEAP_WORK, 20.0 * PROBES_IN_ITERATION)) {
        const double height = scan_height * (fabs(upper) + fabs(self->so_far.first_upper - upper));
        TRY(return_to(work, x));
        TRY(scan_axes(&function, &work->space, slack, height, is_lower));
    }
    return *is_lower ? BL_OK : return_to(work, x);
}

static bl_status test_stationarity(nested *self, bool may_move)
{
    job *work = self->job;
    const double upper = work->last.upper;
    const bool may_go_on = may_move && !work->method->rules->at_solution;
    objective function = nested_objective(self);
    certificate found;
    TAKE_VECTORS(&work->space, own, *x);
    vector_copy(work->size, own.x, work->x);
    const bl_status status = may_go_on ? change_units(self, 0) : BL_STALLED;
    if (status != BL_STALLED || work->is_scouting)
        return status != BL_STALLED ? status : BL_CONVERGED;
    function.gradient = self->phi->untruncated;
    self->doubt.status = BL_OK;
    TRY(gradient_sampling(&function, &work->space, slack_of(self), &found));
    if (found.finding == FOUND_LOWER && may_go_on)
        return go_on_from_lower_point(self, upper);
    TRY(return_to(work, own.x));
    if (found.finding == FOUND_WALL)
        return end_at_wall(self, may_move);
    bool is_lower = false;
    if (may_go_on)
        TRY(look_farther(self, own.x, &is_lower));
    if (!is_lower)
        return claim(self, &found);
    optimizer_renew(&self->optimizer);
    return go_on_from_lower_point(self, upper);
}

/* The outer loop follows the barrier parameter down, and keeps what it has learned of phi. */
static bl_status smooth_less(nested *self)
{
    const double smoothing = self->phi->smoothing * smoothing_decay;
    self->phi->smoothing = smoothing < least_smoothing ? 0 : smoothing;
    self->so_far.last_fall = -1;
    self->job->iterations++;
    implicit_outdate(&self->solved);
    return return_to(self->job, self->job->x);
}

bl_status test_for_end(nested *self, bool is_test_due, bool may_move)
{
    job *work = self->job;
    double norm;
    TRY(job_evaluate(work, KNOWS_GRADIENT));
    if (self->phi->smoothing > 0)
        return may_move ? smooth_less(self) : BL_OK;
    self->phi->tolerance = final_tolerance(&work->lower);
    if (is_implicit(self))
        TRY(return_to(work, work->x));
    if (!is_implicit(self))
        return is_test_due ? BL_CONVERGED : BL_STALLED;
    accept(self);
    TRY(gradient_norm(work, &norm));
    if (isnan(work->asked.options.tol) || !is_test_due || work->method->rules->at_solution ||
        !is_test_due_at(self, norm))
        return test_stationarity(self, may_move);
    work->end.error = fmax(slack_of(self), self->so_far.last_fall);
    work->end.is_certified = true; /* to the user's own tolerance */
    return BL_CONVERGED;
}
