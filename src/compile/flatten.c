/* Flat scalar programs. An op on a few elements costs far more to dispatch than to compute, so each
 * run of such ops becomes one list of operations on single numbers in registers. Ops that only move
 * elements vanish. */
#include "compile/passes.h"
#include "core/memory.h"
#include "core/reals.h"

#include <stdlib.h>

enum {
    MOST_ELEMENTS = 6, /* beyond these, a vector kernel is faster */
    RECENT_LOADS = 32  /* looked through for one to share, which keeps flattening linear */
};

typedef struct result {
    int32_t *registers;
    int32_t last_reader;
} result;

typedef struct flattener {
    program *program;
    result *results; /* of each instruction */

    int32_t *registers; /* of the run's results */
    int32_t first;      /* the run's first instruction */
    flat_code *code;
    int32_t register_count;
} flattener;

static int64_t largest_tensor(const op_site *site)
{
    int64_t largest = shape_size(&site->out);
    for (int i = 0; i < site->arity; i++)
        largest = larger(largest, shape_size(&site->in[i]));
    return largest;
}

static bool is_small(const program *compiled, const group *tested, bool is_in_step)
{
    const op_site *site = compiled->instructions[tested->first].site;
    const op_def *op = site->op;
    return tested->count == 1 &&
           largest_tensor(site) <= (is_in_step ? MOST_IN_A_STEP : MOST_ELEMENTS) &&
           (op->is_elementwise || op->only_adds || (is_in_step && op->only_multiplies));
}

/* A scan's body that is flat throughout runs many steps at once, which is worth longer code. */
static bool is_small_step(const program *compiled)
{
    bool small = compiled->first_cursor > 0;
    for (int32_t i = 0; small && i < compiled->group_count; i++)
        small = is_small(compiled, &compiled->groups[i], true);
    return small;
}

static int32_t emit(flattener *state, map_id function, int32_t a, int32_t b, int32_t c)
{
    const bool is_sum = function == MAP_ADD || function == MAP_SUB;
    if (function == MAP_COPY || (is_sum && b == ZERO_REGISTER))
        return a;
    if (function == MAP_ADD && a == ZERO_REGISTER)
        return b;
    flat_code *code = state->code;
    code->ops[code->op_count++] = (scalar_op){function, state->register_count, {a, b, c}};
    return state->register_count++;
}

static int32_t operand_register(flattener *state, const instruction *user, int which,
                                int64_t element)
{
    if (user->source[which] >= state->first)
        return state->results[user->source[which]].registers[element];
    flat_code *code = state->code;
    const scalar_move load = {user->in[which], (int32_t)element, state->register_count};
    for (int32_t i = (int32_t)larger(code->load_count - RECENT_LOADS, 0); i < code->load_count; i++)
        if (code->loads[i].tensor.region == load.tensor.region &&
            code->loads[i].tensor.offset == load.tensor.offset &&
            code->loads[i].element == load.element)
            return code->loads[i].held_in;
    code->loads[code->load_count++] = load;
    return state->register_count++;
}

/* The element of an operand that broadcasts to this one of the result. */
static int64_t broadcast_element(const op_site *site, int which, int64_t element)
{
    const shape padded = shape_padded(&site->in[which], site->out.rank);
    int64_t found = 0;
    for (int axis = 0; axis < padded.rank; axis++)
        found = found * padded.dim[axis] +
                element / shape_span(&site->out, axis + 1, padded.rank) % padded.dim[axis];
    return found;
}

static void flatten_elementwise(flattener *state, const instruction *member, int32_t *registers)
{
    const op_site *site = member->site;
    for (int64_t element = 0; element < shape_size(&site->out); element++) {
        int32_t in[MAX_OPERANDS] = {ZERO_REGISTER};
        for (int i = 0; i < site->arity; i++)
            in[i] = operand_register(state, member, i, broadcast_element(site, i, element));
        registers[element] = emit(state, site->op->function, in[0], in[1], in[2]);
    }
}

/* Runs the op on a single 1 among zeros, to see which elements of its result that one goes into. */
static void flatten_sum(flattener *state, const instruction *member, int32_t *registers)
{
    const op_site *site = member->site;
    const kernel_set *kernels = state->program->kernels;
    for (int which = 0; which < site->arity; which++)
        for (int64_t element = 0; element < shape_size(&site->in[which]); element++) {
            double in[MAX_OPERANDS][MOST_IN_A_STEP] = {{0}};
            double out[MOST_IN_A_STEP];
            store_element(kernels->real, in[which], element, 1);
            site->op->run(&(op_call){site, kernels, site->rows, {in[0], in[1], in[2]}, .out = out});
            for (int64_t i = 0; i < shape_size(&site->out); i++)
                if (element_at(kernels->real, out, i) != 0)
                    registers[i] = emit(state, MAP_ADD, registers[i],
                                        operand_register(state, member, which, element), 0);
        }
}

