/* Measures what a result rests on, and puts it into words. */
#include "solvers/diagnosis/diagnose.h"

#include "core/memory.h"
#include "core/vectors.h"
#include "solvers/diagnosis/singleton.h"
#include "solvers/lower/lower.h"
#include "solvers/problem/model.h"

#include <inttypes.h>

static const double visible_in_F = 1e-4; /* a share of F that shows in its four leading digits */
static const double material = 0.01;     /* a share of F that would change a decision */
static const double far_share = 0.1;     /* of y, by which it is another point */

static void judge_curvature(const lower_level *lower, const run_facts *run,
                            const curvatures *sampled, diagnosis *found)
{
    const double noise = rounding_of(lower);
    const double lowest = fmin(sampled->lower.lowest, run->least_curvature);
    const double upper_noise = noise * spectral_radius(sampled->upper);
    const double least = fabs(sampled->upper.lowest) > upper_noise ? sampled->upper.lowest : 0;
    const bool is_convex = !(lowest < -noise * spectral_radius(sampled->lower));
    if (!is_convex)
        say(run->stops_early || run->is_searched ? &found->notes : &found->warnings,
            "f is not convex in y: a sampled curvature is %.3g. Theorem 2 does not apply, y may "
            "sit in a local minimum, and x may not solve the problem.",
            lowest);
    /* F decides only among many solutions, and in the limit convexity is enough. */
    const bool is_in_doubt =
        (!is_convex || (found->singleton == 0 && (least < 0 || run->steps > 0))) &&
        !run->stops_early && !run->is_searched;
    if (run->reads_upper && !(least > 0) && !isnan(sampled->upper.lowest))
        say(is_in_doubt ? &found->warnings : &found->notes,
            "F is not strongly convex in y: the least sampled curvature is %.3g. Theorem 2 does "
            "not apply%s.",
            least, is_in_doubt ? ", so y may not be the best solution for F" : "");
}

/* What the difference between two hypergradients does to F over a move of the size of x. */
static double effect_of(const model *of, const run_facts *run, const double *true_gradient)
{
    double effect = 0;
    for (int64_t i = 0; i < of->x.size; i++) {
        const double x = of->x.numbers[i];
        const bool is_held = (x <= run->low[i] && fmin(run->gradient[i], true_gradient[i]) >= 0) ||
                             (x >= run->high[i] && fmax(run->gradient[i], true_gradient[i]) <= 0);
        effect += is_held ? 0 : fabs(run->gradient[i] - true_gradient[i]) * fmax(1, fabs(x));
    }
    return effect;
}

static bl_status judge_gradient(lower_solver *solver, const run_facts *run, lower_iterate *nearest,
                                double scale, diagnosis *found)
{
    lower_level *lower = solver->lower;
    TAKE_VECTORS(&lower->space, own, *v);
    TAKE_VECTORS(&lower->x_space, of_x, *gradient);
    sensitivity exact = {.v = own.v, .gradient = of_x.gradient};
    derivative_kind kind;
    /* At a kink, the two may just be the slopes on either side of it. */
    if (!run->gradient || (has_kinks(lower->model) &&
                           found->distance < LEAST_SIZE * vector_norm(lower->space.size, run->y)))
        return BL_OK;
    vector_fill(lower->space.size, own.v, 0);
    TRY(differentiate_solution(solver, nearest, &exact, &kind));
    if (kind == DERIVATIVE_FOUND && effect_of(lower->model, run, of_x.gradient) > material * scale)
        say(&found->warnings,
            "With the lower level solved, the hypergradient changes by %.3g. So x suits only K = "
            "%" PRId64 " steps of %s.%s",
            vector_distance(lower->model->x.size, run->gradient, of_x.gradient), run->steps,
            run->method, run->is_steps_auto ? "" : " Use K = auto.");
    return BL_OK;
}

/* Whether it matters that y_K is not quite `nearest`, the end of further descent. */
static bl_status judge_shortfall(lower_solver *solver, const run_facts *run, lower_iterate *nearest,
                                 lower_ending ending, const double *start, diagnosis *found)
{
    lower_level *lower = solver->lower;
    const bool is_solved = ending == LOWER_SOLVED;
    const double distance = vector_distance(lower->space.size, nearest->y, run->y);
    double values[4]; /* f + g at y_K; F there, at `nearest`, and at the start */
    TRY(value_and_gradient(lower, lower->model->lower, run->y, &values[0], NULL));
    TRY(value_and_gradient(lower, lower->F, run->y, &values[1], NULL));
    TRY(value_and_gradient(lower, lower->F, nearest->y, &values[2], NULL));
    TRY(value_and_gradient(lower, lower->F, start, &values[3], NULL));
    vector_scale(3, values + 1, sign_of(lower->model, BL_UPPER_LEVEL));
    found->distance = is_solved ? distance : NAN;
    found->solved_upper = is_solved ? values[2] : NAN;
    if (run->steps == 0) {
        found->upper_change = 0;
        say(&found->notes, "The lower level is solved: its gradient has norm %.3g.",
            found->residual);
        return BL_OK;
    }
    say(&found->notes,
        "At y_K the lower level's gradient has norm %.3g. Further descent moves y by %s%.3g and "
        "lowers the objective by %.3g%s.",
        found->residual, is_solved ? "" : "at least ", distance,
        fmax(values[0] - nearest->value, 0), is_solved ? "" : ", without reaching a solution");
    const double scale =
        fmax(fabs(values[1]), fabs(values[2])) + material * fmin(1, fabs(values[3]));
    const bool is_far = distance > far_share * fmax(vector_norm(lower->space.size, nearest->y), 1);
    if (run->reads_upper)
        say(&found->notes,
            "alpha_K is %.3g. BDA's steps on F hold y_K off the solution, and further descent "
            "changes F by %.3g.",
            run->schedule[BL_ALPHA], values[2] - values[1]);
    if (run->fails_to_descend)
        return BL_OK;
    if (is_far ||
        !(fabs(values[2] - values[1]) <= fmax(visible_in_F, rounding_of(lower) / 10) * scale))
        say(run->stops_early ? &found->notes : &found->warnings,
            "y_K is %s a solution of the lower level: further descent moves it by %.3g, and F from "
            "%.6g to %.6g. x is "
            "optimal only for K = %" PRId64 " steps.%s",
            is_far ? "far from" : "not yet", distance, values[1], values[2], run->steps,
            run->stops_early ? ""
            : run->is_steps_auto
                ? " Give K a larger number, or set early-stop = on if you mean to stop early."
                : " Raise K, or use K = auto; or set early-stop = on if you mean to stop early.");
    else if (is_solved && !run->stops_early)
        TRY(judge_gradient(solver, run, nearest, scale, found));
    return BL_OK;
}

