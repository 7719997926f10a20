/* Evaluates phi. With one lower-level solution all methods agree. With many, BDA tends to the best
 * for F, and RHG to the one that descent reaches. */
#include "solvers/methods/limit.h"

#include "core/memory.h"
#include "core/vectors.h"
#include "solvers/lower/descent.h"
#include "solvers/lower/ties.h"

#include <bilevel/ops.h>

#include <inttypes.h>
#include <stdlib.h>

static evaluation view(const model *of, double *numbers)
{
    double *x = numbers + sizeof(struct evaluation_head) / sizeof(double);
    double *y = x + 3 * of->x.size;
    return (evaluation){(struct evaluation_head *)numbers,
                        x,
                        x + of->x.size,
                        x + 2 * of->x.size,
                        y,
                        y + of->y.size,
                        y + 2 * of->y.size};
}

bl_status limit_init(limit *made, lower_level *lower, const unroll *steps)
{
    const model *of = lower->model;
    const int64_t size = (int64_t)(sizeof(struct evaluation_head) / sizeof(double)) +
                         3 * of->x.size + 2 * of->y.size + of->lower_set.size;
    double *numbers = allocate_zeroed(3 * size, sizeof(double));
    *made = (limit){.unroll = steps, .tolerance = tightest(lower), .evaluation_size = size};
    if (!numbers)
        return fail_memory(of->failure);
    made->accepted = view(of, numbers);
    made->earlier = view(of, numbers + size);
    made->latest = view(of, numbers + 2 * size);
    return lower_solver_init(&made->solver, lower);
}

void limit_free(limit *made)
{
    lower_solver_free(&made->solver);
    free(made->accepted.head);
    *made = (limit){0};
}

const char *why_no_limit(const unroll *steps)
{
    const model *of = steps->model;
    const declared_problem *declared = &of->graph->problem;
    const unsigned roles = graph_find(of->graph, declared->upper)->roles |
                           graph_find(of->graph, declared->lower)->roles;
    if (steps->method->learns_start || steps->method->alters_descent || of->options->early_stop ||
        of->options->adapt)
        return "the steps are the model";
    if (of->lower_set.size > 0 && (steps->method->in_limit || of->has_own_prox))
        return "only the steps combine constraints with truncation or a prox of your own";
    if (of->has_own_step || of->options->inner == INNER_ADAM)
        return "these inner steps need not tend to a solution";
    if (declared->upper_estimate || declared->lower_estimate || (roles & ROLE_STEP) ||
        loads_tasks(of))
        return "the steps see other data or objectives each time";
    return schedules_tend_to_solution(&steps->schedules, of)
               ? NULL
               : "the schedule that is given has another limit";
}

const char *obstacle_text(int obstacle)
{
    switch (obstacle) {
    case NO_DERIVATIVE:
        return "the linear system for the hypergradient could not be solved";
    case PATH_MATTERS:
        return "the lower level has many solutions, and which one descent reaches depends on its "
               "path";
    case STEP_TOO_LARGE:
        return "lower-step is above 2/L_f";
    case RESUMED_WITH_STEPS:
        return "the progress that was restored took so many";
    default:
        return lower_ending_text((lower_ending)obstacle);
    }
}

static bl_status give_up(limit *of, int obstacle)
{
    of->obstacle = obstacle;
    return fail(of->unroll->model->failure, BL_DIVERGED, "%s", obstacle_text(obstacle));
}

static bl_status check_ending(limit *of, lower_ending ending, const double *y)
{
    const model *problem = of->unroll->model;
    if (ending == LOWER_UNDEFINED)
        return fail(problem->failure, BL_DIVERGED, "%s", lower_ending_text(ending));
    if (ending == LOWER_INFEASIBLE) {
        int64_t worst;
        largest_violation(&problem->lower_set, &worst);
        return fail(problem->failure, BL_INFEASIBLE, "%s at this x: %s is missed by %.3g",
                    lower_ending_text(ending), describe_constraint(&problem->lower_set, worst).text,
                    fabs(problem->lower_set.slack[worst]));
    }
    if (ending == LOWER_UNBOUNDED)
        return fail_unbounded(problem, of->tie_weight > 0 ? BL_UPPER_LEVEL : BL_LOWER_LEVEL,
                              of->tie_weight > 0 ? " among the lower level's solutions" : "",
                              &problem->y, y);
    return ending == LOWER_SOLVED ? BL_OK : give_up(of, (int)ending);
}

/* Where the line through the last two accepted evaluations passes nearest to the model's x. */
static void predict(const limit *of, const evaluation *made)
{
    const model *problem = of->unroll->model;
    const evaluation *from = &of->accepted;
    double along = 0;
    double square = 0;
    for (int64_t i = 0; i < problem->x.size; i++) {
        along += (problem->x.numbers[i] - from->x[i]) * (of->earlier.x[i] - from->x[i]);
        square += (of->earlier.x[i] - from->x[i]) * (of->earlier.x[i] - from->x[i]);
    }
    for (int64_t i = 0; i < problem->y.size; i++) {
        made->y[i] = from->y[i] + along / square * (of->earlier.y[i] - from->y[i]);
        made->v[i] = from->v[i] + along / square * (of->earlier.v[i] - from->v[i]);
    }
}

