/* Runs the inner steps, and says why where they fail. */
#include "solvers/hypergradient/unrolled.h"

#include "core/vectors.h"
#include "solvers/lower/lower.h"
#include "solvers/problem/model.h"

/* Leaves the start in the results' y. */
static bl_status check_start(unrolled *of)
{
    double value;
    TRY(lower_start(of->unroll.model, of->phi.last->y));
    TRY(keep_in_bounds(of->phi.lower, of->phi.last->y));
    TRY(value_and_gradient(of->phi.lower, of->phi.lower->f, of->phi.last->y, &value, NULL));
    if (isnan(value))
        return fail(of->unroll.model->failure, BL_DIVERGED, "%s",
                    lower_ending_text(LOWER_UNDEFINED));
    return BL_OK;
}

/* Adds the likely cause to the message of inner steps that diverged. */
static bl_status explain_divergence(unrolled *of)
{
    const double step = of->phi.last->schedule[BL_LOWER_STEP];
    curvatures sampled = NONE_SAMPLED;
    TRY(check_start(of));
    TRY(sample_curvature(of->phi.lower, of->phi.lower->fully_active, of->phi.last->y, false,
                         &sampled));
    double largest = 2 / spectral_radius(sampled.lower);
    if (step > largest)
        return fail(of->unroll.model->failure, BL_DIVERGED,
                    "%s: lower-step %g is above 2/L_f, about %.2g",
                    of->unroll.model->failure->message, step, largest);
    return fail(of->unroll.model->failure, BL_DIVERGED,
                "%s: y is not finite. A step may be too large, f unbounded below, or y outside a "
                "function's domain",
                of->unroll.model->failure->message);
}

/* The fixed point of one step would leave the multipliers out. */
static bl_status through_active_set(unrolled *of)
{
    lower_solver *solver = &of->adjoint;
    TAKE_VECTORS(&of->phi.lower->space, own, *v);
    TAKE_ITERATE(&of->phi.lower->space, at);
    sensitivity found = {.v = own.v, .gradient = of->phi.last->gradient};
    vector_fill(of->unroll.model->y.size, own.v, 0);
    vector_copy(of->unroll.model->y.size, at.y, of->phi.last->y);
    TRY(lower_solver_init(solver, of->phi.lower));
    TRY(lower_solver_begin(solver, tightest_tolerance(of->phi.lower), USUAL_BUDGET));
    TRY(evaluate_iterate(&solver->bounds, of->unroll.model->curved, &at));
    TRY(differentiate(solver, of->unroll.model->curved, &at, at.y, &found));
    if (found.solve.outcome == SOLVE_DONE)
        return BL_OK;
    return fail(of->unroll.model->failure, BL_LINEAR_SOLVE_FAILED,
                "%s: the linear solve on the constraints that bind at y_K failed, as when the "
                "lower level has many solutions",
                of->unroll.name);
}

static bl_status implicit_gradient(unrolled *of)
{
    if (of->unroll.model->lower_set.size > 0)
        return through_active_set(of);
    const linearised at = {of->phi.lower, of->phi.lower->f, of->phi.last->y,
                           of->phi.last->schedule[BL_LOWER_STEP]};
    const bl_status status = of->unroll.method->implicit(&at, of->phi.last->gradient);
    if (status != BL_LINEAR_SOLVE_FAILED)
        return status;
    return fail(of->unroll.model->failure, status, "%s: %s", of->unroll.name,
                of->unroll.model->failure->message);
}

bl_status run_inner_steps(unrolled *of, int64_t steps, knowledge wanted)
{
    const method *used = of->unroll.method;
    model_refresh(of->unroll.model);
    of->phi.last->steps = steps;
    of->phi.last->error = of->phi.last->rounding = 0;
    if (!of->unroll.model->is_smooth)
        TRY(y_bounds_read(&(y_bounds){0}, of->phi.lower));
    if (wanted == KNOWS_GRADIENT && of->unroll.model->options->adapt)
        return fail(of->unroll.model->failure, BL_BAD_OPTION,
                    "there is no hypergradient while adapt is on");
    bl_status status =
        run_batch(&of->unroll, steps, wanted == KNOWS_GRADIENT && !used->implicit, of->phi.last);
    if (status < 0 && status != BL_DIVERGED)
        return status;
    store_multipliers(&of->unroll.model->lower_set, of->phi.last->multipliers);
    for (int which = 0; which < (of->unroll.schedules.reads_upper ? SCHEDULE_COUNT : 1); which++)
        if (schedule_is_formula(of->unroll.model->options, (bl_schedule)which))
            TRY(check_schedule_value((bl_schedule)which, of->phi.last->schedule[which], steps,
                                     of->unroll.model->failure));
    if (status == BL_DIVERGED)
        return explain_divergence(of);
    if (isnan(of->phi.last->lower)) {
        TRY(check_start(of));
        return fail(of->unroll.model->failure, BL_DIVERGED,
                    "%s diverged: f is NaN after the inner steps, which have left its domain",
                    of->unroll.name);
    }
    if (!isfinite(of->phi.last->upper))
        return fail(of->unroll.model->failure, BL_DIVERGED,
                    "%s diverged: F is %g after the inner steps", of->unroll.name,
                    of->phi.last->upper);
    if (wanted < KNOWS_GRADIENT)
        return BL_OK;
    if (used->implicit)
        TRY(implicit_gradient(of));
    if (!isfinite(vector_norm(of->unroll.model->x.size, of->phi.last->gradient)))
        return fail(of->unroll.model->failure, BL_DIVERGED,
                    "%s diverged: the hypergradient is not finite", of->unroll.name);
    return BL_OK;
}

bl_status fails_to_descend(unrolled *of, bool *fails)
{
    lower_level *lower = of->phi.lower;
    const double *schedule = of->phi.last->schedule;
    TAKE_VECTORS(&lower->space, own, *start, *gradient);
    *fails = false;
    if (of->unroll.model->lower_set.size > 0)
        return BL_OK; /* f may have to rise */
    double first;
    double last;
    double one_more;
    step_taken taken;
    TRY(lower_start(lower->model, own.start));
    TRY(keep_in_bounds(lower, own.start));
    TRY(value_and_gradient(lower, of->unroll.model->lower, own.start, &first, NULL));
    TRY(value_and_gradient(lower, of->unroll.model->lower, of->phi.last->y, &last, NULL));
    TRY(take_step(lower, of->phi.last->y, schedule[BL_LOWER_STEP], &taken));
    TRY(value_and_gradient(lower, of->unroll.model->lower, taken.next, &one_more, NULL));
    double noise = sqrt(of->phi.lower->epsilon) * (fabs(first) + fabs(last));
    bool is_plain = of->unroll.model->options->inner <= INNER_GD && !of->unroll.model->has_own_step;
    *fails = is_plain && !(one_more <= last + noise);
    if (*fails || last <= first + noise)
        return BL_OK;

    /* BDA may end above its start, by as much as its step on F holds y back. */
    *fails = !of->unroll.schedules.reads_upper;
    if (*fails)
        return BL_OK;
    TRY(value_and_gradient(lower, lower->F, of->phi.last->y, NULL, own.gradient));
    double pull =
        schedule[BL_ALPHA] * schedule[BL_UPPER_STEP] * vector_norm(lower->space.size, own.gradient);
    *fails = !(schedule[BL_LOWER_WEIGHT] * schedule[BL_LOWER_STEP] * taken.residual <= 4 * pull);
    return BL_OK;
}
