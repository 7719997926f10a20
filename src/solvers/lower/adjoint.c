/* The adjoint of the KKT system on the active set (Fiacco, 1976). Free elements keep their gradient
 * at 0, and held ones follow their bounds. A biactive element counts as free. */
#include "solvers/lower/newton.h"

#include "core/memory.h"
#include "core/vectors.h"
#include "solvers/lower/augmented_lagrangian.h"
#include "solvers/problem/probe.h"
#include "solvers/problem/prox.h"

#include <bilevel/ops.h>

/* The gradient by x of `base` plus the values' product with the direction. */
static void pull_to_x(probe_draft *draft, bl_value base, const value_array *values)
{
    const model *of = draft->model;
    for (int32_t i = 0; i < values->count; i++)
        base = bl_add(draft->graph, base,
                      bl_dot(draft->graph, values->at[i], of->direction.values.at[i]));
    gradients(draft->graph, base, &of->x, draft->parts);
}

static bl_value lagrangian_of(const lower_level *lower)
{
    return bl_add(lower->model->graph, lower->F, lower->adjoint_term);
}

static void build_through_gradient(probe_draft *draft)
{
    value_array gradient = {0};
    gradients(draft->graph, draft->subject, &draft->model->y, &gradient);
    pull_to_x(draft, lagrangian_of(draft->owner), &gradient);
    values_free(&gradient);
}

typedef enum edge {
    EDGE_LOW,
    EDGE_HIGH,
    EDGE_KINK,
    EDGE_COUNT
} edge;

static void build_through_edge(probe_draft *draft, edge which)
{
    value_array edges[EDGE_COUNT] = {{0}};
    const value_list y = list_of(&draft->model->y.values);
    push_bounds(draft->graph, y, &edges[EDGE_LOW], &edges[EDGE_HIGH]);
    push_weights(draft->graph, y, BL_L1, &edges[EDGE_KINK]);
    pull_to_x(draft, bl_scalar(draft->graph, 0), &edges[which]);
    for (int i = 0; i < EDGE_COUNT; i++)
        values_free(&edges[i]);
}

static void build_through_low(probe_draft *draft)
{
    build_through_edge(draft, EDGE_LOW);
}

static void build_through_high(probe_draft *draft)
{
    build_through_edge(draft, EDGE_HIGH);
}

static void build_through_kink(probe_draft *draft)
{
    build_through_edge(draft, EDGE_KINK);
}

/* An element that is free at 0 lies on the side that its slope pushes it to. */
static double side_of_kink(const y_bounds *bounds, const lower_iterate *solution, int64_t i)
{
    const bool leans = solution->y[i] == 0 && bounds->weights[BL_L1][i] > 0;
    const double side = leans ? -solution->gradient[i] : solution->y[i];
    return (side > 0) - (side < 0);
}

/* Adds what x does through the bounds that hold elements, and through the weights of |y|. */
static bl_status add_edges(lower_solver *solver, const face_system *face,
                           const lower_iterate *solution, const double *gradient,
                           sensitivity *found)
{
    static const probe_builder builders[] = {build_through_low, build_through_high,
                                             build_through_kink};
    const y_bounds *bounds = &solver->bounds;
    model *of = solver->lower->model;
    TAKE_VECTORS(&solver->lower->space, own, *left, *seed);
    TAKE_VECTORS(&solver->lower->x_space, of_x, *term);
    bool is_bound = false;
    for (int64_t i = 0; i < of->y.size; i++)
        is_bound |= solution->y[i] <= bounds->low[i] || solution->y[i] >= bounds->high[i];
    if (is_bound) {
        TRY(hessian(&face->at, found->v, own.left));
        vector_move(of->y.size, own.left, gradient, -1, own.left);
    }
    for (edge which = EDGE_LOW; which < EDGE_COUNT; which++) {
        for (int64_t i = 0; i < of->y.size; i++) {
            const double y = solution->y[i];
            const bool at_low = y <= bounds->low[i] && left_derivative(bounds, solution, i) >= 0;
            const bool at_high =
                y >= bounds->high[i] && right_derivative(bounds, solution, i) <= 0 && !at_low;
            const bool follows = face->is_free[i] == 0 && (which == EDGE_LOW ? at_low : at_high);
            own.seed[i] = which == EDGE_KINK ? -found->v[i] * side_of_kink(bounds, solution, i)
                          : follows          ? own.left[i]
                                             : 0;
        }
        if (vector_largest(of->y.size, own.seed) == 0)
            continue;
        variables_store(&of->direction, own.seed);
        TRY(PROBE(of, builders[which], BL_NONE, of_x.term));
        vector_move(of->x.size, found->gradient, found->gradient, 1, of_x.term);
    }
    return BL_OK;
}

