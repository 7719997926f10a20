/* The lower level's solution at one x, and phi's gradient there: by dual ascent, an interior point
 * or Newton's method, whichever suits first. With one solution all methods agree. With many, BDA
 * tends to the best for F, and RHG to the one that descent reaches, so this picks that one. */
#include "core/vectors.h"
#include "solvers/hypergradient/implicit.h"
#include "solvers/lower/lower.h"
#include "solvers/lower/solve.h"
#include "solvers/methods/schedules.h"
#include "solvers/problem/model.h"

#include <bilevel/ops.h>

#include <inttypes.h>

static const double first_smoothing = 1e-4, first_gap = 0.01; /* for each cone, and for all */
static const double refinement = 30; /* of the tolerance in one go: about a Newton step */

static bl_value preference_of(const implicit *of)
{
    const model *problem = of->phi.lower->model;
    bl_graph *graph = problem->graph;
    if (of->phi.method->rules->reads_upper)
        return graph->problem.upper;
    bl_value distance = bl_scalar(graph, 0);
    for (int32_t i = 0; i < problem->y.values.count; i++) {
        const bl_value gap = bl_sub(graph, problem->y.values.at[i], problem->y_start.at[i]);
        distance = bl_add(graph, distance, bl_dot(graph, gap, gap));
    }
    return distance;
}

static bl_status solve_and_derive(implicit *of, lower_iterate *solution, sensitivity *found)
{
    lower_solver *solver = &of->solver;
    lower_ending ending;
    follower_kind known = {0};
    if (of->tikhonov_weight > 0)
        TRY(follower_at_x(solver->lower->model, &known));
    if (of->tikhonov_weight == 0 || known.is_strict) {
        derivative_kind kind;
        TRY(solve_lower(solver, solution, &ending));
        TRY(check_ending(of, ending, solution->y));
        TRY(differentiate_solution(solver, solution, found, &kind));
        if (kind != DERIVATIVE_TIED)
            return kind == DERIVATIVE_FOUND ? BL_OK : give_up(of, NO_DERIVATIVE);
        TRY(follower_at_x(solver->lower->model, &known));
        if (known.is_strict)
            return fail(solver->lower->model->failure, BL_UNSOLVED, "%s",
                        lower_ending_text(LOWER_TOO_FLAT));
        TRY(allow_tie(of, found->solve.flat));
    }
    solver->tolerance = tightest_tolerance(solver->lower);
    TRY(tikhonov_path(solver, preference_of(of), &of->tikhonov_weight, solution, found, &ending));
    TRY(check_ending(of, ending, solution->y));
    return found->solve.outcome == SOLVE_UNFINISHED ? give_up(of, NO_DERIVATIVE) : BL_OK;
}

/* The step that the method would take at y. Only one that is given can be too large. */
static bl_status find_step(implicit *of, const double *y, double *step)
{
    const options *settings = of->phi.lower->model->options;
    TRY(safe_step(of->solver.lower, y, step));
    if (!schedule_is_formula(settings, BL_LOWER_STEP))
        return BL_OK;
    const double safe = *step;
    *step = schedule_at(settings, BL_LOWER_STEP, USUAL_STEPS);
    return *step > 2 * safe && safe != 1 ? give_up(of, STEP_TOO_LARGE) : BL_OK;
}

/* Without convexity, Newton's method may wander for ever, so a dear lower level gets less. */
static int64_t budget_of(const model *of)
{
    const follower_kind *kind = &of->known.follower;
    const int64_t usual = of->lower_set.size > 0 ? 10 * USUAL_BUDGET : USUAL_BUDGET;
    if (kind->is_convex || kind->degree <= QUADRATIC || of->graph->processes.count > 1)
        return usual;
    return larger(USUAL_BUDGET / 8, smaller(usual, (int64_t)(50 * CHEAP_WORK / probe_work(of))));
}

static bl_status begin_solve(implicit *of)
{
    lower_level *lower = of->solver.lower;
    constraint_set *set = &lower->model->lower_set;
    if (set->size > 0) {
        variables_store(&set->multipliers, of->accepted.multipliers);
        variables_store(&set->penalty, &(double){FIRST_PENALTY});
    }
    TRY(recognise(lower->model));
    return lower_solver_begin(&of->solver,
                              is_tiny(lower) ? tightest_tolerance(lower)
                              : set->size > 0 || working_set_suits(&of->solver.sparse)
                                  ? final_tolerance(lower)
                                  : of->phi.tolerance,
                              budget_of(lower->model));
}