static void judge_doubling(const run_facts *run, double sign, diagnosis *found)
{
    found->upper_change = run->doubled == BL_OK ? sign * (run->doubled_upper - run->upper) : NAN;
    if (run->doubled == BL_OK)
        say(&found->notes, "F changes by %.3g, from %.6g, when K is doubled.", found->upper_change,
            sign * run->upper);
    else if (run->doubled == BL_STOPPED)
        say(&found->notes,
            "Twice the steps were not tried, since that would cost much of so short a run.");
    else if (run->doubled == BL_DIVERGED)
        say(&found->warnings, "The inner steps diverge when K is doubled.");
}

static void explain_verdict(const run_facts *run, const singleton_verdict *test, diagnosis *found)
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
            "descent reaches has an F better by %.3g (a local, numerical test). Use bda, which "
            "seeks the best of them.",
            run->method, test->upper_fall);
    else if (test->kind == MANY_SOLUTIONS && run->needs_one_solution)
        say(&found->warnings, "%s needs a lower level with one solution, and this has many.",
            run->method);
}

static void judge_descent(const run_facts *run, double safe, diagnosis *found)
{
    const double step = run->schedule[BL_LOWER_STEP];
    if (run->fails_to_descend)
        say(&found->warnings,
            "The lower level fails to descend, so y_K does not solve it. lower-step is %.3g, and "
            "2/L_f is about %.3g%s.",
            step, 2 * safe, step < 2 * safe ? ", so f may have a kink, as abs and max do" : "");
}

static bl_status examine(lower_solver *solver, const run_facts *run, diagnosis *found)
{
    lower_level *lower = solver->lower;
    const int64_t budget =
        run->steps && run->stops_early
            ? smaller(2 * run->steps, run->allowance ? run->allowance / 3 + 1 : INT64_MAX)
            : smaller(larger(20 * run->steps, USUAL_BUDGET / 2), 5 * USUAL_BUDGET / 2);
    TAKE_VECTORS(&lower->space, own, *start);
    TAKE_ITERATE(&lower->space, nearest);
    curvatures sampled = run->allowance && run->sampled ? *run->sampled : NONE_SAMPLED;
    TRY(lower_start(lower->model, own.start));
    if (!run->allowance)
        TRY(sample_curvature(lower, lower->f, own.start, run->reads_upper, &sampled));
    const double safe = spectral_radius(sampled.lower) > 0 ? 1 / spectral_radius(sampled.lower) : 1;
    /* A y_K that ran away says nothing of the problem. */
    if (!run->fails_to_descend && !run->allowance)
        TRY(sample_curvature(lower, lower->f, run->y, run->reads_upper, &sampled));
    judge_descent(run, safe, found);

    step_taken taken;
    lower_ending ending;
    singleton_verdict test = {.kind = NOT_SOLVED};
    TRY(take_step(lower, run->y, safe, &taken));
    found->residual = taken.residual;
    vector_copy(lower->space.size, nearest.y, run->y);
    TRY(lower_solver_begin(solver, final_tolerance(lower), budget));
    TRY(solve_lower(solver, &nearest, &ending));
    TRY(judge_shortfall(solver, run, &nearest, ending, own.start, found));
    if (ending == LOWER_SOLVED)
        TRY(test_singleton(solver, &nearest, budget, &test));
    if (run->steps > 0)
        judge_doubling(run, sign_of(lower->model, BL_UPPER_LEVEL), found);
    explain_verdict(run, &test, found);
    judge_curvature(lower, run, &sampled, found);
    return BL_OK;
}

bl_status diagnose(lower_level *lower, const run_facts *run, diagnosis *found)
{
    if (run->is_examined) {
        found->is_interior = true;
        found->singleton = !run->has_many;
        found->rhg_biased = run->is_tied;
        found->upper_change = found->distance = 0;
        found->solved_upper = sign_of(lower->model, BL_UPPER_LEVEL) * run->upper;
        say(&found->notes, "The lower level has %s.",
            run->is_tied    ? "many solutions, and F has picked one"
            : run->has_many ? "many solutions, which are all the same to F"
                            : "one solution");
        return BL_OK;
    }
    lower_solver solver = {0};
    bl_status status = lower_solver_init(&solver, lower);
    if (status == BL_OK && run->systems)
        vector_copy(solver.systems.memory_size, solver.systems.memory, run->systems->memory);
    if (status == BL_OK)
        status = examine(&solver, run, found);
    lower_solver_free(&solver);
    return status;
}
