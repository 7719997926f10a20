/* The diagnosis: measures what a result rests on, and puts it into words. */
#include "core/memory.h"
#include "core/number.h"
#include "core/reals.h"
#include "core/vectors.h"
#include "solvers/lower.h"

#include <inttypes.h>
#include <stdarg.h>

__attribute__((format(printf, 2, 3))) static void say(sentences *list, const char *format, ...)
{
    if (list->count == MAX_SENTENCES)
        return;
    va_list arguments;
    va_start(arguments, format);
    format_list(list->text[list->count++], sizeof *list->text, format, arguments);
    va_end(arguments);
}

static void explain_steps(const bl_solver *solver, diagnosis *found)
{
    const model *compiled = &solver->model;
    const curvatures *sampled = &solver->choice.sampled;
    const double *setting = compiled->setting;
    const char *backtracked = "by backtracking, since no curvature showed";
    char why[128];
    if (compiled->is_automatic[LOWER_STEP] && !compiled->has_own_step) {
        format_into(why, sizeof why, "as 1/L_f, by Theorem 2, from the sampled L_f = %.3g",
                    steepness(sampled->lower));
        say(&found->notes, "lower-step %.3g was chosen %s%s.", setting[LOWER_STEP],
            steepness(sampled->lower) > 0 ? why : backtracked,
            solver->choice.halvings ? ", and halved until the inner steps descended" : "");
    }
    if (compiled->is_automatic[UPPER_STEP]) {
        format_into(
            why, sizeof why,
            "as 2/(L_F + sigma), by Theorem 2, from the sampled L_F = %.3g and sigma = %.3g",
            steepness(sampled->upper), fmax(sampled->upper.lowest, 0));
        say(&found->notes, "upper-step %.3g was chosen %s.", setting[UPPER_STEP],
            steepness(sampled->upper) > 0 ? why : backtracked);
    }
    if (compiled->is_automatic[ALPHA_SCALE] && setting[ALPHA_SCALE] == 0.5)
        say(&found->notes,
            "alpha is 0.5/k, because Theorem 2's schedule would still be above 0.05 at step K.");
    else if (compiled->is_automatic[ALPHA_SCALE])
        say(&found->notes, "alpha is min(%.3g/k, 1), Theorem 2's schedule.", setting[ALPHA_SCALE]);
}

static void judge_curvature(const bl_solver *solver, const curvatures *sampled, diagnosis *found)
{
    const double noise = 1000 * dtype_epsilon(solver->source->real);
    double lowest = fmin(sampled->lower.lowest, solver->choice.least_lower);
    if (lowest < -noise * steepness(sampled->lower))
        say(&found->warnings,
            "f is not convex in y: a sampled curvature is %.3g. Theorem 2 does not apply, y may "
            "sit in a local minimum, and x may not solve the problem.",
            lowest);
    if (solver->model.reads_upper && !(sampled->upper.lowest > noise * steepness(sampled->upper)))
        say(&found->warnings,
            "F is not strongly convex in y: the least sampled curvature is %.3g. Theorem 2 does "
            "not apply.",
            fabs(sampled->upper.lowest) > noise * steepness(sampled->upper) ? sampled->upper.lowest
                                                                            : 0);
}

static bl_status judge_last_step(bl_solver *solver, const lower_goal *goal, bool fails,
                                 diagnosis *found)
{
    const int64_t size = solver->model.y.size;
    lower_solution nearest = {.y = spare_vector(solver, 5)};
    vector_copy(size, nearest.y, solver->y);
    TRY(lower_residual(solver, solver->y, goal->step, &found->residual));
    double value;
    TRY(lower_value(solver, solver->y, &value));
    TRY(solve_lower(solver, goal, &nearest));
    double distance = vector_distance(size, nearest.y, solver->y);
    found->distance = nearest.is_solved ? distance : NAN;
    say(&found->notes,
        "At y_K the lower level's gradient has norm %.3g. Further descent moves y by %s%.3g and "
        "lowers the objective by %.3g%s.",
        found->residual, nearest.is_solved ? "" : "at least ", distance,
        fmax(value - nearest.value, 0), nearest.is_solved ? "" : ", without reaching a solution");
    if (!fails && distance > 0.1 * fmax(vector_norm(size, nearest.y), 1))
        say(&found->warnings,
            "y_K is far from a solution of the lower level: further descent moves it by %.3g. x is "
            "optimal only for K = %" PRId64 " steps. Raise K, unless you mean to stop early.",
            distance, solver->options.steps);
    if (solver->model.reads_upper)
        say(&found->notes,
            "alpha_K is %.3g. BDA's steps on F bias y_K, and so x, by an amount of that order, "
            "which shrinks as K grows.",
            solver->schedule[BL_ALPHA]);
    return BL_OK;
}

