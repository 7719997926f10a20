/* From nodes to instructions. Views vanish here: their users read the operand's memory. */
#include "compile/loop.h"
#include "compile/passes.h"
#include "core/memory.h"
#include "core/reals.h"
#include "graph/scan.h"

#include <stdlib.h>

enum {
    RECENT_SITES = 32 /* looked through for one to share */
};

/* Where a node's elements come from. */
typedef struct origin {
    int32_t instruction;
    place place;
    scan_loop *loop;    /* of a scan */
    node_id later_part; /* of the same scan, or 0 */
} origin;

typedef struct lowering {
    program *program;
    const bl_graph *graph;
    node_id count; /* up to the last output */
    bool *needed, *ends_walk;
    origin *origins;
    bl_value *parts; /* room for those of one scan */
} lowering;

static size_t bytes_of(const bl_graph *graph, const shape *of)
{
    return (size_t)shape_size(of) * dtype_bytes(graph->real);
}

static bool are_alike(const op_site *a, const op_site *b)
{
    bool are = a->op == b->op && a->arity == b->arity && shape_equal(&a->out, &b->out) &&
               memcmp(a->attribute, b->attribute, sizeof a->attribute) == 0;
    for (int i = 0; are && i < a->arity; i++)
        are = shape_equal(&a->in[i], &b->in[i]);
    return are;
}

static const op_site *share_site(program *owner, const op_site *wanted)
{
    const listed_site *known = owner->sites;
    for (int i = 0; known && i < RECENT_SITES; i++, known = known->earlier)
        if (are_alike(&known->site, wanted))
            return &known->site;
    listed_site *added = malloc(sizeof *added);
    if (!added)
        return NULL;
    *added = (listed_site){*wanted, owner->sites};
    owner->sites = added;
    return &added->site;
}

static bool add_instruction(const lowering *state, const node *lowered, scan_loop *loop)
{
    const op_site planned = site_of(state->graph, lowered);
    const op_site *site = share_site(state->program, &planned);
    if (!site)
        return false;
    instruction result = {
        .site = site,
        .out = {IN_SCRATCH, 0},
        .bytes = bytes_of(state->graph, &lowered->shape),
        .loop = loop,
    };
    for (int i = 0; i < lowered->arity; i++) {
        result.source[i] = state->origins[lowered->operand[i]].instruction;
        result.in[i] = state->origins[lowered->operand[i]].place;
    }
    for (int i = 0; i < lowered->arity; i++)
        if (site->split[i])
            result.in_row_bytes[i] = bytes_of(state->graph, &site->in[i]) / (size_t)site->rows;
    if (site->kind == ROWS_MAP)
        result.out_row_bytes = result.bytes / (size_t)site->rows;
    state->program->instructions[state->program->instruction_count++] = result;
    return true;
}

static bool lower_loop(lowering *state, scan_loop *compiled)
{
    static const op_def op = {.name = "scan", .is_collective = true};
    program *owner = state->program;
    for (int32_t i = 0; i < compiled->members.count; i++) {
        const node_id id = id_of(compiled->members.at[i]);
        const bool is_operand = i < compiled->operand_count;
        const node member = {.op = &op,
                             .arity = is_operand,
                             .operand = {id},
                             .shape = is_operand ? (shape){0} : node_at(state->graph, id)->shape};
        if (!is_operand)
            state->origins[id].instruction = owner->instruction_count;
        if (!add_instruction(state, &member, compiled))
            return false;
    }
    return true;
}

