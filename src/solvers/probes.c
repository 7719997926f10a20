/* The functions of x and y that the solver needs beside the tape, compiled when first used. */
#include "solvers/model.h"
#include "solvers/prox.h"

#include <bilevel/bilevel.h>

#include <math.h>

static void starts(bl_graph *graph, const variables *of, value_array *outputs)
{
    for (int32_t i = 0; i < of->values.count; i++)
        values_push(graph, outputs, declaration_of(graph, of->values.at[i]).start);
}

static void bounds(bl_graph *graph, const variables *of, value_array *outputs)
{
    for (int side = -1; side <= 1; side += 2)
        for (int32_t i = 0; i < of->values.count; i++) {
            const graph_input variable = declaration_of(graph, of->values.at[i]);
            const shape *full = &graph_find(graph, variable.value)->shape;
            bl_value bound = side < 0 ? variable.low : variable.high;
            if (bound == BL_NONE)
                bound = bl_scalar(graph, side * (double)INFINITY);
            values_push(graph, outputs, bl_broadcast(graph, bound, full->rank, full->dim));
        }
}

/* Appends the seeds, pulled back from `from` to each target. */
static void pull(bl_graph *graph, value_list from, const bl_value *seeds, value_list targets,
                 value_array *outputs)
{
    int32_t first = outputs->count;
    value_array shares = {0};
    for (int32_t i = 0; i < from.count && graph_usable(graph); i++)
        values_push(graph, &shares, share_of_seed(graph, seeds[i]));
    graph_pullback(graph, from, shares.at, targets, outputs);
    for (int32_t i = first; i < outputs->count; i++)
        outputs->at[i] =
            or_zeros(graph, sum_of_shares(graph, outputs->at[i]), targets.at[i - first]);
    values_free(&shares);
}

static void gradients(bl_graph *graph, bl_value objective, const variables *by,
                      value_array *outputs)
{
    bl_value one = bl_scalar(graph, 1);
    pull(graph, (value_list){1, &objective}, &one, list_of(&by->values), outputs);
}

static void hessian_times(const model *built, bl_value objective, const value_array *v,
                          value_array *outputs)
{
    value_array gradient = {0};
    gradients(built->graph, objective, &built->y, &gradient);
    pull(built->graph, list_of(&gradient), v->at, list_of(&built->y.values), outputs);
    values_free(&gradient);
}

/* T, and the points before P. */
typedef struct plain_step {
    value_array gradient, point, next;
} plain_step;

static plain_step build_plain_step(const model *built)
{
    bl_graph *graph = built->graph;
    bl_value size = built->settings.values.at[PROBE_STEP];
    plain_step step = {0};
    gradients(graph, graph->problem.lower, &built->y, &step.gradient);
    for (int32_t i = 0; i < step.gradient.count; i++) {
        bl_value y = built->y.values.at[i];
        bl_value point = bl_sub(graph, y, bl_mul(graph, size, step.gradient.at[i]));
        values_push(graph, &step.point, point);
        values_push(graph, &step.next,
                    within_bounds(graph, y, proximal_map(graph, y, point, size)));
    }
    return step;
}

/* As D (H D v + (v - D v) / s), which loses no digits when D is the identity. */
static void free_hessian(const model *built, const plain_step *step, value_array *outputs)
{
    bl_graph *graph = built->graph;
    const value_array *v = &built->direction.values;
    value_array free_v = {0};
    value_array curved = {0};
    pull(graph, list_of(&step->next), v->at, list_of(&step->point), &free_v);
    hessian_times(built, graph->problem.lower, &free_v, &curved);
    for (int32_t i = 0; graph_usable(graph) && i < curved.count; i++) {
        bl_value shrunk = bl_div(graph, bl_sub(graph, v->at[i], free_v.at[i]),
                                 built->settings.values.at[PROBE_STEP]);
        curved.at[i] = bl_add(graph, curved.at[i], shrunk);
    }
    pull(graph, list_of(&step->next), curved.at, list_of(&step->point), outputs);
    values_free(&free_v);
    values_free(&curved);
}

static void implicit_gradient(const model *built, const plain_step *step, value_array *outputs)
{
    bl_graph *graph = built->graph;
    bl_value total = graph->problem.upper;
    for (int32_t i = 0; i < step->next.count; i++)
        total =
            bl_add(graph, total, bl_dot(graph, step->next.at[i], built->direction.values.at[i]));
    gradients(graph, total, &built->x, outputs);
}

static void build_probe(const model *built, probe_id which, const plain_step *step,
                        value_array *outputs)
{
    bl_graph *graph = built->graph;
    const problem *declared = &graph->problem;
    const value_array *y = &built->y.values;
    const value_array *v = &built->direction.values;
    switch (which) {
    case PROBE_X_START:
        starts(graph, &built->x, outputs);
        break;
    case PROBE_X_BOUNDS:
        bounds(graph, &built->x, outputs);
        break;
    case PROBE_Y_START:
        starts(graph, &built->y, outputs);
        break;
    case PROBE_Y_WITHIN_BOUNDS:
        for (int32_t i = 0; i < y->count; i++)
            values_push(graph, outputs, within_bounds(graph, y->at[i], y->at[i]));
        break;
    case PROBE_LOWER_VALUE:
        values_push(graph, outputs, built->lower);
        values_push(graph, outputs, declared->lower);
        break;
    case PROBE_DESCENT:
        values_append(graph, outputs, list_of(&step->next));
        values_append(graph, outputs, list_of(&step->gradient));
        break;
    case PROBE_UPPER_SLOPE:
        gradients(graph, declared->upper, &built->y, outputs);
        values_push(graph, outputs, declared->upper);
        break;
    case PROBE_LOWER_HESSIAN:
        hessian_times(built, declared->lower, v, outputs);
        break;
    case PROBE_UPPER_HESSIAN:
        hessian_times(built, declared->upper, v, outputs);
        break;
    case PROBE_FREE_PART:
        pull(graph, list_of(&step->next), v->at, list_of(&step->point), outputs);
        break;
    case PROBE_FREE_HESSIAN:
        free_hessian(built, step, outputs);
        break;
    case PROBE_STEP_BACK:
        pull(graph, list_of(&step->next), v->at, list_of(y), outputs);
        break;
    case PROBE_IMPLICIT:
        implicit_gradient(built, step, outputs);
        break;
    case PROBE_COUNT:
        break;
    }
}

static bl_status compile_probe(model *built, probe_id which, fault *failure)
{
    value_array outputs = {0};
    plain_step step = which > PROBE_Y_START ? build_plain_step(built) : (plain_step){0};
    build_probe(built, which, &step, &outputs);
    bl_status status = evaluator_init(&built->probes[which], built->graph, list_of(&outputs),
                                      &built->options, failure);
    values_free(&outputs);
    values_free(&step.gradient);
    values_free(&step.point);
    values_free(&step.next);
    bl_graph_clear_error(built->graph);
    model_feed(built, &built->probes[which].space);
    return status;
}

bl_status model_probe(model *built, probe_id which, const double *y, const double *v,
                      double *result, fault *failure)
{
    evaluator *probe = &built->probes[which];
    if (!probe->record)
        TRY(compile_probe(built, which, failure));
    if (y)
        variables_store(&built->y, y);
    if (v)
        variables_store(&built->direction, v);
    TRY(evaluator_run(probe, failure));
    for (int32_t i = 0; i < probe->program.field_count; i++)
        result += evaluator_read(probe, i, result);
    return BL_OK;
}
