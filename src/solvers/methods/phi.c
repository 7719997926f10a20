/* phi_K and its gradient, from the tape. */
#include "solvers/methods/phi.h"

#include "core/memory.h"
#include "core/vectors.h"
#include "solvers/lower/curvature.h"
#include "solvers/lower/descent.h"

#include <stdlib.h>

static bl_status build_steps(phi *built, const named_method *used)
{
    model *problem = &built->model;
    unroll *steps = &built->unroll;
    TRY(unroll_open(steps, problem, used));
    TRY(used->rules->single ? model_close(problem) : unroll_build(steps));
    built->lower = lower_of(problem);
    if (!used->rules->single)
        return BL_OK;
    inner_step at = {.graph = problem->graph, .model = problem};
    build_schedules(&steps->schedules, &at);
    return joint_build(&built->loop, &built->lower, used->name, used->rules->single,
                       has_automatic_steps(&steps->schedules) ? BL_NONE
                                                              : at.schedule[BL_LOWER_STEP]);
}

bl_status phi_build(phi *built, const request *asked, const named_method *used, fault *failure)
{
    model *problem = &built->model;
    if (model_open(problem, asked, failure) < 0 || build_steps(built, used) < 0) {
        if (problem->graph && !graph_usable(problem->graph))
            *failure = problem->graph->failure;
        return failure->status;
    }
    built->last.y = allocate_zeroed(problem->y.size, sizeof(double));
    built->last.gradient = allocate_zeroed(problem->x.size, sizeof(double));
    built->last.multipliers = allocate_zeroed(problem->lower_set.size, sizeof(double));
    return built->last.y && built->last.gradient && built->last.multipliers ? BL_OK
                                                                            : fail_memory(failure);
}

void phi_free(phi *built)
{
    free(built->last.y);
    free(built->last.gradient);
    free(built->last.multipliers);
    limit_free(&built->limit);
    joint_free(&built->loop);
    space_free(&built->lower.space);
    space_free(&built->lower.x_space);
    unroll_free(&built->unroll);
    model_free(&built->model);
    *built = (phi){0};
}

bl_status phi_start_limit(phi *of)
{
    if (of->limit.unroll)
        return BL_OK;
    const bl_status status = limit_init(&of->limit, &of->lower, &of->unroll);
    if (status < 0)
        limit_free(&of->limit);
    return status;
}

void phi_store_multipliers(phi *of)
{
    constraint_set *set = &of->model.lower_set;
    if (set->size == 0)
        return;
    variables_store(&set->multipliers, of->last.multipliers);
    variables_store(&set->stiffness, &(double){1});
}

/* Leaves the start in the results' y. */
static bl_status check_start(phi *of)
{
    double value;
    TRY(lower_start(&of->lower, of->last.y));
    TRY(keep_in_bounds(&of->lower, of->last.y));
    TRY(slope_of(&of->lower, of->lower.f, of->last.y, &value, NULL));
    if (isnan(value))
        return fail(of->model.failure, BL_DIVERGED, "%s", lower_ending_text(LOWER_UNDEFINED));
    return BL_OK;
}

/* Adds the likely cause to the message of inner steps that diverged. */
static bl_status explain_divergence(phi *of)
{
    const double step = of->last.schedule[BL_LOWER_STEP];
    curvatures sampled = NONE_SAMPLED;
    TRY(check_start(of));
    TRY(sample_curvature(&of->lower, of->model.stiffest, of->last.y, false, &sampled));
    double largest = 2 / steepness(sampled.lower);
    if (step > largest)
        return fail(of->model.failure, BL_DIVERGED, "%s: lower-step %g is above 2/L_f, about %.2g",
                    of->model.failure->message, step, largest);
    return fail(of->model.failure, BL_DIVERGED,
                "%s: y is not finite. A step may be too large, f unbounded below, or y outside a "
                "function's domain",
                of->model.failure->message);
}

/* The fixed point of one step would leave the multipliers out. */
static bl_status through_active_set(phi *of)
{
    lower_solver *solver = &of->limit.solver;
    struct {
        double *v;
    } own;
    TAKE_VECTORS(&of->lower.space, own);
    TAKE_SPOT(&of->lower.space, at);
    sensitivity found = {.v = own.v, .gradient = of->last.gradient};
    vector_fill(of->model.y.size, own.v, 0);
    vector_copy(of->model.y.size, at.y, of->last.y);
    TRY(phi_start_limit(of));
    TRY(lower_solver_begin(solver, tightest(&of->lower), USUAL_BUDGET));
    TRY(survey(&solver->ground, of->model.curved, &at));
    TRY(differentiate(solver, of->model.curved, &at, at.y, &found));
    if (found.solve.outcome == SOLVE_DONE)
        return BL_OK;
    return fail(of->model.failure, BL_LINEAR_SOLVE_FAILED,
                "%s: the linear solve on the constraints that bind at y_K failed, as when the "
                "lower level has many solutions",
                of->unroll.name);
}