/* An element that only touches its bound or kink is not held by it. */
static void find_face(const lower_solver *solver, bl_value objective, const lower_iterate *solution,
                      double *is_free)
{
    const y_bounds *bounds = &solver->bounds;
    const bool is_tied = objective != solver->lower->model->curved;
    const double faint =
        is_tied ? 0 : rounding_of(solver->lower) * move_size(&solver->systems, solution->y);
    for (int64_t i = 0; i < solver->lower->space.size; i++) {
        const double least = faint / solver->systems.scale[i];
        const double y = solution->y[i];
        const bool is_loose =
            (y < bounds->high[i] && right_derivative(bounds, solution, i) <= least) ||
            (y > bounds->low[i] && left_derivative(bounds, solution, i) >= -least);
        is_free[i] =
            solution->is_free[i] != 0 || (is_loose && bounds->weights[BL_GROUP_L2][i] == 0);
    }
}

static bl_status solve_adjoint(lower_solver *solver, const face_system *face,
                               const double *gradient, sensitivity *found)
{
    const int64_t size = solver->lower->space.size;
    system_solver *systems = &solver->systems;
    TAKE_VECTORS(&solver->lower->space, own, *right, *left, *change);
    found->is_unique = false;
    found->solve = (linear_solve){.iterations = solver->budget, .residual = solver->tolerance};
    if (uses_working_set(solver, face->at.objective))
        TRY(working_set_solve(&solver->sparse, &face->at, face->is_free, gradient, found->v,
                              &found->solve, &found->is_unique));
    if (found->is_unique)
        return BL_OK;
    for (int64_t i = 0; i < size; i++) {
        own.right[i] = face->is_free[i] != 0 ? gradient[i] : 0;
        found->v[i] = face->is_free[i] != 0 ? found->v[i] : 0;
    }
    TRY(hessian(&face->at, found->v, own.left));
    for (int64_t i = 0; i < size; i++)
        own.left[i] = face->is_free[i] != 0 ? own.right[i] - own.left[i] : 0;
    const double whole = residual_size(systems, own.right);
    double left = residual_size(systems, own.left);
    if (is_tiny(solver->lower) || !(left < whole)) {
        vector_fill(size, found->v, 0);
        vector_copy(size, own.left, own.right);
        left = whole;
    }
    found->solve = (linear_solve){.iterations = larger(solver->budget - systems->products, 1),
                                  .residual = left > 0 ? solver->tolerance * whole / left : 1};
    TRY(system_solve(systems, face, own.left, own.change, &found->solve));
    vector_move(size, found->v, found->v, 1, own.change);

    /* What is left may be only rounding. */
    left *= found->solve.residual;
    const double rounding = rounding_of(solver->lower) / 10 * move_size(systems, found->v) +
                            sqrt(solver->lower->epsilon) * whole;
    if (left > rounding || found->solve.outcome == SOLVE_DONE)
        return BL_OK;
    /* The scale hides an element without curvature among others that have next to none. */
    double effects[2] = {0};
    TRY(hessian(&face->at, found->v, own.left));
    for (int64_t i = 0; i < size; i++) {
        effects[0] += face->is_free[i] * fabs((own.right[i] - own.left[i]) * face->at.y[i]);
        effects[1] += fabs(own.right[i] * face->at.y[i]);
    }
    if (effects[0] <= cbrt(solver->lower->epsilon) * effects[1])
        found->solve.outcome = SOLVE_DONE;
    return BL_OK;
}

