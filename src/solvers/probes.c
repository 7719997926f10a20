/* The functions of x and y that the solver needs beside the tape, compiled when first used. */
#include "solvers/model.h"

#include <bilevel/bilevel.h>

#include <math.h>

static void starts(bl_graph *graph, const variables *of, value_array *outputs)
{
    for (int32_t i = 0; i < of->values.count; i++)
        values_push(graph, outputs, variable_at(of, i)->start);
}

static void bounds(bl_graph *graph, const variables *of, value_array *outputs)
{
    for (int side = -1; side <= 1; side += 2)
        for (int32_t i = 0; i < of->values.count; i++) {
            const graph_input *variable = variable_at(of, i);
            const shape *full = &graph_find(graph, variable->value)->shape;
            bl_value bound = side < 0 ? variable->low : variable->high;
            if (bound == BL_NONE)
                bound = bl_scalar(graph, side * (double)INFINITY);
            values_push(graph, outputs, bl_broadcast(graph, bound, full->rank, full->dim));
        }
}

static void gradients(bl_graph *graph, bl_value objective, const variables *by,
                      value_array *outputs)
{
    for (int32_t i = 0; i < by->values.count; i++)
        values_push(graph, outputs, bl_gradient(graph, objective, by->values.at[i]));
}

/* The objective's slope along the direction. */
static bl_value slope(const model *built, bl_value objective)
{
    bl_graph *graph = built->graph;
    bl_value sum = bl_scalar(graph, 0);
    for (int32_t i = 0; i < built->y.values.count; i++) {
        bl_value gradient = bl_gradient(graph, objective, built->y.values.at[i]);
        sum = bl_add(graph, sum, bl_dot(graph, gradient, built->direction.values.at[i]));
    }
    return sum;
}

static void build_probe(const model *built, probe_id which, value_array *outputs)
{
    bl_graph *graph = built->graph;
    const problem *declared = &graph->problem;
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
    case PROBE_LOWER_SLOPE:
        gradients(graph, declared->lower, &built->y, outputs);
        values_push(graph, outputs, declared->lower);
        break;
    case PROBE_LOWER_HESSIAN:
        gradients(graph, slope(built, declared->lower), &built->y, outputs);
        break;
    case PROBE_UPPER_HESSIAN:
        gradients(graph, slope(built, declared->upper), &built->y, outputs);
        break;
    case PROBE_COUNT:
        break;
    }
}

static bl_status compile_probe(model *built, probe_id which, fault *failure)
{
    value_array outputs = {0};
    build_probe(built, which, &outputs);
    bl_status status = evaluator_init(&built->probes[which], built->graph, list_of(&outputs),
                                      &built->options, failure);
    values_free(&outputs);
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