static bool lower_nodes(lowering *state)
{
    program *compiled = state->program;
    size_t constant_count = 0;
    bool done = true;
    for (node_id id = 0; done && id < state->count; id++) {
        const node *lowered = node_at(state->graph, id);
        origin *from = &state->origins[id];
        if (!state->needed[id])
            continue;
        if (lowered->op->is_view) {
            *from = state->origins[lowered->operand[0]];
        } else if (lowered->op == &op_scalar) {
            *from = (origin){NO_SOURCE, .place = {IN_CONSTANTS, constant_count * sizeof(double)}};
            store_element(state->graph->real, &compiled->constants[constant_count++], 0,
                          lowered->number);
        } else if (state->ends_walk[id]) {
            const int32_t address = lowered->op == &op_slot ? lowered->attribute[0] : id;
            *from = (origin){NO_SOURCE, .place = {IN_GIVEN, (size_t)address}};
            compiled->given[compiled->given_count++] = id;
        } else if (lowered->op->is_scan) {
            done = lower_loop(state, from->loop);
        } else if (!lowered->op->is_part) {
            *from = (origin){.instruction = compiled->instruction_count};
            done = add_instruction(state, lowered, NULL);
        }
    }
    return done;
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
        if (compiled->first_cursor > 0)
            field.offset = (size_t)compiled->first_cursor + (size_t)i;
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

static bool need_scan(lowering *state, node_id id)
{
    int32_t count = 0;
    for (node_id part = state->origins[id].later_part; part; part = state->origins[part].later_part)
        state->parts[count++] = value_of(state->graph, part);
    scan_loop *compiled = state->origins[id].loop = loop_compile(
        state->program, state->graph, node_at(state->graph, id), (value_list){count, state->parts});
    for (int32_t i = 0; compiled && i < compiled->operand_count; i++)
        state->needed[id_of(compiled->members.at[i])] = true;
    return compiled != NULL;
}

/* Returns the most instructions that it may take, or -1. The parts of a given scan are given. */
static int32_t mark_needed(lowering *state, value_list outputs, const bool *given)
{
    int32_t count = 0;
    for (int32_t i = 0; i < outputs.count; i++)
        state->needed[id_of(outputs.at[i])] = true;
    for (node_id id = state->count - 1; id >= 0; id--) {
        if (!state->needed[id])
            continue;
        const node *at = node_at(state->graph, id);
        count++;
        state->ends_walk[id] =
            at->op == &op_input || at->op == &op_slot ||
            (given && !at->op->is_view && given[at->op->is_part ? at->operand[0] : id]);
        if (state->ends_walk[id])
            continue;
        if (at->op->is_part) {
            state->origins[id].later_part = state->origins[at->operand[0]].later_part;
            state->origins[at->operand[0]].later_part = id;
        }
        if (at->op->is_scan && !need_scan(state, id))
            return -1;
        count += at->op->is_scan ? operand_count(state->graph, at) : 0;
        for (int i = 0; !at->op->is_scan && i < at->arity; i++)
            state->needed[at->operand[i]] = true;
    }
    return count;
}

static void number_timers(program *compiled)
{
    compiled->timer_count = compiled->instruction_count;
    for (scan_loop *next = compiled->loops; next; next = next->earlier) {
        next->first_timer = compiled->timer_count;
        compiled->timer_count += next->body.timer_count;
    }
}

static bool lower_needed(lowering *state, value_list outputs, const bool *given)
{
    const int32_t count = mark_needed(state, outputs, given);
    if (count < 0)
        return false;
    program *compiled = state->program;
    compiled->instructions = allocate_zeroed(count, sizeof(instruction));
    compiled->given = allocate_zeroed(count, sizeof(node_id));
    compiled->constants = allocate_zeroed(count, sizeof(double));
    compiled->fields = allocate_zeroed(outputs.count, sizeof(record_field));
    if (!compiled->instructions || !compiled->given || !compiled->constants || !compiled->fields ||
        !lower_nodes(state))
        return false;
    place_outputs(state, outputs);
    number_timers(compiled);
    return true;
}

bool lower_graph(program *compiled, const bl_graph *graph, value_list outputs, const bool *given)
{
    const node_id count = end_of(outputs);
    lowering state = {
        .program = compiled,
        .graph = graph,
        .count = count,
        .needed = allocate_zeroed(count, sizeof(bool)),
        .ends_walk = allocate_zeroed(count, sizeof(bool)),
        .origins = allocate_zeroed(count, sizeof(origin)),
        .parts = allocate_zeroed(count, sizeof(bl_value)),
    };
    bool done = state.needed && state.ends_walk && state.origins && state.parts &&
                lower_needed(&state, outputs, given);
    free(state.needed);
    free(state.ends_walk);
    free(state.origins);
    free(state.parts);
    return done;
}
