/* What a solver tells of its result: figures, the diagnosis, the check and the profile. */
#include "core/number.h"
#include "core/vectors.h"
#include "solvers/api/solver.h"

#include <stdlib.h>

/* Results that a step put off count as known, so asking for one is no change to the solver. */
static void catch_up(const job *work)
{
    const union {
        const job *seen;
        job *changed;
    } same = {work};
    if (work->is_put_off || (work->driver && work->driver->evaluates_on_request))
        job_evaluate(same.changed, KNOWS_GRADIENT);
}

/* NULL if there is none, or the graph has changed since. */
static const diagnosis *diagnosis_of(const bl_solver *solver)
{
    const job *work = solver ? &solver->job : NULL;
    return work && work->diagnosis.is_made &&
                   work->data_revision == work->asked.graph->data_revision &&
                   work->problem_revision == work->asked.graph->problem_revision
               ? &work->diagnosis
               : NULL;
}

double bl_solver_stat(const bl_solver *solver, bl_stat which)
{
    if (!solver || which == BL_STAT_ITERATIONS)
        return solver ? (double)solver->job.iterations : NAN;
    const job *work = &solver->job;
    const outcome *last = &work->last;
    catch_up(work);
    if (work->knows == KNOWS_NOTHING || (unsigned)which > BL_STAT_PROVED)
        return NAN;
    const diagnosis *found = diagnosis_of(solver);
    const double bound = work->end.bound;
    const bool has_norm = which == BL_STAT_HYPERGRADIENT_NORM && work->knows == KNOWS_GRADIENT;
    const double figures[] = {
        [BL_STAT_UPPER] =
            work->asked.options.adapt ? NAN : sign_of(&work->model, BL_UPPER_LEVEL) * work->upper,
        [BL_STAT_LOWER] = sign_of(&work->model, BL_LOWER_LEVEL) * last->lower,
        [BL_STAT_HYPERGRADIENT_NORM] = has_norm ? vector_norm(work->size, last->gradient) : NAN,
        [BL_STAT_LOWER_STEP] = last->schedule[BL_LOWER_STEP],
        [BL_STAT_UPPER_STEP] = last->schedule[BL_UPPER_STEP],
        [BL_STAT_ALPHA] = last->schedule[BL_ALPHA],
        [BL_STAT_TAPE_BYTES] = (double)last->tape_bytes,
        [BL_STAT_SINGLETON] = found ? found->singleton : NAN,
        [BL_STAT_RHG_BIASED] = found ? found->rhg_biased : NAN,
        [BL_STAT_LOWER_RESIDUAL] = found ? found->residual : NAN,
        [BL_STAT_LOWER_DISTANCE] = found ? found->distance : NAN,
        [BL_STAT_UPPER_CHANGE] = found ? found->upper_change : NAN,
        [BL_STAT_SOLVED_UPPER] = found ? found->solved_upper : NAN,
        [BL_STAT_UPPER_ERROR] = work->end.error,
        [BL_STAT_STEPS] = (double)last->steps,
        [BL_STAT_UPPER_BOUND] = sign_of(&work->model, BL_UPPER_LEVEL) * bound,
        [BL_STAT_GAP] = !isfinite(bound)
                            ? -bound
                            : (work->upper - bound) /
                                  fmax(fmax(fabs(bound), fabs(work->upper)), work->end.scale),
        [BL_STAT_PROVED] = isnan(bound) ? NAN : (double)work->end.is_proved,
    };
    return figures[which];
}

/* The test for one solution is local, and so misses a tie between two wells. */
static bool may_be_isolated(const job *work, const diagnosis *found)
{
    const follower_kind *kind = &work->model.known.follower;
    const bool may_have_wells = work->method->rules->searches && !kind->is_convex &&
                                affords(&work->model, CHEAP_WORK, USUAL_BUDGET / 8.0);
    return !found->is_interior && work->end.is_judged && work->end.doubt.status == BL_OK &&
           work->method->rules->reads_upper && (found->singleton == 0 || may_have_wells);
}

bl_status bl_solver_diagnose(bl_solver *solver)
{
    TRY(solver_ready(solver));
    job *work = &solver->job;
    diagnosis found = empty_diagnosis();
    TRY(inspect_at_x(work));
    if (work->end.doubt.status != BL_OK)
        say(&found.warnings, "This may not be the answer: %s.", work->end.doubt.message);
    TRY(work->driver->explain(work->state, &found));
    if (may_be_isolated(work, &found))
        TRY(job_return(work, judge_isolation(&work->lower, &work->set, work->x, work->last.y,
                                             work->upper, &found)));
    work->diagnosis = found;
    return BL_OK;
}

const char *bl_solver_note(const bl_solver *solver, int index)
{
    return diagnosis_of(solver) ? sentence_at(&solver->job.diagnosis.notes, index) : NULL;
}

const char *bl_solver_warning(const bl_solver *solver, int index)
{
    return diagnosis_of(solver) ? sentence_at(&solver->job.diagnosis.warnings, index) : NULL;
}

bl_status bl_solver_plan(bl_solver *solver, const char **text)
{
    TRY(solver_ready(solver));
    job *work = &solver->job;
    char found[256] = "";
    if (!text)
        return fail(&work->failure, BL_BAD_ARGUMENT, "the place for the plan is null");
    if (work->driver->describe)
        work->driver->describe(work->state, found, sizeof found);
    else if (!loads_tasks(&work->model))
        TRY(describe_problem(&work->model, found, sizeof found));
    format_into(solver->plan, sizeof solver->plan, "%s%sThe driver is %s.", found,
                *found ? " " : "", work->driver->name);
    *text = solver->plan;
    return BL_OK;
}

bl_status bl_solver_check(bl_solver *solver, double *error)
{
    TRY(solver_ready(solver));
    job *work = &solver->job;
    if (is_trained(work))
        return bl_solver_hypergradient(solver);
    if (work->method->rules->is_approximate || !work->driver->check)
        return fail(&work->failure, BL_BAD_OPTION,
                    "%s's update is not the gradient of any function, so there is nothing to check "
                    "it against",
                    work->method->name);
    if (task_count(&work->model) > 1)
        return fail(&work->failure, BL_BAD_OPTION, "the check takes one task; set tasks to 1");
    if (!error)
        return fail(&work->failure, BL_BAD_ARGUMENT, "the place for the error is null");
    return work->driver->check(work->state, error);
}

bl_status bl_solver_profile(bl_solver *solver, const char **text)
{
    TRY(solver_ready(solver));
    job *work = &solver->job;
    if (!text)
        return fail(&work->failure, BL_BAD_ARGUMENT, "the place for the profile is null");
    *text = "";
    free(solver->profile);
    solver->profile = NULL;
    size_t length;
    FILE *stream = open_memstream(&solver->profile, &length);
    if (!stream)
        return fail_memory(&work->failure);
    const bl_status status = work->driver->profile(work->state, stream);
    const bool is_whole = !ferror(stream);
    TRY(fclose(stream) == 0 && is_whole ? status : fail_memory(&work->failure));
    *text = solver->profile;
    return BL_OK;
}