/* Likewise with a 1 in the first operand, and the second's elements numbered from 1. */
static void flatten_product(flattener *state, const instruction *member, int32_t *registers)
{
    const op_site *site = member->site;
    const kernel_set *kernels = state->program->kernels;
    double numbered[MOST_IN_A_STEP];
    for (int64_t i = 0; i < shape_size(&site->in[1]); i++)
        store_element(kernels->real, numbered, i, (double)i + 1);
    for (int64_t element = 0; element < shape_size(&site->in[0]); element++) {
        double unit[MOST_IN_A_STEP] = {0};
        double out[MOST_IN_A_STEP];
        store_element(kernels->real, unit, element, 1);
        site->op->run(&(op_call){site, kernels, site->rows, {unit, numbered}, .out = out});
        for (int64_t i = 0; i < shape_size(&site->out); i++) {
            const int64_t partner = (int64_t)element_at(kernels->real, out, i) - 1;
            if (partner < 0)
                continue;
            const int32_t left = operand_register(state, member, 0, element);
            const int32_t term =
                emit(state, MAP_MUL, left, operand_register(state, member, 1, partner), 0);
            registers[i] = emit(state, MAP_ADD, registers[i], term, 0);
        }
    }
}

/* At most so many operations, and as many loads for each operand. */
static int64_t most_operations(const program *compiled, const group *run)
{
    int64_t count = 0;
    for (int32_t at = run->first; at < run->first + run->count; at++) {
        const op_site *site = compiled->instructions[at].site;
        const int64_t largest = largest_tensor(site);
        count += site->op->only_multiplies ? 2 * largest * shape_last(&site->out) : largest;
    }
    return count;
}

/* All loads come before all stores, so the memory plan holds as it stands. */
static bool flatten_run(flattener *state, group *run)
{
    flat_code *code = state->code = &run->flat;
    const int64_t elements = most_operations(state->program, run);
    code->loads = allocate_zeroed(elements * MAX_OPERANDS, sizeof *code->loads);
    code->ops = allocate_zeroed(elements, sizeof *code->ops);
    code->stores = allocate_zeroed(elements, sizeof *code->stores);
    free(state->registers);
    int32_t *unused = state->registers = allocate_zeroed(elements, sizeof *unused);
    if (!code->loads || !code->ops || !code->stores || !unused)
        return false;
    state->first = run->first;
    state->register_count = ZERO_REGISTER + 1;
    for (int32_t at = run->first; at < run->first + run->count; at++) {
        const instruction *member = &state->program->instructions[at];
        result *own = &state->results[at];
        own->registers = unused;
        unused += shape_size(&member->site->out);
        if (member->site->op->is_elementwise)
            flatten_elementwise(state, member, own->registers);
        else if (member->site->op->only_multiplies)
            flatten_product(state, member, own->registers);
        else
            flatten_sum(state, member, own->registers);
        if (member->out.region == IN_RECORD || own->last_reader >= run->first + run->count)
            for (int32_t i = 0; i < shape_size(&member->site->out); i++)
                code->stores[code->store_count++] =
                    (scalar_move){member->out, i, own->registers[i]};
    }
    const size_t bytes = align_up((size_t)state->register_count * sizeof(double));
    if (bytes > state->program->tile_bytes)
        state->program->tile_bytes = bytes;
    bool done = true;
    code->loads = shrink(code->loads, code->load_count, sizeof *code->loads, &done);
    code->ops = shrink(code->ops, code->op_count, sizeof *code->ops, &done);
    code->stores = shrink(code->stores, code->store_count, sizeof *code->stores, &done);
    return done;
}

static void join_small_groups(program *compiled)
{
    const bool is_in_step = is_small_step(compiled);
    int32_t count = 0;
    for (int32_t i = 0; i < compiled->group_count; i++) {
        group next = compiled->groups[i];
        next.is_flat = is_small(compiled, &next, is_in_step);
        if (next.is_flat && count > 0 && compiled->groups[count - 1].is_flat)
            compiled->groups[count - 1].count++;
        else
            compiled->groups[count++] = next;
    }
    compiled->group_count = count;
}

static bool drop_flat_members(program *compiled)
{
    int32_t count = 0;
    for (group *next = compiled->groups; next < compiled->groups + compiled->group_count; next++) {
        next->flat.member_count = next->count;
        next->count = next->is_flat ? 1 : next->count;
        memmove(compiled->instructions + count, compiled->instructions + next->first,
                (size_t)next->count * sizeof(instruction));
        next->first = count;
        count += next->count;
    }
    compiled->instruction_count = count;
    bool done = true;
    compiled->instructions = shrink(compiled->instructions, count, sizeof(instruction), &done);
    compiled->groups = shrink(compiled->groups, compiled->group_count, sizeof(group), &done);
    return done;
}

bool flatten_small_ops(program *compiled)
{
    flattener state = {.program = compiled,
                       .results = allocate_zeroed(compiled->instruction_count, sizeof(result))};
    bool done = state.results != NULL;
    for (int32_t at = 0; done && at < compiled->instruction_count; at++)
        for (int i = 0; i < compiled->instructions[at].site->arity; i++)
            if (compiled->instructions[at].source[i] != NO_SOURCE)
                state.results[compiled->instructions[at].source[i]].last_reader = at;
    join_small_groups(compiled);
    for (int32_t i = 0; done && i < compiled->group_count; i++)
        done = !compiled->groups[i].is_flat || flatten_run(&state, &compiled->groups[i]);
    free(state.results);
    free(state.registers);
    return done && drop_flat_members(compiled);
}