static bl_status suits_interior(implicit *of, bool *suits)
{
    const method *used = of->phi.method->rules;
    *suits = false;
    return of->has_rival || used->at_solution ? BL_OK
                                              : interior_suits(&of->interior, of->phi.lower, suits);
}

bl_status implicit_smooth(implicit *of)
{
    interior_point *interior = &of->interior;
    bool suits = false;
    if (!of->is_dual)
        TRY(suits_interior(of, &suits));
    /* In one or two elements of x, a kink holds nothing back for long. */
    if (!suits || !interior->iterations || interior->is_tied || of->phi.lower->x_space.size <= 2)
        return BL_OK;
    of->phi.smoothing = fmin(first_smoothing, first_gap / interior->conic.cone_count);
    interior->mu_unit = interior->primal * interior->dual;
    implicit_outdate(of);
    return BL_OK;
}

/* Completes an evaluation that Newton's method had no part in. */
static bl_status record(implicit *of, const sensitivity *found, double tolerance, int64_t steps)
{
    model *problem = of->phi.lower->model;
    evaluation *made = &of->latest;
    double value;
    if (!isfinite(found->upper + vector_largest(problem->x.size, made->gradient)))
        return fail(problem->failure, BL_DIVERGED,
                    "F or its gradient is not finite at the lower level's solution");
    TRY(value_and_gradient(of->phi.lower, problem->bare_total, made->y, &value, NULL));
    made->head = (struct evaluation_head){true,
                                          tolerance,
                                          found->upper,
                                          value,
                                          fabs(found->shortfall),
                                          found->rounding,
                                          larger(steps, 1)};
    vector_copy(problem->x.size, made->untruncated, made->gradient);
    vector_copy(problem->x.size, made->x, problem->x.numbers);
    vector_fill(problem->y.size, made->adjoint, 0);
    return BL_OK;
}

/* Without `is_done`, the next solver is to try. */
static bl_status solve_by_interior_point(implicit *of, bool *is_done)
{
    model *problem = of->phi.lower->model;
    evaluation *made = &of->latest;
    const method *used = of->phi.method->rules;
    sensitivity found = {.v = made->adjoint, .gradient = made->gradient};
    lower_ending ending;
    made->head.is_valid = false;
    of->interior.smoothing = of->phi.smoothing;
    TRY(interior_solve(&of->interior, used->reads_upper, made->y, made->multipliers, &found,
                       &ending));
    *is_done =
        ending == LOWER_SOLVED || ending == LOWER_INFEASIBLE || needs_interior(&of->interior);
    if (!*is_done)
        return BL_OK;
    if (ending == LOWER_INFEASIBLE)
        TRY(measure_slack(of->phi.lower, &problem->lower_set, made->y));
    TRY(check_ending(
        of, ending == LOWER_INFEASIBLE && problem->lower_set.size == 0 ? LOWER_UNFINISHED : ending,
        made->y));
    of->phi.work = USUAL_INTERIOR_STEPS * step_work(&of->interior);
    if (of->interior.is_tied && !used->reads_upper)
        return allow_tie(of, NULL);
    return record(of, &found, tightest_tolerance(of->phi.lower), of->interior.iterations);
}

/* An interior point takes no start, so it gives way only to a better response than its own. */
bl_status is_rival(implicit *of, const double *y, bool *is)
{
    lower_level *lower = of->phi.lower;
    bool suits = false;
    double value;
    *is = !lower->model->known.follower.is_convex;
    if (*is)
        TRY(suits_interior(of, &suits));
    if (!suits)
        return BL_OK;
    model_refresh(lower->model);
    TRY(solve_by_interior_point(of, &suits));
    TRY(value_and_gradient(lower, lower->model->bare_total, y, &value, NULL));
    *is = !suits || value < of->latest.head.lower - final_tolerance(lower) * fabs(value);
    return BL_OK;
}

static bl_status solve_by_dual_ascent(implicit *of, bool *is_done)
{
    const lower_level *lower = of->phi.lower;
    const double tolerance = of->phi.tolerance;
    const double work = lower->model->work;
    const accuracy wanted = {
        fmax(fmin(tolerance, final_tolerance(lower)) * 2.5, 10 * tolerance * tolerance),
        fmin(of->phi.scale, 1)};
    sensitivity found = {.v = of->latest.adjoint, .gradient = of->latest.gradient};
    *is_done = of->dual.latest && !of->has_rival && !of->phi.method->rules->at_solution;
    of->latest.head.is_valid = false;
    if (*is_done)
        TRY(dual_solve(&of->dual, wanted, of->latest.y, &found, is_done));
    if (!*is_done)
        return BL_OK;
    of->phi.work = lower->model->work - work;
    return record(of, &found, tolerance, of->dual.iterations);
}

