/* Measures what a result rests on, and puts it into words. */
#include "solvers/diagnosis/diagnose.h"

#include "core/memory.h"
#include "core/vectors.h"
#include "solvers/diagnosis/singleton.h"
#include "solvers/lower/curvature.h"

#include <inttypes.h>

static void judge_curvature(const lower_level *lower, const run_facts *run,
                            const curvatures *sampled, diagnosis *found)
{
    const double noise = 1000 * lower->epsilon;
    double lowest = fmin(sampled->lower.lowest, run->least_curvature);
    if (lowest < -noise * steepness(sampled->lower))
        say(&found->warnings,
            "f is not convex in y: a sampled curvature is %.3g. Theorem 2 does not apply, y may "
            "sit in a local minimum, and x may not solve the problem.",
            lowest);
    if (run->reads_upper && !(sampled->upper.lowest > noise * steepness(sampled->upper)))
        say(&found->warnings,
            "F is not strongly convex in y: the least sampled curvature is %.3g. Theorem 2 does "
            "not apply.",
            fabs(sampled->upper.lowest) > noise * steepness(sampled->upper) ? sampled->upper.lowest
                                                                            : 0);
}

static bl_status judge_last_step(lower_level *lower, const run_facts *run, const lower_goal *goal,
                                 diagnosis *found)
{
    const int64_t size = lower->space.size;
    struct {
        double *nearest;
    } own;
    TAKE_VECTORS(&lower->space, own);
    lower_solution nearest = {.y = own.nearest};
    vector_copy(size, nearest.y, run->y);
    step_taken taken;
    TRY(take_step(lower, run->y, goal->step, &taken));
    found->residual = taken.residual;
    double value;
    TRY(lower_value(lower, run->y, &value, NULL));
    TRY(descend(lower, goal, &nearest));
    double distance = vector_distance(size, nearest.y, run->y);
    found->distance = nearest.is_solved ? distance : NAN;
    say(&found->notes,
        "At y_K the lower level's gradient has norm %.3g. Further descent moves y by %s%.3g and "
        "lowers the objective by %.3g%s.",
        found->residual, nearest.is_solved ? "" : "at least ", distance,
        fmax(value - nearest.value, 0), nearest.is_solved ? "" : ", without reaching a solution");
    if (!run->fails_to_descend && distance > 0.1 * fmax(vector_norm(size, nearest.y), 1))
        say(&found->warnings,
            "y_K is far from a solution of the lower level: further descent moves it by %.3g. x is "
            "optimal only for K = %" PRId64 " steps. Raise K, unless you mean to stop early.",
            distance, run->steps);
    if (run->reads_upper)
        say(&found->notes,
            "alpha_K is %.3g. BDA's steps on F bias y_K, and so x, by an amount of that order, "
            "which shrinks as K grows.",
            run->schedule[BL_ALPHA]);
    return BL_OK;
}

static void judge_doubling(const run_facts *run, diagnosis *found)
{
    found->upper_change = run->doubled == BL_OK ? run->doubled_upper - run->upper : NAN;
    if (run->doubled == BL_OK)
        say(&found->notes, "F changes by %.3g, from %.6g, when K is doubled.", found->upper_change,
            run->upper);
    else if (run->doubled == BL_DIVERGED)
        say(&found->warnings, "The inner steps diverge when K is doubled.");
}

static void explain_verdict(const run_facts *run, const verdict *test, diagnosis *found)
{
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

    if (test->upper_fall > 0 && run->reads_upper)
        say(&found->notes, "Descent on f alone stops at a solution that is not the best for F, so "
                           "RHG is biased here. BDA steers among the solutions.");
    else if (test->upper_fall > 0)
        say(&found->warnings,
            "%s is biased here: the lower level has many solutions, and one next to that which "
            "descent reaches has an F lower by %.3g (a local, numerical test). Use bda, which "
            "seeks the best of them.",
            run->method, test->upper_fall);
    else if (test->kind == MANY_SOLUTIONS && run->needs_one_solution)
        say(&found->warnings, "%s needs a lower level with one solution, and this has many.",
            run->method);
}

static bl_status set_goal(lower_level *lower, int64_t steps, double steepest, const double *start,
                          lower_goal *goal)
{
    step_taken first;
    goal->step = steepest > 0 ? 1 / steepest : 1;
    goal->iterations = smaller(larger(20 * steps, 1000), 100000);
    goal->first_norm = vector_norm(lower->space.size, start);
    TRY(take_step(lower, start, goal->step, &first));
    goal->first_residual = first.residual;
    return BL_OK;
}

bl_status diagnose(lower_level *lower, const run_facts *run, diagnosis *found)
{
    struct {
        double *start;
    } own;
    TAKE_VECTORS(&lower->space, own);
    curvatures sampled = NONE_SAMPLED;
    lower_goal goal;
    verdict test;
    TRY(lower_start(lower, own.start));
    TRY(sample_curvature(lower, own.start, run->reads_upper, &sampled));
    TRY(set_goal(lower, run->steps, steepness(sampled.lower), own.start, &goal));
    /* A y_K that ran away says nothing of the problem. */
    if (!run->fails_to_descend)
        TRY(sample_curvature(lower, run->y, run->reads_upper, &sampled));

    judge_curvature(lower, run, &sampled, found);
    if (run->fails_to_descend)
        say(&found->warnings,
            "The lower level fails to descend, so y_K does not solve it. lower-step is %.3g, and "
            "2/L_f is about %.3g%s.",
            run->schedule[BL_LOWER_STEP], 2 * goal.step,
            run->schedule[BL_LOWER_STEP] < 2 * goal.step
                ? ", so f may have a kink, as abs and max do"
                : "");
    TRY(judge_last_step(lower, run, &goal, found));
    TRY(test_singleton(lower, &goal, &test));
    judge_doubling(run, found);
    explain_verdict(run, &test, found);
    return BL_OK;
}