static bl_status judge_doubling(bl_solver *solver, diagnosis *found)
{
    double upper = solver->upper;
    bl_status status = solver_run(solver, 2 * solver->options.steps, KNOWS_VALUES);
    found->upper_change = status == BL_OK ? solver->upper - upper : NAN;
    if (status == BL_OK)
        say(&found->notes, "F changes by %.3g, from %.6g, when K is doubled.", found->upper_change,
            upper);
    else if (status == BL_DIVERGED)
        say(&found->warnings, "The inner steps diverge when K is doubled.");
    /* A schedule may be meant for K steps only. */
    return status == BL_DIVERGED || status == BL_BAD_OPTION ? BL_OK : status;
}

static void explain_verdict(const bl_solver *solver, const verdict *test, diagnosis *found)
{
    const method *used = solver->model.method;
    const char *lead = "A local, numerical test";
    found->singleton = test->kind == ONE_SOLUTION ? 1 : test->kind == MANY_SOLUTIONS ? 0 : NAN;
    found->rhg_biased = test->upper_fall > 0;
    if (test->kind == ONE_SOLUTION)
        say(&found->notes,
            "%s finds the lower level's solution isolated: the objective curves upward in every "
            "free direction.",
            lead);
    else if (test->kind == MANY_SOLUTIONS)
        say(&found->notes,
            "%s finds that the lower level has many solutions: two that lie %.3g apart are equally "
            "good for it.",
            lead, test->distance);
    else
        say(&found->notes, "%s cannot tell whether the lower level has one solution: %s.", lead,
            test->kind == NOT_SOLVED ? "descent did not reach one"
                                     : "it is flat at the one found, but no other turned up");

    if (test->upper_fall > 0 && used->reads_upper)
        say(&found->notes, "Descent on f alone stops at a solution that is not the best for F, so "
                           "RHG is biased here. BDA steers among the solutions.");
    else if (test->upper_fall > 0)
        say(&found->warnings,
            "%s is biased here: the lower level has many solutions, and one next to that which "
            "descent reaches has an F lower by %.3g (a local, numerical test). Use bda, which "
            "seeks the best of them.",
            used->name, test->upper_fall);
    else if (test->kind == MANY_SOLUTIONS && used->implicit)
        say(&found->warnings, "%s needs a lower level with one solution, and this has many.",
            used->name);
}

static void judge_outer_end(const bl_solver *solver, diagnosis *found)
{
    if (solver->iterations == 0 && solver->knows == KNOWS_GRADIENT &&
        vector_norm(solver->size, solver->gradient) == 0)
        say(&found->warnings,
            "The hypergradient is exactly 0 at the starting x, which may lie on a "
            "plateau or a maximum. Try another start.");
    if (!solver->model.is_smooth)
        say(&found->notes, "Bounds on y, or a g, give phi_K kinks. At one, a solve ends as stalled "
                           "with a hypergradient that is not 0, even at a minimum.");
}

static bl_status set_goal(bl_solver *solver, spectrum lower, const double *start, lower_goal *goal)
{
    goal->step = steepness(lower) > 0 ? 1 / steepness(lower) : 1;
    goal->iterations = smaller(larger(20 * solver->options.steps, 1000), 100000);
    goal->first_norm = vector_norm(solver->model.y.size, start);
    return lower_residual(solver, start, goal->step, &goal->first_residual);
}

static bl_status examine(bl_solver *solver, diagnosis *found)
{
    const bool with_upper = solver->model.reads_upper;
    double *start = spare_vector(solver, SPARE_VECTORS - 1);
    curvatures sampled = {{NAN, NAN}, {NAN, NAN}};
    lower_goal goal;
    verdict test;
    TRY(probe(solver, PROBE_Y_START, NULL, NULL, start));
    TRY(sample_curvature(solver, start, with_upper, &sampled));
    TRY(set_goal(solver, sampled.lower, start, &goal));
    /* A y_K that ran away says nothing of the problem. */
    bool fails;
    TRY(fails_to_descend(solver, &fails));
    if (!fails)
        TRY(sample_curvature(solver, solver->y, with_upper, &sampled));

    explain_steps(solver, found);
    judge_curvature(solver, &sampled, found);
    if (fails)
        say(&found->warnings,
            "The lower level fails to descend, so y_K does not solve it. lower-step is %.3g, and "
            "2/L_f is about %.3g%s.",
            solver->schedule[BL_LOWER_STEP], 2 * goal.step,
            solver->schedule[BL_LOWER_STEP] < 2 * goal.step
                ? ", so f may have a kink, as abs and max do"
                : "");
    TRY(judge_last_step(solver, &goal, fails, found));
    TRY(test_singleton(solver, &goal, &test));
    TRY(judge_doubling(solver, found));
    explain_verdict(solver, &test, found);
    return BL_OK;
}

bl_status bl_solver_diagnose(bl_solver *solver)
{
    TRY(solver_learn(solver, KNOWS_VALUES));
    if (solver->options.adapt)
        return fail(&solver->failure, BL_BAD_OPTION, "the diagnosis needs F; turn adapt off");
    TRY(reserve_spare(solver));
    const knowledge knew = solver->knows;
    diagnosis found = {.is_made = true};
    judge_outer_end(solver, &found);
    TRY(examine(solver, &found));
    TRY(solver_learn(solver, knew));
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
