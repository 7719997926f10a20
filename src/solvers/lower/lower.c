/* The lower level's functions and operators: each is a probe, and the call that runs it. */
#include "solvers/lower/lower.h"

#include "core/reals.h"
#include "solvers/problem/probe.h"
#include "solvers/problem/prox.h"

#include <bilevel/ops.h>

static void add_constraint_terms(lower_level *made)
{
    bl_graph *graph = made->model->graph;
    const constraint_set *set = &made->model->lower_set;
    bl_value squares = made->adjoint_term = bl_scalar(graph, 0);
    for (int32_t i = 0; i < set->slacks.count; i++) {
        const bl_value c = set->slacks.at[i];
        const bl_value square = bl_square(graph, bl_sub(graph, c, bl_stop_gradient(graph, c)));
        squares = bl_add(graph, squares, bl_dot(graph, set->weights.values.at[i], square));
        made->adjoint_term = bl_add(graph, made->adjoint_term,
                                    bl_dot(graph, made->adjoint_multipliers.values.at[i], c));
    }
    made->fully_active = bl_add(graph, made->f, bl_scale(graph, 0.5, squares));
}

bl_status lower_init(lower_level *made, model *problem)
{
    bl_graph *graph = problem->graph;
    *made = (lower_level){problem,
                          {problem->y.size, problem->failure, NULL},
                          .epsilon = dtype_epsilon(graph->real),
                          graph->problem.upper,
                          graph->problem.lower};
    made->step.changes = made->tikhonov_weight.changes = made->adjoint_multipliers.changes =
        &problem->changes[PHASE_X];
    TRY(variables_scalars(&made->step, graph, 1, "step"));
    TRY(variables_scalars(&made->tikhonov_weight, graph, 1, "weight"));
    TRY(variables_like(&made->adjoint_multipliers, graph, list_of(&problem->lower_set.slacks),
                       ROLE_SETTING, "multiplier"));
    add_constraint_terms(made);
    return bl_graph_status(graph);
}

void lower_free(lower_level *made)
{
    space_free(&made->space);
    space_free(&made->x_space);
    variables_free(&made->step);
    variables_free(&made->tikhonov_weight);
    variables_free(&made->adjoint_multipliers);
}

static void build_in_bounds(probe_draft *draft)
{
    for (const bl_value *y = draft->model->y.values.at;
         y < draft->model->y.values.at + draft->model->y.values.count; y++)
        values_push(draft->graph, draft->parts, within_bounds(draft->graph, *y, *y));
}

bl_status keep_in_bounds(lower_level *lower, double *y)
{
    variables_store(&lower->model->y, y);
    return PROBE(lower->model, build_in_bounds, BL_NONE, y);
}

static void build_value(probe_draft *draft)
{
    values_push(draft->graph, draft->parts, draft->subject);
}

static void build_gradient(probe_draft *draft)
{
    build_value(draft);
    gradients(draft->graph, draft->subject, &draft->model->y, &draft->parts[1]);
}

bl_status value_and_gradient(lower_level *lower, bl_value objective, const double *y, double *value,
                             double *gradient)
{
    variables_store(&lower->model->y, y);
    return PROBE(lower->model, gradient ? build_gradient : build_value, objective, value, gradient);
}

/* T, and the values on the way to it. */
typedef struct step_values {
    value_array gradient, point, next;
} step_values;

static bl_value step_of(const probe_draft *draft)
{
    return ((const lower_level *)draft->owner)->step.values.at[0];
}

static step_values build_step_values(const probe_draft *draft)
{
    const model *of = draft->model;
    bl_graph *graph = of->graph;
    const bl_value size = step_of(draft);
    step_values step = {0};
    gradients(graph, draft->subject, &of->y, &step.gradient);
    for (int32_t i = 0; i < step.gradient.count; i++) {
        const bl_value y = of->y.values.at[i];
        const bl_value point = bl_sub(graph, y, bl_mul(graph, size, step.gradient.at[i]));
        values_push(graph, &step.point, point);
        values_push(graph, &step.next,
                    within_bounds(graph, y, proximal_map(graph, y, point, size)));
    }
    return step;
}

