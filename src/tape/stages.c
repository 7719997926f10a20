/* Differentiates a recurrence, and cuts the result into stages. */
#include "tape/stages.h"

#include "core/memory.h"
#include "derive/pullback.h"
#include "graph/scan.h"
#include "tape/residuals.h"

#include <bilevel/ops.h>

#include <stdlib.h>

typedef struct builder {
    bl_graph *graph;
    const recurrence *loop;
    stages *stages;
    const kernel_set *kernels;
    value_array targets;  /* the state, then the boundary through which the parameters reach it */
    value_array boundary; /* the hoisted values that the steps and the objective read */
    value_array from_objective, from_step; /* a cotangent for each target */
    value_array roots;                     /* what the adjoint state is the cotangent of */
    value_array outputs[STAGE_COUNT];
    bool *marks;
} builder;

static bool varies(const bl_graph *graph, node_id id)
{
    return node_at(graph, id)->roles & ROLES_THAT_VARY;
}

/* Fresh marks, on what `roots` depend on, and room for as many more. */
static bl_status mark(builder *b, value_list roots)
{
    TRY(bl_graph_status(b->graph));
    free(b->marks);
    b->marks = allocate_zeroed(2 * (int64_t)b->graph->node_count, sizeof *b->marks);
    if (!b->marks)
        return fail_memory(&b->graph->failure);
    graph_mark(b->graph, roots, NULL, b->marks);
    return BL_OK;
}

static bl_status find_boundary(builder *b)
{
    bl_graph *graph = b->graph;
    values_append(graph, &b->targets, list_of(&b->loop->next));
    values_push(graph, &b->targets, b->loop->objective);
    TRY(mark(b, (value_list){0}));
    for (node_id id = 0; id < graph->node_count; id++)
        b->marks[id] = varies(graph, id);
    graph_boundary(graph, list_of(&b->targets), b->marks, &b->boundary);
    b->targets.count = 0;
    values_append(graph, &b->targets, list_of(&b->loop->state));
    for (int32_t i = 0; i < b->boundary.count; i++)
        if (graph_find(graph, b->boundary.at[i])->roles & ROLE_UPPER)
            values_push(graph, &b->targets, b->boundary.at[i]);
    return bl_graph_status(graph);
}

static bl_value add_adjoint_input(builder *b, bl_value root)
{
    bl_value input =
        graph_add_input(b->graph, ROLE_STEP, "cotangent", &graph_find(b->graph, root)->shape, 0);
    values_push(b->graph, &b->stages->adjoint_state, input);
    values_push(b->graph, &b->roots, root);
    return input;
}

static bl_status differentiate(builder *b)
{
    bl_graph *graph = b->graph;
    const recurrence *loop = b->loop;
    for (int32_t i = 0; i < loop->state.count; i++)
        add_adjoint_input(b, loop->start.at[i]);
    bl_value one = share_of_seed(graph, bl_scalar(graph, 1));
    TRY(graph_pullback(graph, (value_list){1, &loop->objective}, &one, list_of(&b->targets),
                       &b->from_objective));
    TRY(graph_pullback(graph, list_of(&loop->next), b->stages->adjoint_state.at,
                       list_of(&b->targets), &b->from_step));

    for (int32_t i = 0; i < b->targets.count; i++) {
        bl_value target = b->targets.at[i];
        bool is_summed = i >= loop->state.count;
        if (is_summed && b->from_objective.at[i] == BL_NONE && b->from_step.at[i] == BL_NONE)
            continue;
        bl_value earlier = or_zeros(graph, b->from_step.at[i], target);
        if (is_summed)
            earlier = bl_add(graph, add_adjoint_input(b, target), earlier);
        values_push(graph, &b->outputs[SEED], or_zeros(graph, b->from_objective.at[i], target));
        values_push(graph, &b->outputs[STEP_ADJOINT], earlier);
    }

    value_array *gradient = &b->outputs[PROLOGUE_ADJOINT];
    TRY(graph_pullback(graph, list_of(&b->roots), b->stages->adjoint_state.at,
                       list_of(&loop->parameters), gradient));
    for (int32_t i = 0; i < gradient->count; i++)
        gradient->at[i] =
            or_zeros(graph, sum_of_shares(graph, gradient->at[i]), loop->parameters.at[i]);
    return bl_graph_status(graph);
}