static bl_status implicit_gradient(phi *of)
{
    if (of->model.lower_set.size > 0)
        return through_active_set(of);
    const linearised at = {&of->lower, of->lower.f, of->last.y, of->last.schedule[BL_LOWER_STEP]};
    const bl_status status = of->unroll.method->implicit(&at, of->last.gradient);
    if (status != BL_LINEAR_SOLVE_FAILED)
        return status;
    return fail(of->model.failure, status, "%s: %s", of->unroll.name, of->model.failure->message);
}

bl_status phi_run(phi *of, int64_t steps, knowledge wanted)
{
    const method *used = of->unroll.method;
    model_refresh(&of->model);
    if (!of->model.is_smooth)
        TRY(terrain_read(&(terrain){0}, &of->lower));
    if (wanted == KNOWS_GRADIENT && of->model.options->adapt)
        return fail(of->model.failure, BL_BAD_OPTION,
                    "there is no hypergradient while adapt is on");
    bl_status status =
        run_batch(&of->unroll, steps, wanted == KNOWS_GRADIENT && !used->implicit, &of->last);
    if (status < 0 && status != BL_DIVERGED)
        return status;
    phi_store_multipliers(of);
    for (int which = 0; which < (of->unroll.schedules.reads_upper ? SCHEDULE_COUNT : 1); which++)
        if (schedule_is_formula(of->model.options, (bl_schedule)which))
            TRY(check_schedule_value((bl_schedule)which, of->last.schedule[which], steps,
                                     of->model.failure));
    if (status == BL_DIVERGED)
        return explain_divergence(of);
    if (isnan(of->last.lower)) {
        TRY(check_start(of));
        return fail(of->model.failure, BL_DIVERGED,
                    "%s diverged: f is NaN after the inner steps, which have left its domain",
                    of->unroll.name);
    }
    if (!isfinite(of->last.upper))
        return fail(of->model.failure, BL_DIVERGED, "%s diverged: F is %g after the inner steps",
                    of->unroll.name, of->last.upper);
    if (wanted < KNOWS_GRADIENT)
        return BL_OK;
    if (used->implicit)
        TRY(implicit_gradient(of));
    if (!isfinite(vector_norm(of->model.x.size, of->last.gradient)))
        return fail(of->model.failure, BL_DIVERGED, "%s diverged: the hypergradient is not finite",
                    of->unroll.name);
    return BL_OK;
}

bl_status fails_to_descend(phi *of, bool *fails)
{
    lower_level *lower = &of->lower;
    const double *schedule = of->last.schedule;
    struct {
        double *start, *slope;
    } own;
    TAKE_VECTORS(&lower->space, own);
    *fails = false;
    if (of->model.lower_set.size > 0)
        return BL_OK; /* f may have to rise */
    double first;
    double last;
    double one_more;
    step_taken taken;
    TRY(lower_start(lower, own.start));
    TRY(keep_in_bounds(lower, own.start));
    TRY(slope_of(lower, of->model.lower, own.start, &first, NULL));
    TRY(slope_of(lower, of->model.lower, of->last.y, &last, NULL));
    TRY(take_step(lower, of->last.y, schedule[BL_LOWER_STEP], &taken));
    TRY(slope_of(lower, of->model.lower, taken.next, &one_more, NULL));
    double noise = sqrt(of->lower.epsilon) * (fabs(first) + fabs(last));
    bool is_plain = of->model.options->inner == INNER_GD && !of->model.has_own_step;
    *fails = is_plain && !(one_more <= last + noise);
    if (*fails || last <= first + noise)
        return BL_OK;

    /* BDA may end above its start, by as much as its step on F holds y back. */
    *fails = !of->unroll.schedules.reads_upper;
    if (*fails)
        return BL_OK;
    TRY(slope_of(lower, lower->F, of->last.y, NULL, own.slope));
    double pull =
        schedule[BL_ALPHA] * schedule[BL_UPPER_STEP] * vector_norm(lower->space.size, own.slope);
    *fails = !(schedule[BL_LOWER_WEIGHT] * schedule[BL_LOWER_STEP] * taken.residual <= 4 * pull);
    return BL_OK;
}
