/* Turns a problem and a method into a recurrence, and compiles it for the tape. */
#include "solvers/model.h"

#include "core/reals.h"
#include "ops/ops.h"
#include "solvers/prox.h"

#include <bilevel/bilevel.h>

/* Only constants: what depends on x may pass through any value in a line search. */
static void check_constants(bl_graph *graph, const graph_input *y)
{
    double low;
    double high;
    if (is_uniform(graph, y->low, &low) && is_uniform(graph, y->high, &high) && low > high)
        graph_fail(graph, BL_BAD_DATA, "\"%.64s\" has the empty bounds [%g, %g]", y->name, low,
                   high);
    for (int kind = 0; kind < PENALTY_COUNT; kind++)
        if (is_uniform(graph, y->nonsmooth.weight[kind], &low) && low < 0)
            graph_fail(graph, BL_BAD_DATA, "a penalty on \"%.64s\" has the negative weight %g",
                       y->name, low);
}

static void describe_lower_level(model *built)
{
    bl_graph *graph = built->graph;
    built->lower = graph->problem.lower;
    built->is_smooth = true;
    for (int32_t i = 0; i < built->y.values.count; i++) {
        const graph_input y = declaration_of(graph, built->y.values.at[i]);
        check_constants(graph, &y);
        built->lower = bl_add(graph, built->lower, penalty_term(graph, y.value));
        built->is_smooth &=
            !y.low && !y.high && !y.nonsmooth.prox && built->lower == graph->problem.lower;
        built->has_own_step |= y.next != BL_NONE;
    }
}

static bl_value start_of(const model *built, int32_t index)
{
    bl_value start = declaration_of(built->graph, built->y.values.at[index]).start;
    if (!built->options.warm_start)
        return start;
    return bl_where(built->graph, built->settings.values.at[IS_WARM],
                    built->warm_y.values.at[index], start);
}

static void carry_users_states(inner_step *at)
{
    for (int32_t i = 0; i < at->graph->borrowed_inputs; i++) {
        const graph_input *state = &at->graph->inputs[i];
        if (state->role != ROLE_STATE)
            continue;
        if (state->next == BL_NONE)
            graph_fail(at->graph, BL_BAD_ARGUMENT,
                       "the state \"%.64s\" has no step; call bl_set_step", state->name);
        carry(at, state->value, state->start, state->next);
    }
}

/* y is the head of the state; what a step carries beside it comes after. */
static void build_recurrence(model *built)
{
    bl_graph *graph = built->graph;
    recurrence *loop = &built->loop;
    const problem declared = graph->problem;
    inner_step at = {
        .graph = graph,
        .options = &built->options,
        .F = declared.upper_estimate ? declared.upper_estimate : declared.upper,
        .f = declared.lower_estimate ? declared.lower_estimate : declared.lower,
        .loop = loop,
    };
    bl_value (*step)(inner_step *, bl_value) =
        built->method->reads_upper && !built->reads_upper ? lower_update : built->method->step;
    build_schedules(built, &at);
    for (int32_t i = 0; i < built->y.values.count; i++)
        carry(&at, built->y.values.at[i], start_of(built, i), BL_NONE);
    carry_users_states(&at);
    for (int32_t i = 0; i < built->y.values.count && graph_usable(graph); i++) {
        bl_value y = built->y.values.at[i];
        bl_value next = within_bounds(graph, y, step(&at, y));
        loop->next.at[i] = next; /* only now, since the step may have moved the list */
    }
    loop->step_number = bl_step_number(graph);
    variables_find(&built->x, graph, ROLE_UPPER); /* only now, since a method may add to x */
    bl_value upper = declared.upper;
    if (built->options.adapt) {
        loop->objective = upper = bl_scalar(graph, 0);
    } else {
        const method *used = built->method;
        loop->objective = used->surrogate ? used->surrogate(&at, list_of(&built->y.values)) : upper;
        values_append(graph, &loop->parameters, list_of(&built->x.values));
    }
    values_push(graph, &loop->reports, upper);
    values_push(graph, &loop->reports, built->lower);
    values_append(graph, &loop->reports, (value_list){SCHEDULE_COUNT, at.schedule});
}