static bl_status compile_stage(builder *b, stage_id stage, const bool *given)
{
    return program_compile(&b->stages->programs[stage], b->graph, list_of(&b->outputs[stage]),
                           given, b->kernels, &b->graph->failure);
}

/* A stage that is given all that no step changes, and what it had best read of `computed`. */
static bl_status compile_looped(builder *b, stage_id stage, value_list computed)
{
    bl_graph *graph = b->graph;
    TRY(mark(b, computed));
    bool *is_free = b->marks + graph->node_count;
    for (node_id id = 0; id < graph->node_count; id++) {
        is_free[id] = !varies(graph, id) || node_at(graph, id)->op == &op_input;
        b->marks[id] |= is_free[id];
    }
    if (computed.count > 0)
        TRY(choose_residuals(graph, list_of(&b->outputs[stage]), is_free, b->marks));
    return compile_stage(b, stage, b->marks);
}

/* What the stages so far are given, other than inputs, an earlier stage must write. */
static bl_status collect_given(builder *b, bool varying, value_array *given)
{
    TRY(mark(b, (value_list){0}));
    for (const program *user = b->stages->programs; user < b->stages->programs + STAGE_COUNT;
         user++)
        for (int32_t i = 0; i < user->given_count; i++) {
            node_id id = user->given[i];
            if (!b->marks[id] && node_at(b->graph, id)->op != &op_input &&
                varies(b->graph, id) == varying)
                values_push(b->graph, given, value_of(b->graph, id));
            b->marks[id] = true;
        }
    return bl_graph_status(b->graph);
}

/* Last stage first, so that each learns what the later ones need of it. */
static bl_status compile_stages(builder *b)
{
    const recurrence *loop = b->loop;
    stages *compiled = b->stages;
    const value_list nothing = {0};
    TRY(mark(b, list_of(&b->roots)));
    TRY(compile_stage(b, PROLOGUE_ADJOINT, b->marks));
    TRY(compile_looped(b, STEP_ADJOINT, list_of(&loop->next)));

    values_append(b->graph, &b->outputs[SEED], list_of(&loop->reports));
    values_append(b->graph, &b->outputs[REPORT], list_of(&loop->reports));
    TRY(compile_looped(b, SEED, nothing));
    TRY(compile_looped(b, REPORT, nothing));

    TRY(collect_given(b, true, &compiled->residuals));
    values_append(b->graph, &b->outputs[STEP], list_of(&loop->next));
    values_append(b->graph, &b->outputs[STEP], list_of(&compiled->residuals));
    TRY(compile_looped(b, STEP, nothing));

    TRY(collect_given(b, false, &compiled->hoisted));
    values_append(b->graph, &b->outputs[PROLOGUE], list_of(&loop->start));
    values_append(b->graph, &b->outputs[PROLOGUE], list_of(&compiled->hoisted));
    TRY(compile_stage(b, PROLOGUE, NULL));

    const record_field *last = &compiled->programs[STEP].fields[loop->state.count - 1];
    compiled->state_bytes = last->offset + last->bytes;
    return BL_OK;
}

bl_status stages_compile(stages *compiled, bl_graph *graph, const recurrence *loop,
                         const kernel_set *kernels, fault *failure)
{
    *compiled = (stages){.graph = graph, .loop = loop};
    builder b = {.graph = graph, .loop = loop, .stages = compiled, .kernels = kernels};
    if ((loop->objective && (find_boundary(&b) < 0 || differentiate(&b) < 0)) ||
        compile_stages(&b) < 0)
        *failure = graph->failure;
    values_free(&b.targets);
    values_free(&b.boundary);
    values_free(&b.from_objective);
    values_free(&b.from_step);
    values_free(&b.roots);
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        values_free(&b.outputs[stage]);
    free(b.marks);
    return bl_graph_status(graph);
}

void stages_free(stages *compiled)
{
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        program_free(&compiled->programs[stage]);
    values_free(&compiled->hoisted);
    values_free(&compiled->residuals);
    values_free(&compiled->adjoint_state);
}

void recurrence_free(recurrence *loop)
{
    values_free(&loop->state);
    values_free(&loop->start);
    values_free(&loop->next);
    values_free(&loop->parameters);
    values_free(&loop->reports);
}
