/* Turns a problem and a method into a recurrence, and compiles it for the tape. */
#include "solvers/model.h"

#include <bilevel/bilevel.h>

static const method *const methods[] = {
    [METHOD_RHG] = &method_rhg,
    [METHOD_TRHG] = &method_trhg,
    [METHOD_BDA] = &method_bda,
};

static bl_value within_bounds(bl_graph *graph, bl_value value, bl_value low, bl_value high)
{
    if (low != BL_NONE)
        value = bl_maximum(graph, value, low);
    return high != BL_NONE ? bl_minimum(graph, value, high) : value;
}

/* y is the head of the state; what a step carries beside it comes after. */
static void build_recurrence(model *built)
{
    bl_graph *graph = built->graph;
    recurrence *loop = &built->loop;
    inner_step at = {graph, &built->options, graph->problem.upper, graph->problem.lower, {0}, loop};
    build_schedules(built, &at);
    for (int32_t i = 0; i < built->y.values.count; i++)
        carry(&at, built->y.values.at[i], variable_at(&built->y, i)->start, BL_NONE);
    for (int32_t i = 0; i < built->y.values.count && graph_usable(graph); i++) {
        const graph_input *y = variable_at(&built->y, i);
        bl_value next = within_bounds(graph, built->method->step(&at, y->value), y->low, y->high);
        loop->next.at[i] = next;
    }
    loop->step_number = bl_step_number(graph);
    loop->objective = at.F;
    values_append(graph, &loop->parameters, list_of(&built->x.values));
    values_push(graph, &loop->reports, at.F);
    values_push(graph, &loop->reports, at.f);
    values_append(graph, &loop->reports, (value_list){SCHEDULE_COUNT, at.schedule});
}

static bl_status build_graph(model *built)
{
    bl_graph *graph = built->graph;
    TRY(variables_find(&built->x, graph, ROLE_UPPER));
    TRY(variables_find(&built->y, graph, ROLE_LOWER));
    const char *missing = built->x.size == 0                ? "x; call bl_upper"
                          : built->y.size == 0              ? "y; call bl_lower"
                          : graph->problem.upper == BL_NONE ? "F and f; call bl_set_objectives"
                                                            : NULL;
    if (missing)
        return fail(&graph->failure, BL_BAD_ARGUMENT, "the graph declares no %s", missing);
    TRY(variables_like(&built->direction, graph, &built->y, "direction"));
    TRY(variables_scalars(&built->settings, graph, SETTING_COUNT, "setting"));
    build_recurrence(built);
    return bl_graph_status(graph);
}

bl_status model_build(model *built, const bl_graph *source, const options *settings, fault *failure)
{
    *built = (model){
        .graph = graph_copy(source), .options = *settings, .method = methods[settings->method]};
    if (!built->graph)
        return fail_memory(failure);
    if (build_graph(built) < 0) {
        *failure = built->graph->failure;
        return failure->status;
    }
    const kernel_set *kernels;
    TRY(kernels_pick((kernel_level)settings->kernels, source->real, &kernels, failure));
    TRY(stages_compile(&built->stages, built->graph, &built->loop, kernels, failure));
    TRY(tape_init(&built->tape, &built->stages, options_threads(settings), failure));
    model_feed(built, &built->tape.space);
    return BL_OK;
}

void model_free(model *built)
{
    for (int i = 0; i < PROBE_COUNT; i++)
        evaluator_free(&built->probes[i]);
    tape_free(&built->tape);
    stages_free(&built->stages);
    recurrence_free(&built->loop);
    variables_free(&built->x);
    variables_free(&built->y);
    variables_free(&built->direction);
    variables_free(&built->settings);
    bl_graph_destroy(built->graph);
    *built = (model){0};
}

void model_feed(const model *built, workspace *space)
{
    variables_feed(&built->x, space);
    variables_feed(&built->y, space);
    variables_feed(&built->direction, space);
    variables_feed(&built->settings, space);
}