static void build_slack_change(probe_draft *draft)
{
    const lower_level *lower = draft->owner;
    value_array gradient = {0};
    gradients(draft->graph, lower->adjoint_term, &draft->model->y, &gradient);
    pull(draft->graph, list_of(&gradient), draft->model->direction.values.at,
         list_of(&lower->adjoint_multipliers.values), draft->parts);
    values_free(&gradient);
}

/* The updated adjoint multipliers, and how much the active constraints change along v. */
static bl_status measure_tangency(lower_level *lower, const double *y, const double *v,
                                  double *updated, double *violation)
{
    const constraint_set *set = &lower->model->lower_set;
    double square = 0;
    variables_store(&lower->model->y, y);
    variables_store(&lower->model->direction, v);
    TRY(PROBE_FOR(lower, lower->model, build_slack_change, BL_NONE, updated));
    for (int64_t i = 0; i < set->size; i++) {
        const double weight = set->weights.numbers[i];
        const double rate = set->penalty.numbers[0] * weight;
        const bool is_active =
            set->is_equality[i] || set->slack[i] <= set->multipliers.numbers[i] / rate;
        const double change = is_active ? rate * updated[i] : 0;
        square += change * change * set->objective_scale / weight;
        updated[i] = lower->adjoint_multipliers.numbers[i] - change;
    }
    *violation = sqrt(square);
    return BL_OK;
}

/* Active constraints must not change along v. Their term only makes that costly, so the method of
 * multipliers solves the adjoint KKT system too. Leaves the gradient of its Lagrangian. */
static bl_status hold_to_constraints(lower_solver *solver, const face_system *face,
                                     const lower_iterate *solution, double *gradient,
                                     sensitivity *found)
{
    lower_level *lower = solver->lower;
    constraint_set *set = &lower->model->lower_set;
    const double scale = vector_norm(lower->space.size, gradient) * set->reach;
    double *updated;
    TAKE_BLOCK(&lower->space, updated, set->size);
    multiplier_method rounds = {set,
                                &lower->adjoint_multipliers,
                                updated,
                                10 * solver->tolerance * scale,
                                cbrt(lower->epsilon) * scale,
                                INFINITY};
    TRY(measure_slack(lower, set, solution->y));
    variables_clear(&lower->adjoint_multipliers);
    while (found->solve.outcome == SOLVE_DONE) {
        double violation;
        TRY(measure_tangency(lower, face->at.y, found->v, updated, &violation));
        if (has_met_constraints(&rounds, violation))
            break;
        if (!next_round(&rounds, lower, violation))
            found->solve.outcome = SOLVE_UNFINISHED;
        TRY(value_and_gradient(lower, lagrangian_of(lower), solution->y, NULL, gradient));
        if (found->solve.outcome == SOLVE_DONE)
            TRY(solve_adjoint(solver, face, gradient, found));
    }
    return BL_OK;
}

bl_status differentiate(lower_solver *solver, bl_value objective, const lower_iterate *solution,
                        const double *curved_at, sensitivity *found)
{
    lower_level *lower = solver->lower;
    TAKE_VECTORS(&lower->space, own, *gradient, *is_free, *against);
    const face_system face = {{lower, objective, curved_at, 0}, own.is_free, 0};
    TRY(value_and_gradient(lower, lower->F, solution->y, &found->upper, own.gradient));
    TRY(system_prepare(&solver->systems, &face.at, solution->gradient));
    find_face(solver, objective, solution, own.is_free);
    TRY(solve_adjoint(solver, &face, own.gradient, found));
    const constraint_set *set = &lower->model->lower_set;
    if (set->size > 0)
        TRY(hold_to_constraints(solver, &face, solution, own.gradient, found));
    found->rounding = lower->epsilon * move_size(&solver->systems, solution->y) *
                      move_size(&solver->systems, found->v);
    found->shortfall = -vector_dot(lower->space.size, found->v, solution->residual) +
                       vector_dot(set->size, lower->adjoint_multipliers.numbers, set->slack);

    vector_move(lower->space.size, own.against, found->v, -2, found->v);
    variables_store(&lower->model->y, curved_at);
    variables_store(&lower->model->direction, own.against);
    TRY(PROBE_FOR(lower, lower->model, build_through_gradient, objective, found->gradient));
    return lower->model->is_smooth ? BL_OK
                                   : add_edges(solver, &face, solution, own.gradient, found);
}
