/* The lower level's functions and operators: each is a probe, and the call that runs it. */
#include "solvers/lower/lower.h"

#include "core/reals.h"
#include "solvers/problem/probe.h"
#include "solvers/problem/prox.h"

#include <bilevel/ops.h>

lower_level lower_of(model *problem)
{
    return (lower_level){
        problem, {problem->y.size, problem->failure, NULL}, dtype_epsilon(problem->graph->real)};
}

static void build_start(const model *of, value_array *parts)
{
    values_append(of->graph, parts, list_of(&of->y_start));
}

bl_status lower_start(lower_level *lower, double *y)
{
    return PROBE(lower->model, build_start, y);
}

static void build_in_bounds(const model *of, value_array *parts)
{
    for (const bl_value *y = of->y.values.at; y < of->y.values.at + of->y.values.count; y++)
        values_push(of->graph, parts, within_bounds(of->graph, *y, *y));
}

bl_status keep_in_bounds(lower_level *lower, double *y)
{
    variables_store(&lower->model->y, y);
    return PROBE(lower->model, build_in_bounds, y);
}

static void build_value(const model *of, value_array *parts)
{
    values_push(of->graph, &parts[0], of->lower);
    values_push(of->graph, &parts[1], of->graph->problem.lower);
}

bl_status lower_value(lower_level *lower, const double *y, double *value, double *smooth)
{
    variables_store(&lower->model->y, y);
    return PROBE(lower->model, build_value, value, smooth);
}

static void build_upper_slope(const model *of, value_array *parts)
{
    values_push(of->graph, &parts[0], of->graph->problem.upper);
    gradients(of->graph, of->graph->problem.upper, &of->y, &parts[1]);
}

bl_status upper_slope(lower_level *lower, const double *y, double *value, double *slope)
{
    variables_store(&lower->model->y, y);
    return PROBE(lower->model, build_upper_slope, value, slope);
}

/* T, and the values on the way to it. */
typedef struct step_values {
    value_array gradient, point, next;
} step_values;

static step_values build_step_values(const model *of)
{
    bl_graph *graph = of->graph;
    const bl_value size = of->step.values.at[0];
    step_values step = {0};
    gradients(graph, graph->problem.lower, &of->y, &step.gradient);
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

static void build_plain_step(const model *of, value_array *parts)
{
    step_values step = build_step_values(of);
    values_append(of->graph, &parts[0], list_of(&step.next));
    values_append(of->graph, &parts[1], list_of(&step.gradient));
    free_step_values(&step);
}

bl_status plain_step(lower_level *lower, const double *y, double step, double *next,
                     double *gradient)
{
    variables_store(&lower->model->y, y);
    variables_store(&lower->model->step, &step);
    return PROBE(lower->model, build_plain_step, next, gradient);
}

static bl_status multiply(const linearised *at, probe_builder build, const double *v,
                          double *product)
{
    model *of = at->lower->model;
    variables_store(&of->y, at->y);
    if (at->step > 0)
        variables_store(&of->step, &at->step);
    variables_store(&of->direction, v);
    return PROBE(of, build, product);
}

static void hessian_times(const model *of, bl_value objective, const value_array *v,
                          value_array *outputs)
{
    value_array gradient = {0};
    gradients(of->graph, objective, &of->y, &gradient);
    pull(of->graph, list_of(&gradient), v->at, list_of(&of->y.values), outputs);
    values_free(&gradient);
}

static void build_lower_hessian(const model *of, value_array *parts)
{
    hessian_times(of, of->graph->problem.lower, &of->direction.values, parts);
}

bl_status lower_hessian(const void *at, const double *v, double *product)
{
    return multiply(at, build_lower_hessian, v, product);
}

static void build_upper_hessian(const model *of, value_array *parts)
{
    hessian_times(of, of->graph->problem.upper, &of->direction.values, parts);
}

bl_status upper_hessian(const void *at, const double *v, double *product)
{
    return multiply(at, build_upper_hessian, v, product);
}

static void build_free_part(const model *of, value_array *parts)
{
    step_values step = build_step_values(of);
    pull(of->graph, list_of(&step.next), of->direction.values.at, list_of(&step.point), parts);
    free_step_values(&step);
}

bl_status free_part(const void *at, const double *v, double *product)
{
    return multiply(at, build_free_part, v, product);
}

/* As D (H D v + (v - D v) / s), which loses no digits when D is the identity. */
static void build_free_hessian(const model *of, value_array *parts)
{
    bl_graph *graph = of->graph;
    const value_array *v = &of->direction.values;
    step_values step = build_step_values(of);
    value_array free_v = {0};
    value_array curved = {0};
    pull(graph, list_of(&step.next), v->at, list_of(&step.point), &free_v);
    hessian_times(of, graph->problem.lower, &free_v, &curved);
    for (int32_t i = 0; graph_usable(graph) && i < curved.count; i++) {
        bl_value shrunk =
            bl_div(graph, bl_sub(graph, v->at[i], free_v.at[i]), of->step.values.at[0]);
        curved.at[i] = bl_add(graph, curved.at[i], shrunk);
    }
    pull(graph, list_of(&step.next), curved.at, list_of(&step.point), parts);
    free_step_values(&step);
    values_free(&free_v);
    values_free(&curved);
}

bl_status free_hessian(const void *at, const double *v, double *product)
{
    return multiply(at, build_free_hessian, v, product);
}

static void build_step_back(const model *of, value_array *parts)
{
    step_values step = build_step_values(of);
    pull(of->graph, list_of(&step.next), of->direction.values.at, list_of(&of->y.values), parts);
    free_step_values(&step);
}

bl_status step_back(const void *at, const double *v, double *product)
{
    return multiply(at, build_step_back, v, product);
}

static void build_through_x(const model *of, value_array *parts)
{
    bl_graph *graph = of->graph;
    step_values step = build_step_values(of);
    bl_value total = graph->problem.upper;
    for (int32_t i = 0; i < step.next.count; i++)
        total = bl_add(graph, total, bl_dot(graph, step.next.at[i], of->direction.values.at[i]));
    gradients(graph, total, &of->x, parts);
    free_step_values(&step);
}

bl_status through_x(const void *at, const double *v, double *product)
{
    return multiply(at, build_through_x, v, product);
}
