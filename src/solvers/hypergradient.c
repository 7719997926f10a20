/* phi_K and its gradient at the current x, from the tape. */

#include "core/vectors.h"
#include "solvers/solver.h"

/* Adds the likely cause to the message of inner steps that diverged. */
static bl_status explain_divergence(bl_solver *solver)
{
    const double step = solver->schedule[BL_LOWER_STEP];
    curvatures sampled = {{NAN, NAN}, {NAN, NAN}};
    TRY(reserve_spare(solver));
    TRY(probe(solver, PROBE_Y_START, NULL, NULL, solver->y));
    TRY(sample_curvature(solver, solver->y, false, &sampled));
    double limit = 2 / steepness(sampled.lower);
    if (step > limit)
        return fail(&solver->failure, BL_DIVERGED, "%s: lower-step %g is above 2/L_f, about %.2g",
                    solver->failure.message, step, limit);
    return fail(&solver->failure, BL_DIVERGED,
                "%s: y is not finite. A step may be too large, f unbounded below, or y outside a "
                "function's domain",
                solver->failure.message);
}

bl_status solver_run(bl_solver *solver, int64_t steps, knowledge wanted)
{
    const method *used = solver->model.method;
    solver->knows = KNOWS_NOTHING;
    if (wanted == KNOWS_GRADIENT && solver->options.adapt)
        return fail(&solver->failure, BL_BAD_OPTION, "there is no hypergradient while adapt is on");
    bl_status status = run_batch(solver, steps, wanted == KNOWS_GRADIENT && !used->implicit);
    if (status < 0 && status != BL_DIVERGED)
        return status;
    for (int which = 0; which < (solver->model.reads_upper ? SCHEDULE_COUNT : 1); which++)
        if (schedule_is_formula(&solver->options, (bl_schedule)which))
            TRY(check_schedule_value((bl_schedule)which, solver->schedule[which], steps,
                                     &solver->failure));
    if (status == BL_DIVERGED)
        return explain_divergence(solver);
    if (!isfinite(solver->upper))
        return fail(&solver->failure, BL_DIVERGED, "%s diverged: F is %g after the inner steps",
                    used->name, solver->upper);
    if (wanted < KNOWS_GRADIENT)
        return BL_OK;
    if (used->implicit)
        TRY(used->implicit(solver));
    if (!isfinite(vector_norm(solver->size, solver->gradient)))
        return fail(&solver->failure, BL_DIVERGED, "%s diverged: the hypergradient is not finite",
                    used->name);
    return BL_OK;
}

bl_status solver_learn(bl_solver *solver, knowledge wanted)
{
    TRY(solver_ready(solver));
    if (solver->knows >= wanted)
        return BL_OK;
    if (!solver->choice.is_made)
        TRY(choose_steps(solver));
    TRY(solver_run(solver, solver->options.steps, wanted));
    solver->knows = wanted;
    return BL_OK;
}

static bl_status learn_afresh(bl_solver *solver, knowledge wanted)
{
    if (!solver)
        return BL_BAD_ARGUMENT;
    solver->knows = KNOWS_NOTHING;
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
