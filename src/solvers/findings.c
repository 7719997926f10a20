/* What a solver tells of its result: figures, the check and the profile. */
#include "core/vectors.h"
#include "solvers/methods/inspect.h"
#include "solvers/solver.h"

#include <stdlib.h>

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
    if (solver && (solver->came_from || (solver->is_built && is_single_loop(solver))) &&
        which != BL_STAT_ITERATIONS)
        catch_up(solver);
    if (!solver || (which != BL_STAT_ITERATIONS && solver->knows == KNOWS_NOTHING))
        return NAN;
    const outcome *last = &solver->phi.last;
    const unroll *steps = &solver->phi.unroll;
    const diagnosis *found = &solver->diagnosis;
    if (which >= BL_STAT_SINGLETON && which <= BL_STAT_SOLVED_UPPER && !diagnosis_holds(solver))
        return NAN;
    switch (which) {
    case BL_STAT_ITERATIONS:
        return (double)solver->iterations;
    case BL_STAT_UPPER:
        return solver->asked.options.adapt
                   ? NAN
                   : sign_of(&solver->phi.model, BL_UPPER_LEVEL) * solver->bare_upper;
    case BL_STAT_LOWER:
        return sign_of(&solver->phi.model, BL_LOWER_LEVEL) * last->lower;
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
    case BL_STAT_SOLVED_UPPER:
        return found->solved_upper;
    case BL_STAT_UPPER_ERROR:
        return solver->conclusion.error;
    case BL_STAT_STEPS:
        return holds_answer(solver) || is_single_loop(solver) ? 1
               : takes_limit(solver) ? solver->phi.limit.latest.head->iterations
                                     : (double)unrolled_steps(&solver->asked.options);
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
    if (holds_answer(solver))
        return fail(&solver->failure, BL_BAD_OPTION,
                    "a search's answer has no hypergradient to check; check before the solve");
    solver->phi.limit.tolerance = tightest(&solver->phi.lower);
    TRY(bl_solver_hypergradient(solver));
    if (!error)
        return fail(&solver->failure, BL_BAD_ARGUMENT, "the place for the error is null");
    return check_gradient(&solver->phi, takes_limit(solver), error);
}

bl_status bl_solver_profile(bl_solver *solver, const char **text)
{
    TRY(solver_ready(solver));
    if (!text)
        return fail(&solver->failure, BL_BAD_ARGUMENT, "the place for the profile is null");
    if (!solver->choice.is_made && !is_single_loop(solver))
        TRY(bl_solver_choose_steps(solver));
    free(solver->profile);
    solver->profile = NULL;
    const bl_status status = profile_method(&solver->phi, solver->iterations, &solver->profile);
    *text = status == BL_OK ? solver->profile : "";
    return status;
}