/* Of the declared start, the solutions that are known and a prediction, the one with the least
 * f + g. */
static bl_status pick_start(limit *of, double *y, double *v)
{
    lower_level *lower = of->solver.lower;
    const int64_t size = lower->space.size;
    struct {
        double *start, *predicted_y, *predicted_v;
    } own;
    TAKE_VECTORS(&lower->space, own);
    const evaluation predicted = {of->earlier.head, .y = own.predicted_y, .v = own.predicted_v};
    const evaluation *known[] = {NULL, &of->accepted, &of->latest, &predicted};
    const size_t count = is_tiny(lower) || of->tie_weight > 0 ? 3 : 4;
    double least = NAN;
    predict(of, &predicted);
    vector_copy(size, v, of->latest.v);
    for (size_t i = 0; i < count; i++) {
        double value;
        if (!known[i])
            TRY(lower_start(lower, own.start));
        else if (known[i]->head->tolerance > 0)
            vector_copy(size, own.start, known[i]->y);
        else
            continue;
        clip(&of->solver.ground, own.start);
        TRY(slope_of(lower, lower->model->lower, own.start, &value, NULL));
        if (!isnan(least) && !(value <= least))
            continue;
        least = value;
        vector_copy(size, y, own.start);
        if (known[i])
            vector_copy(size, v, known[i]->v);
    }
    return BL_OK;
}

/* Where f is flat in the same directions everywhere, descent never moves along them, and so ends at
 * the solution nearest to its start. `chord` joins two solutions. */
static bl_status descends_to_nearest(lower_level *lower, const double *chord, bool *does)
{
    const int64_t size = lower->space.size;
    struct {
        double *start, *slope, *product;
    } own;
    TAKE_VECTORS(&lower->space, own);
    const linearised at = {lower, lower->f, own.start, 0};
    double step;
    TRY(lower_start(lower, own.start));
    TRY(slope_of(lower, lower->f, own.start, NULL, own.slope));
    TRY(safe_step(lower, own.start, &step));
    TRY(hessian(&at, chord, own.product));
    const double slight_share = cbrt(lower->epsilon);
    const double slight = slight_share * vector_norm(size, chord);
    *does =
        !has_kinks(lower->model) && step * vector_norm(size, own.product) <= slight &&
        fabs(vector_dot(size, own.slope, chord)) <=
            slight * (vector_norm(size, own.slope) +
                      100 * lower->epsilon * vector_norm(size, own.start) / step / slight_share);
    return BL_OK;
}

static bl_value preference_of(const limit *of)
{
    const model *problem = of->unroll->model;
    bl_graph *graph = problem->graph;
    if (of->unroll->schedules.reads_upper)
        return graph->problem.upper;
    bl_value distance = bl_scalar(graph, 0);
    for (int32_t i = 0; i < problem->y.values.count; i++) {
        const bl_value gap = bl_sub(graph, problem->y.values.at[i], problem->y_start.at[i]);
        distance = bl_add(graph, distance, bl_dot(graph, gap, gap));
    }
    return distance;
}

/* Whether the method has a way to choose among the solutions. */
static bl_status allow_tie(limit *of, const double *chord)
{
    const unroll *steps = of->unroll;
    bool is_nearest = true;
    if (steps->method->implicit)
        return fail(steps->model->failure, BL_LINEAR_SOLVE_FAILED,
                    "%s: the Hessian of f is not positive definite, because the lower level has "
                    "many solutions. Use bda",
                    steps->name);
    if (!steps->schedules.reads_upper)
        TRY(descends_to_nearest(of->solver.lower, chord, &is_nearest));
    return is_nearest ? BL_OK : give_up(of, PATH_MATTERS);
}

static bl_status solve_and_derive(limit *of, spot *solution, sensitivity *found)
{
    lower_solver *solver = &of->solver;
    lower_ending ending;
    if (of->tie_weight == 0) {
        derivative_kind kind;
        TRY(solve_lower(solver, solution, &ending));
        TRY(check_ending(of, ending, solution->y));
        TRY(derive_at(solver, solution, found, &kind));
        if (kind != DERIVATIVE_TIED)
            return kind == DERIVATIVE_FOUND ? BL_OK : give_up(of, NO_DERIVATIVE);
        TRY(allow_tie(of, found->solve.flat));
    }
    solver->tolerance = tightest(solver->lower);
    TRY(break_tie(solver, preference_of(of), &of->tie_weight, solution, found, &ending));
    TRY(check_ending(of, ending, solution->y));
    return found->solve.outcome == SOLVE_UNFINISHED ? give_up(of, NO_DERIVATIVE) : BL_OK;
}