static bl_status solve_by_newton(implicit *of)
{
    lower_level *lower = of->solver.lower;
    model *problem = lower->model;
    constraint_set *set = &problem->lower_set;
    evaluation *made = &of->latest;
    const method *used = of->phi.method->rules;
    TAKE_VECTORS(&lower->space, own, *v);
    TAKE_ITERATE(&lower->space, solution);
    sensitivity found = {.v = own.v, .gradient = made->untruncated};
    linearised at = {lower, lower->f, solution.y, 0};
    made->head.is_valid = false;
    TRY(begin_solve(of));
    TRY(pick_start(of, solution.y, own.v));
    vector_copy(problem->y.size, made->rival, of->accepted.rival);
    if (of->has_rival) {
        TRY(race_rivals(of, solution.y, made->rival));
        TRY(begin_solve(of));
    }
    TRY(solve_and_derive(of, &solution, &found));
    /* A small step may hide a large error where f is flat, which shows in what F is short of. */
    while (of->solver.tolerance > tightest_tolerance(lower) &&
           fabs(found.shortfall) > of->phi.tolerance * fabs(found.upper) / 10) {
        of->solver.tolerance = fmax(of->solver.tolerance / refinement, tightest_tolerance(lower));
        TRY(solve_and_derive(of, &solution, &found));
    }
    vector_copy(problem->x.size, made->gradient, made->untruncated);
    if (used->at_solution ||
        (made->head.tolerance == 0 && schedule_is_formula(problem->options, BL_LOWER_STEP)))
        TRY(find_step(of, solution.y, &at.step));
    if (used->at_solution)
        TRY(used->at_solution(&at, made->gradient));
    if (!isfinite(found.upper + vector_largest(problem->x.size, made->gradient)))
        return fail(problem->failure, BL_DIVERGED, "%s is not finite at the lower level's solution",
                    isfinite(found.upper) ? "the hypergradient" : "F");
    const bool is_loose = of->solver.tolerance > tightest_tolerance(lower) ||
                          (set->size > 0 && of->tikhonov_weight == 0);
    if (set->size > 0) {
        TRY(value_and_gradient(lower, problem->bare_total, solution.y, &solution.value, NULL));
        TRY(measure_slack(lower, set, solution.y));
        vector_copy(set->size, made->multipliers, set->updated);
    }
    made->head = (struct evaluation_head){true,
                                          of->solver.tolerance,
                                          found.upper + (is_loose ? found.shortfall : 0),
                                          solution.value,
                                          fabs(found.shortfall),
                                          found.rounding,
                                          larger(of->solver.iterations, 1)};
    vector_copy(problem->x.size, made->x, problem->x.numbers);
    vector_copy(problem->y.size, made->y, solution.y);
    vector_copy(problem->y.size, made->adjoint, own.v);
    of->is_unique = found.is_unique;
    return BL_OK;
}

bl_status solve_at_x(implicit *of)
{
    bool is_done;
    TRY(solve_by_dual_ascent(of, &of->is_dual));
    if (of->is_dual)
        return BL_OK;
    TRY(suits_interior(of, &is_done));
    if (is_done)
        TRY(solve_by_interior_point(of, &is_done));
    if (!is_done && of->phi.lower->model->has_prices)
        return fail(of->phi.lower->model->failure, BL_UNSOLVED,
                    "a multiplier is used, but the lower level is not convex at this x");
    return is_done ? BL_OK : solve_by_newton(of);
}

bl_status explain_solve(hypergradient *phi, run_facts *run, sentences *notes)
{
    implicit *of = (implicit *)phi;
    run->systems = &of->solver.systems;
    if (of->is_dual) {
        run->is_examined = true;
        say(notes, "Ascent on its dual solved the lower level, and the duality gap has checked y.");
        return BL_OK;
    }
    TRY(suits_interior(of, &run->is_examined));
    if (run->is_examined)
        TRY(solve_by_interior_point(of, &run->is_examined));
    if (!run->is_examined && working_set_suits(&of->solver.sparse) &&
        !of->phi.method->rules->at_solution) {
        TRY(solve_by_newton(of));
        run->is_examined = of->is_unique;
        return BL_OK;
    }
    if (!run->is_examined)
        return BL_OK;
    say(notes,
        "An interior-point method solved the lower level in %" PRId64
        " steps, on factors with %.3g entries.",
        of->interior.iterations, of->interior.conic.kkt.entries);
    run->is_tied = of->interior.is_tied;
    return interior_has_many(&of->interior, &run->has_many);
}
