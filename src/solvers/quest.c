/* Runs a search within a solve, and tells what it found. */
#include "solvers/quest.h"

#include "core/vectors.h"

static bl_status adopt_best(bl_solver *solver)
{
    const bool has_best = solver->quest.record.has_best != 0;
    if (has_best)
        vector_copy(solver->size, solver->x, solver->quest.record.best.z);
    solver_moved(solver);
    return has_best ? solver_learn(solver, KNOWS_GRADIENT) : BL_OK;
}

bl_status begin_search(bl_solver *solver, bl_status ending)
{
    dense_rows rows;
    double z[MOST_DENSE_SIZE];
    if (ending < 0 && !rules_out_x(ending))
        return ending;
    TRY(solver_rows(solver, &rows));
    solver->quest.is_searching = true;
    solver->gave_up = 0;
    if (ending < 0 && ending != BL_UNBOUNDED)
        return BL_OK;
    vector_copy(rows.x_size, z, solver->x);
    vector_copy(rows.y_size, z + rows.x_size, solver->phi.last.y);
    TRY(consider_answer(&rows, z, ending == BL_CONVERGED,
                        solver->phi.model.upper_set.multipliers.numbers, &solver->quest.record));
    if (ending == BL_UNBOUNDED && solver->quest.record.has_best != 0 &&
        !(vector_largest(rows.size, z) < rows.far))
        return ending;
    return adopt_best(solver);
}

bl_status run_search(bl_solver *solver, bl_callback callback, void *user)
{
    const options *settings = &solver->asked.options;
    const search_record *record = &solver->quest.record;
    dense_rows rows;
    TRY(solver_rows(solver, &rows));
    TRY(adopt_best(solver));
    for (;;) {
        if (record->has_best != 0 && callback && callback(solver, user))
            return BL_STOPPED;
        if (!has_starts_left(&rows, record) || solver->iterations >= settings->iters)
            break;
        const bool had_answer = record->has_best != 0;
        const double upper = record->best.upper;
        const bl_status status = make_start(&rows, &solver->quest.record);
        variables_store(&solver->phi.model.x, solver->x);
        TRY(status);
        if (!had_answer || upper != record->best.upper)
            TRY(adopt_best(solver));
        solver->iterations += had_answer;
    }
    TRY(check_record(&rows, record));
    TRY(adopt_best(solver));
    if (has_starts_left(&rows, record))
        return BL_OUT_OF_ITERATIONS;
    if (record->is_settled == 0)
        return BL_STALLED;
    solver->conclusion.error = 1e-7 * (1 + fabs(record->best.upper)) / rows.scale[ROW_UPPER];
    return BL_CONVERGED;
}

void explain_search(const bl_solver *solver, diagnosis *found)
{
    const search_record *record = &solver->quest.record;
    found->singleton = record->is_tied == 0;
    found->rhg_biased = found->residual = found->distance = found->upper_change = NAN;
    found->solved_upper = sign_of(&solver->phi.model, BL_UPPER_LEVEL) * solver->bare_upper;
    say(&found->notes,
        "auto ran BDA, and then solved the lower level's optimality conditions from %.0f starts, "
        "of which %.0f reached this F. A better answer may lie elsewhere.",
        record->starts, record->hits);
    say(&found->notes,
        "%d searches of the lower level found no better response to this x. Such searches excluded "
        "%.0f other points.",
        RESPONSE_STARTS, record->refuted);
    if (record->is_settled == 0)
        say(&found->warnings, "This is the best point found, but the optimality conditions could "
                              "not be solved at it, so F may be better nearby.");
}

bl_status challenge_response(bl_solver *solver, diagnosis *found)
{
    dense_rows rows;
    response local = {0};
    TRY(solver_rows(solver, &rows));
    vector_copy(rows.x_size, local.z, solver->x);
    vector_copy(rows.y_size, local.z + rows.x_size, solver->phi.last.y);
    TRY(respond(&rows, &local));
    response best = local;
    TRY(search_responses(&rows, RESPONSE_STARTS, (uint64_t)solver->asked.options.seed, &best,
                         &(bool){false}));
    const double factor = sign_of(&solver->phi.model, BL_LOWER_LEVEL) / rows.scale[ROW_LOWER];
    if (is_feasible(&rows, &local) && is_better(&rows, &best, &local, 1e-5))
        say(&found->warnings,
            "y is not the lower level's best response: f is %.6g near it, and %.6g from another "
            "start. Use method auto, which excludes such points.",
            factor * local.f, factor * best.f);
    return BL_OK;
}
