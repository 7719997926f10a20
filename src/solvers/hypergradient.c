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
    int64_t k = tape_find_divergence(steps);
    if (k == 0)
        return fail(&solver->failure, BL_DIVERGED, "the start of y is not finite");
    return fail(&solver->failure, BL_DIVERGED,
                "%s diverged at inner step %" PRId64 " of %" PRId64
                ": y is not finite; try a lower-step below %g",
                solver->model.method->name, k, steps->steps,
                steps->reports[REPORT_SCHEDULE + BL_LOWER_STEP]);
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
    if (wanted == KNOWS_GRADIENT && finite)
        tape_replay(recording);
    else
        tape_report(recording);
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
