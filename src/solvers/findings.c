/* What a solver tells of its result: figures, the check, the diagnosis and the profile. */
#include "core/vectors.h"
#include "solvers/methods/inspect.h"
#include "solvers/solver.h"

#include <stdlib.h>

/* Whether there is a diagnosis, and the graph has not changed since. */
static bool diagnosis_holds(const bl_solver *solver)
{
    return solver->diagnosis.is_made &&
           solver->data_revision == solver->asked.graph->data_revision &&
           solver->problem_revision == solver->asked.graph->problem_revision;
}

/* Results that a step put off count as known, so asking for one is no change to the solver. */
static void catch_up(const bl_solver *solver)
{
    const union {
        const bl_solver *seen;
        bl_solver *changed;
    } same = {solver};
    solver_learn(same.changed, KNOWS_GRADIENT);
}

double bl_solver_stat(const bl_solver *solver, bl_stat which)
{
    if (solver && solver->came_from && which != BL_STAT_ITERATIONS)
        catch_up(solver);
    if (!solver || (which != BL_STAT_ITERATIONS && solver->knows == KNOWS_NOTHING))
        return NAN;
    const outcome *last = &solver->phi.last;
    const unroll *steps = &solver->phi.unroll;
    const diagnosis *found = &solver->diagnosis;
    if (which >= BL_STAT_SINGLETON && !diagnosis_holds(solver))
        return NAN;
    switch (which) {
    case BL_STAT_ITERATIONS:
        return (double)solver->iterations;
    case BL_STAT_UPPER:
        return solver->asked.options.adapt ? NAN : last->upper;
    case BL_STAT_LOWER:
        return last->lower;
    case BL_STAT_HYPERGRADIENT_NORM:
        return solver->knows == KNOWS_GRADIENT ? vector_norm(solver->size, last->gradient) : NAN;
    case BL_STAT_LOWER_STEP:
        return last->schedule[BL_LOWER_STEP];
    case BL_STAT_UPPER_STEP:
        return last->schedule[BL_UPPER_STEP];
    case BL_STAT_ALPHA:
        return last->schedule[BL_ALPHA];
    case BL_STAT_TAPE_BYTES:
        return (double)(steps->workers ? &steps->workers[0].tape : &steps->tape)->bytes;
    case BL_STAT_SINGLETON:
        return found->singleton;
    case BL_STAT_RHG_BIASED:
        return found->rhg_biased;
    case BL_STAT_LOWER_RESIDUAL:
        return found->residual;
    case BL_STAT_LOWER_DISTANCE:
        return found->distance;
    case BL_STAT_UPPER_CHANGE:
        return found->upper_change;
    }
    return NAN;
}

bl_status bl_solver_check(bl_solver *solver, double *error)
{
    TRY(solver_ready(solver));
    if (solver->phi.unroll.method->is_approximate)
        return fail(&solver->failure, BL_BAD_OPTION,
                    "%s's update is not the gradient of any function, so there is nothing to check "
                    "it against",
                    solver->phi.unroll.name);
    if (task_count(&solver->phi.model) > 1)
        return fail(&solver->failure, BL_BAD_OPTION, "the check takes one task; set tasks to 1");
    TRY(bl_solver_hypergradient(solver));
    if (!error)
        return fail(&solver->failure, BL_BAD_ARGUMENT, "the place for the error is null");
    return check_gradient(&solver->phi, error);
}

bl_status bl_solver_profile(bl_solver *solver, const char **text)
{
    TRY(solver_ready(solver));
    if (!text)
        return fail(&solver->failure, BL_BAD_ARGUMENT, "the place for the profile is null");
    if (!solver->choice.is_made)
        TRY(bl_solver_choose_steps(solver));
    free(solver->profile);
    solver->profile = NULL;
    const bl_status status = profile_tape(&solver->phi.unroll, &solver->profile);
    *text = status == BL_OK ? solver->profile : "";
    return status;
}

static void judge_outer_end(const bl_solver *solver, diagnosis *found)
{
    if (solver->iterations == 0 && solver->knows == KNOWS_GRADIENT &&
        vector_norm(solver->size, solver->phi.last.gradient) == 0)
        say(&found->warnings,
            "The hypergradient is exactly 0 at the starting x, which may lie on a "
            "plateau or a maximum. Try another start.");
    if (!solver->phi.model.is_smooth)
        say(&found->notes, "Bounds on y, or a g, give phi_K kinks. At one, a solve ends as stalled "
                           "with a hypergradient that is not 0, even at a minimum.");
}

/* Leaves the solver knowing what it knew. */
static bl_status gather_facts(bl_solver *solver, run_facts *run)
{
    phi *of = &solver->phi;
    const knowledge knew = solver->knows;
    *run = (run_facts){.method = of->unroll.name,
                       .reads_upper = of->unroll.schedules.reads_upper,
                       .needs_one_solution = of->unroll.method->implicit != NULL,
                       .steps = solver->asked.options.steps,
                       .y = of->last.y,
                       .schedule = of->last.schedule,
                       .upper = of->last.upper,
                       .least_curvature = solver->choice.least_lower};
    TRY(fails_to_descend(of, &run->fails_to_descend));
    solver->knows = KNOWS_NOTHING;
    run->doubled = phi_run(of, 2 * run->steps, KNOWS_VALUES);
    run->doubled_upper = of->last.upper;
    /* A schedule may be meant for K steps only. */
    if (run->doubled != BL_DIVERGED && run->doubled != BL_BAD_OPTION)
        TRY(run->doubled);
    return solver_learn(solver, knew);
}

bl_status bl_solver_diagnose(bl_solver *solver)
{
    TRY(solver_learn(solver, KNOWS_VALUES));
    if (solver->asked.options.adapt)
        return fail(&solver->failure, BL_BAD_OPTION, "the diagnosis needs F; turn adapt off");
    diagnosis found = {.is_made = true};
    run_facts run;
    judge_outer_end(solver, &found);
    explain_choice(&solver->choice, &solver->phi, &found.notes);
    TRY(gather_facts(solver, &run));
    TRY(diagnose(&solver->phi.lower, &run, &found));
    solver->diagnosis = found;
    return BL_OK;
}

static const char *sentence_at(const bl_solver *solver, const sentences *list, int index)
{
    return diagnosis_holds(solver) && index >= 0 && index < list->count ? list->text[index] : NULL;
}

const char *bl_solver_note(const bl_solver *solver, int index)
{
    return solver ? sentence_at(solver, &solver->diagnosis.notes, index) : NULL;
}

const char *bl_solver_warning(const bl_solver *solver, int index)
{
    return solver ? sentence_at(solver, &solver->diagnosis.warnings, index) : NULL;
}
