/* From nodes to instructions. Views vanish here: their users read the operand's memory. */
#include "compile/passes.h"
#include "core/memory.h"
#include "core/reals.h"

#include <stdlib.h>

/* Where a node's elements come from. */
typedef struct origin {
    int32_t instruction;
    place place;
} origin;

typedef struct lowering {
    program *program;
    const bl_graph *graph;
    bool *needed, *ends_walk;
    origin *origins;
} lowering;

static size_t bytes_of(const bl_graph *graph, const shape *of)
{
    return (size_t)shape_size(of) * dtype_bytes(graph->real);
}

static instruction lower_node(const lowering *state, const node *lowered)
{
    instruction result = {
        .site = site_of(state->graph, lowered),
        .out = {IN_SCRATCH, 0},
        .bytes = bytes_of(state->graph, &lowered->shape),
    };
    const op_site *site = &result.site;
    for (int i = 0; i < lowered->arity; i++) {
        result.source[i] = state->origins[lowered->operand[i]].instruction;
        result.in[i] = state->origins[lowered->operand[i]].place;
    }
    for (int i = 0; i < lowered->arity; i++)
        if (site->split[i])
            result.in_row_bytes[i] = bytes_of(state->graph, &site->in[i]) / (size_t)site->rows;
    if (site->kind == ROWS_MAP)
        result.out_row_bytes = result.bytes / (size_t)site->rows;
    return result;
}

static void lower_nodes(lowering *state)
{
    program *compiled = state->program;
    size_t constant_count = 0;
    for (node_id id = 0; id < state->graph->node_count; id++) {
        const node *lowered = node_at(state->graph, id);
        origin *from = &state->origins[id];
        if (!state->needed[id])
            continue;
        if (lowered->op->is_view) {
            *from = state->origins[lowered->operand[0]];
        } else if (lowered->op == &op_scalar) {
            *from = (origin){NO_SOURCE, {IN_CONSTANTS, constant_count * sizeof(double)}};
            store_element(state->graph->real, &compiled->constants[constant_count++], 0,
                          lowered->number);
        } else if (state->ends_walk[id]) {
            *from = (origin){NO_SOURCE, {IN_GIVEN, (size_t)id}};
            compiled->given[compiled->given_count++] = id;
        } else {
            *from = (origin){.instruction = compiled->instruction_count};
            compiled->instructions[compiled->instruction_count++] = lower_node(state, lowered);
        }
    }
}

static void place_outputs(lowering *state, value_list outputs)
{
    program *compiled = state->program;
    size_t end = 0;
    for (int32_t i = 0; i < outputs.count; i++) {
        node_id id = id_of(outputs.at[i]);
        origin from = state->origins[id];
        const size_t bytes = bytes_of(state->graph, &node_at(state->graph, id)->shape);
        /* Small fields share a cache line, or a tape of scalars would be mostly padding. */
        record_field field = {bytes < ALIGNMENT ? end : align_up(end), bytes, true, from.place};
        if (from.instruction != NO_SOURCE) {
            place *out = &compiled->instructions[from.instruction].out;
            field.is_copy = out->region == IN_RECORD;
            if (!field.is_copy)
                *out = (place){IN_RECORD, field.offset};
            field.original = *out;
        }
        compiled->fields[compiled->field_count++] = field;
        end = field.offset + bytes;
    }
    compiled->record_bytes = align_up(end);
}

static bool lower_needed(lowering *state, value_list outputs, const bool *given)
{
    const bl_graph *graph = state->graph;
    for (node_id id = 0; id < graph->node_count; id++) {
        const op_def *op = node_at(graph, id)->op;
        state->ends_walk[id] = op == &op_input || (given && given[id] && !op->is_view);
    }
    graph_mark(graph, outputs, state->ends_walk, state->needed);
    int32_t count = 0;
    for (node_id id = 0; id < graph->node_count; id++)
        count += state->needed[id];

    program *compiled = state->program;
    compiled->instructions = allocate_zeroed(count, sizeof(instruction));
    compiled->given = allocate_zeroed(count, sizeof(node_id));
    compiled->constants = allocate_zeroed(count, sizeof(double));
    compiled->fields = allocate_zeroed(outputs.count, sizeof(record_field));
    if (!compiled->instructions || !compiled->given || !compiled->constants || !compiled->fields)
        return false;
    lower_nodes(state);
    place_outputs(state, outputs);
    return true;
}

bool lower_graph(program *compiled, const bl_graph *graph, value_list outputs, const bool *given)
{
    lowering state = {
        .program = compiled,
        .graph = graph,
        .needed = allocate_zeroed(graph->node_count, sizeof(bool)),
        .ends_walk = allocate_zeroed(graph->node_count, sizeof(bool)),
        .origins = allocate_zeroed(graph->node_count, sizeof(origin)),
    };
    bool done =
        state.needed && state.ends_walk && state.origins && lower_needed(&state, outputs, given);
    free(state.needed);
    free(state.ends_walk);
    free(state.origins);
    return done;
}