static bl_status check_declarations(model *built)
{
    bl_graph *graph = built->graph;
    bool start_uses_x = false;
    for (int32_t i = 0; i < graph->input_count; i++) {
        const graph_input *input = &graph->inputs[i];
        if (input->role == ROLE_UPPER)
            built->declared_size += bl_size(graph, input->value);
        if (input->role == ROLE_LOWER)
            start_uses_x |= (graph_find(graph, input->start)->roles & ROLE_UPPER) != 0;
    }
    const char *missing = built->declared_size == 0         ? "x; call bl_upper"
                          : built->y.size == 0              ? "y; call bl_lower"
                          : graph->problem.upper == BL_NONE ? "F and f; call bl_set_objectives"
                                                            : NULL;
    if (missing)
        return fail(&graph->failure, BL_BAD_ARGUMENT, "the graph declares no %s", missing);
    if (built->method->learns_start && !start_uses_x)
        return fail(&graph->failure, BL_BAD_OPTION,
                    "%s learns the start of y, so that must depend on x", built->method->name);
    return BL_OK;
}

/* Were F or f to differ among the processes, they would fall out of step. Differentiation already
 * takes their mean. */
static void agree_on_objectives(bl_graph *graph)
{
    graph->problem.upper = sum_of_shares(graph, share_of_seed(graph, graph->problem.upper));
    graph->problem.lower = sum_of_shares(graph, share_of_seed(graph, graph->problem.lower));
}

static bl_status build_graph(model *built)
{
    bl_graph *graph = built->graph;
    TRY(variables_find(&built->y, graph, ROLE_LOWER));
    TRY(check_declarations(built));
    TRY(variables_like(&built->direction, graph, &built->y, "direction"));
    TRY(variables_scalars(&built->settings, graph, SETTING_COUNT, "setting"));
    if (built->options.warm_start)
        TRY(variables_like(&built->warm_y, graph, &built->y, "warm start"));
    model_set(built, IS_WARM, 0);
    model_draw_for(built, 0);
    agree_on_objectives(graph);
    describe_lower_level(built);
    build_recurrence(built);
    return bl_graph_status(graph);
}

bl_status model_build(model *built, const bl_graph *source, const options *settings, fault *failure)
{
    *built =
        (model){.graph = graph_copy(source), .options = *settings, .method = method_of(settings)};
    built->reads_upper = built->method->reads_upper && !settings->adapt;
    store_element(source->real, &built->last_step, 0, (double)settings->steps);
    if (!built->graph)
        return fail_memory(failure);
    if (build_graph(built) < 0) {
        *failure = built->graph->failure;
        return failure->status;
    }
    const kernel_set *kernels;
    TRY(kernels_pick((kernel_level)settings->kernels, source->real, &kernels, failure));
    TRY(stages_compile(&built->stages, built->graph, &built->loop, kernels, failure));
    return model_renew_workspaces(built, failure);
}

static void free_workspaces(model *built)
{
    for (int i = 0; i < PROBE_COUNT; i++)
        evaluator_free(&built->probes[i]);
    tape_free(&built->tape);
}

bl_status model_renew_workspaces(model *built, fault *failure)
{
    free_workspaces(built);
    TRY(tape_init(&built->tape, &built->stages, options_threads(&built->options), failure));
    model_feed(built, &built->tape.space);
    return BL_OK;
}

void model_free(model *built)
{
    free_workspaces(built);
    stages_free(&built->stages);
    recurrence_free(&built->loop);
    task_free(&built->first_task);
    variables_free(&built->x);
    variables_free(&built->y);
    variables_free(&built->direction);
    variables_free(&built->warm_y);
    variables_free(&built->settings);
    bl_graph_destroy(built->graph);
    *built = (model){0};
}

void model_set(model *built, setting_id which, double number)
{
    built->setting[which] = number;
    variables_store(&built->settings, built->setting);
}

void model_draw_for(model *built, int64_t iteration)
{
    const int64_t seed = built->options.seed;
    const int32_t parts[DRAW_KEY_PARTS] = {(int32_t)(seed >> 24), (int32_t)(seed & 0xffffff),
                                           (int32_t)(iteration >> 24),
                                           (int32_t)(iteration & 0xffffff)};
    convert_elements(built->graph->real, built->draw_key, BL_I32, parts, DRAW_KEY_PARTS);
    built->drawn_for = iteration;
}

void model_feed(const model *built, workspace *space)
{
    variables_feed(&built->x, space);
    variables_feed(&built->y, space);
    variables_feed(&built->direction, space);
    variables_feed(&built->warm_y, space);
    variables_feed(&built->settings, space);
    workspace_feed(space, built->loop.step_number, &built->last_step);
    if (draws_batches(built))
        workspace_feed(space, built->graph->problem.draw_key, built->draw_key);
    space->override = &built->first_task.data;
}