static void free_step_values(step_values *step)
{
    values_free(&step->gradient);
    values_free(&step->point);
    values_free(&step->next);
}

static void build_plain_step(probe_draft *draft)
{
    step_values step = build_step_values(draft);
    values_append(draft->graph, &draft->parts[0], list_of(&step.next));
    values_append(draft->graph, &draft->parts[1], list_of(&step.gradient));
    free_step_values(&step);
}

bl_status plain_step(const linearised *at, double *next, double *gradient)
{
    model *of = at->lower->model;
    variables_store(&of->y, at->y);
    variables_store(&at->lower->step, &at->step);
    return PROBE_FOR(at->lower, of, build_plain_step, at->objective, next, gradient);
}

static bl_status multiply(const linearised *at, probe_builder build, const double *v,
                          double *product)
{
    model *of = at->lower->model;
    variables_store(&of->y, at->y);
    if (at->step > 0)
        variables_store(&at->lower->step, &at->step);
    variables_store(&of->direction, v);
    return PROBE_FOR(at->lower, of, build, at->objective, product);
}

static void hessian_times(const model *of, bl_value objective, const value_array *v,
                          value_array *outputs)
{
    value_array gradient = {0};
    gradients(of->graph, objective, &of->y, &gradient);
    pull(of->graph, list_of(&gradient), v->at, list_of(&of->y.values), outputs);
    values_free(&gradient);
}

static void build_hessian(probe_draft *draft)
{
    hessian_times(draft->model, draft->subject, &draft->model->direction.values, draft->parts);
}

bl_status hessian(const void *at, const double *v, double *product)
{
    return multiply(at, build_hessian, v, product);
}

static void build_free_part(probe_draft *draft)
{
    step_values step = build_step_values(draft);
    pull(draft->graph, list_of(&step.next), draft->model->direction.values.at, list_of(&step.point),
         draft->parts);
    free_step_values(&step);
}

bl_status free_part(const void *at, const double *v, double *product)
{
    return multiply(at, build_free_part, v, product);
}

/* As D (H D v + (v - D v) / s), which loses no digits when D is the identity. */
static void build_free_hessian(probe_draft *draft)
{
    bl_graph *graph = draft->graph;
    const value_array *v = &draft->model->direction.values;
    step_values step = build_step_values(draft);
    value_array free_v = {0};
    value_array curved = {0};
    pull(graph, list_of(&step.next), v->at, list_of(&step.point), &free_v);
    hessian_times(draft->model, draft->subject, &free_v, &curved);
    for (int32_t i = 0; graph_usable(graph) && i < curved.count; i++) {
        bl_value shrunk = bl_div(graph, bl_sub(graph, v->at[i], free_v.at[i]), step_of(draft));
        curved.at[i] = bl_add(graph, curved.at[i], shrunk);
    }
    pull(graph, list_of(&step.next), curved.at, list_of(&step.point), draft->parts);
    free_step_values(&step);
    values_free(&free_v);
    values_free(&curved);
}

bl_status free_hessian(const void *at, const double *v, double *product)
{
    return multiply(at, build_free_hessian, v, product);
}

static void build_step_back(probe_draft *draft)
{
    step_values step = build_step_values(draft);
    pull(draft->graph, list_of(&step.next), draft->model->direction.values.at,
         list_of(&draft->model->y.values), draft->parts);
    free_step_values(&step);
}

bl_status step_back(const void *at, const double *v, double *product)
{
    return multiply(at, build_step_back, v, product);
}

static void build_through_x(probe_draft *draft)
{
    bl_graph *graph = draft->graph;
    step_values step = build_step_values(draft);
    bl_value total = graph->problem.upper;
    for (int32_t i = 0; i < step.next.count; i++)
        total = bl_add(graph, total,
                       bl_dot(graph, step.next.at[i], draft->model->direction.values.at[i]));
    gradients(graph, total, &draft->model->x, draft->parts);
    free_step_values(&step);
}

bl_status through_x(const void *at, const double *v, double *product)
{
    return multiply(at, build_through_x, v, product);
}