/* The step that the method would take at y. Only one that is given can be too large. */
static bl_status find_step(limit *of, const double *y, double *step)
{
    const options *settings = of->unroll->model->options;
    TRY(safe_step(of->solver.lower, y, step));
    if (!schedule_is_formula(settings, BL_LOWER_STEP))
        return BL_OK;
    const double safe = *step;
    *step = schedule_at(settings, BL_LOWER_STEP, USUAL_STEPS);
    return *step > 2 * safe && safe != 1 ? give_up(of, STEP_TOO_LARGE) : BL_OK;
}

static bl_status evaluate(limit *of)
{
    lower_level *lower = of->solver.lower;
    model *problem = lower->model;
    constraint_set *set = &problem->lower_set;
    const evaluation *made = &of->latest;
    const method *used = of->unroll->method;
    struct {
        double *v;
    } own;
    TAKE_VECTORS(&lower->space, own);
    TAKE_SPOT(&lower->space, solution);
    sensitivity found = {.v = own.v, .gradient = made->true_gradient};
    linearised at = {lower, lower->f, solution.y, 0};
    made->head->is_valid = false;
    TRY(lower_solver_begin(&of->solver,
                           is_tiny(lower)  ? tightest(lower)
                           : set->size > 0 ? fine_enough(lower)
                                           : of->tolerance,
                           set->size > 0 ? 10 * USUAL_BUDGET : USUAL_BUDGET));
    if (set->size > 0) {
        variables_store(&set->multipliers, of->accepted.multipliers);
        variables_store(&set->stiffness, &(double){10});
    }
    TRY(pick_start(of, solution.y, own.v));
    TRY(solve_and_derive(of, &solution, &found));
    /* A small step may hide a large error where f is flat, which shows in what F is short of. */
    while (of->solver.tolerance > tightest(lower) &&
           fabs(found.shortfall) > 0.1 * of->tolerance * fabs(found.upper)) {
        of->solver.tolerance = fmax(of->solver.tolerance / 30, tightest(lower));
        TRY(solve_and_derive(of, &solution, &found));
    }
    vector_copy(problem->x.size, made->gradient, made->true_gradient);
    if (used->in_limit ||
        (made->head->tolerance == 0 && schedule_is_formula(problem->options, BL_LOWER_STEP)))
        TRY(find_step(of, solution.y, &at.step));
    if (used->in_limit)
        TRY(used->in_limit(&at, made->gradient));
    if (!isfinite(found.upper + vector_largest(problem->x.size, made->gradient)))
        return fail(problem->failure, BL_DIVERGED, "%s is not finite at the lower level's solution",
                    isfinite(found.upper) ? "the hypergradient" : "F");
    const bool is_loose =
        of->solver.tolerance > tightest(lower) || (set->size > 0 && of->tie_weight == 0);
    if (set->size > 0) {
        TRY(slope_of(lower, problem->bare_total, solution.y, &solution.value, NULL));
        TRY(measure_slack(lower, set, solution.y));
    }
    for (int64_t i = 0; i < set->size; i++)
        made->multipliers[i] = called_for(set, i);
    *made->head = (struct evaluation_head){true,
                                           of->solver.tolerance,
                                           found.upper + (is_loose ? found.shortfall : 0),
                                           solution.value,
                                           fabs(found.shortfall),
                                           found.rounding,
                                           (double)larger(of->solver.iterations, 1)};
    vector_copy(problem->x.size, made->x, problem->x.numbers);
    vector_copy(problem->y.size, made->y, solution.y);
    vector_copy(problem->y.size, made->v, own.v);
    return BL_OK;
}

static bool holds(const limit *of, const evaluation *known)
{
    const variables *x = &of->unroll->model->x;
    const bool is_fine_enough =
        of->tolerance > fine_enough(of->solver.lower) || known->head->tolerance <= of->tolerance;
    return known->head->is_valid != 0 && is_fine_enough &&
           memcmp(known->x, x->numbers, (size_t)x->size * sizeof(double)) == 0;
}

bl_status limit_run(limit *of, outcome *results)
{
    model *problem = of->unroll->model;
    of->obstacle = 0;
    if (holds(of, &of->accepted)) {
        vector_copy(of->evaluation_size, (double *)of->latest.head,
                    (const double *)of->accepted.head);
    } else if (!holds(of, &of->latest)) {
        model_refresh(problem);
        TRY(evaluate(of));
    }
    *results = (outcome){of->latest.head->upper, of->latest.head->lower, {0}, results->y,
                         results->gradient,      results->multipliers};
    vector_copy(problem->lower_set.size, results->multipliers, of->latest.multipliers);
    vector_copy(problem->y.size, results->y, of->latest.y);
    vector_copy(problem->x.size, results->gradient, of->latest.gradient);
    return BL_OK;
}

void limit_accept(limit *of)
{
    if (vector_distance(of->unroll->model->x.size, of->accepted.x, of->latest.x) > 0)
        vector_copy(of->evaluation_size, (double *)of->earlier.head,
                    (const double *)of->accepted.head);
    vector_copy(of->evaluation_size, (double *)of->accepted.head, (const double *)of->latest.head);
}

void limit_outdate(limit *of)
{
    if (of->accepted.head)
        of->accepted.head->is_valid = of->latest.head->is_valid = false;
}
