/* phi_K and its gradient at the current x, from the tape. */
#include "core/reals.h"
#include "core/vectors.h"
#include "solvers/solver.h"

#include <inttypes.h>

static void read_tensors(const bl_solver *solver, const variables *list,
                         const void *(*tensor)(const tape *, int32_t), double *numbers)
{
    for (int32_t i = 0; i < list->values.count; i++) {
        int64_t size = bl_size(list->graph, list->values.at[i]);
        convert_elements(BL_F64, numbers, list->graph->real, tensor(&solver->model.tape, i), size);
        numbers += size;
    }
}

static bl_status report_divergence(bl_solver *solver)
{
    tape *steps = &solver->model.tape;
    const double step = steps->reports[REPORT_SCHEDULE + BL_LOWER_STEP];
    const int64_t k = tape_find_divergence(steps);
    if (k == 0)
        return fail(&solver->failure, BL_DIVERGED, "the start of y is not finite");

    curvatures sampled = {{NAN, NAN}, {NAN, NAN}};
    TRY(reserve_spare(solver));
    TRY(probe(solver, PROBE_Y_START, NULL, NULL, solver->y));
    TRY(sample_curvature(solver, solver->y, false, &sampled));
    fail(&solver->failure, BL_DIVERGED, "%s diverged at inner step %" PRId64 " of %" PRId64,
         solver->model.method->name, k, steps->steps);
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
    model *compiled = &solver->model;
    tape *recording = &compiled->tape;
    int64_t replayed = wanted == KNOWS_GRADIENT ? compiled->method->replayed(&solver->options) : 0;
    solver->knows = KNOWS_NOTHING;
    TRY(tape_prepare(recording, &solver->options, steps, replayed, &solver->failure));
    tape_record(recording);
    bool finite = tape_state_is_finite(recording);
    if (replayed > 0 && finite)
        tape_replay(recording);
    else
        tape_report(recording);
    for (int which = 0; which < (compiled->method->reads_upper ? SCHEDULE_COUNT : 1); which++)
        if (schedule_is_formula(&solver->options, (bl_schedule)which))
            TRY(check_schedule_value((bl_schedule)which,
                                     recording->reports[REPORT_SCHEDULE + which], steps,
                                     &solver->failure));
    if (!finite)
        return report_divergence(solver);

    solver->upper = recording->reports[REPORT_UPPER];
    solver->lower = recording->reports[REPORT_LOWER];
    vector_copy(SCHEDULE_COUNT, solver->schedule, recording->reports + REPORT_SCHEDULE);
    read_tensors(solver, &compiled->y, tape_state, solver->y);
    if (!isfinite(solver->upper))
        return fail(&solver->failure, BL_DIVERGED, "%s diverged: F is %g after the inner steps",
                    compiled->method->name, solver->upper);
    if (wanted < KNOWS_GRADIENT)
        return BL_OK;
    if (compiled->method->implicit)
        TRY(compiled->method->implicit(solver));
    else
        read_tensors(solver, &compiled->x, tape_gradient, solver->gradient);
    if (!isfinite(vector_norm(solver->size, solver->gradient)))
        return fail(&solver->failure, BL_DIVERGED, "%s diverged: the hypergradient is not finite",
                    compiled->method->name);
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
