/* Loop distribution (Allen and Kennedy, 1987): orders a flat body by the strongly connected
 * components of its dependences. With at most 64 elements of state, those are sets of bits. */
#include "compile/loop.h"
#include "core/memory.h"
#include "core/reals.h"

#include <stdlib.h>

enum {
    MOST_STATES = 64
};

typedef struct register_facts {
    int32_t at;            /* its element in the first column */
    uint64_t reads, feeds; /* the elements of the state that it depends on, and that depend on it */
    bool is_free;          /* a result that no state has taken for its own */
} register_facts;

typedef struct ranked_op {
    scalar_op op;
    uint64_t reads;
    bool is_on_cycle;
    int32_t index;
} ranked_op;

typedef struct finder {
    const scan_loop *scan;
    recurrences *found;
    int32_t (*held)[MOST_IN_A_STEP]; /* by cursor and element: the register, or 0 */
    register_facts *registers;
    int32_t register_count;
    ranked_op *ops;
    int32_t op_count;
    int32_t state[MOST_STATES], next[MOST_STATES]; /* registers */
    int state_count;
} finder;

static int32_t elements_in(const scan_loop *scan, size_t bytes)
{
    return (int32_t)smaller((int64_t)(bytes / dtype_bytes(scan->body.kernels->real)), INT32_MAX);
}

static ptrdiff_t stride_of(const scan_loop *scan, place of)
{
    for (int32_t i = 0; of.region == AT_CURSOR && i < scan->moving_count; i++)
        if ((size_t)scan->links[i].cursor == of.offset)
            return scan->links[i].stride;
    return 0;
}

static int32_t add_row(finder *self)
{
    self->registers[self->register_count].at = self->found->rows++ * ROW_ELEMENTS;
    return self->register_count++;
}

static int32_t loaded(finder *self, place from, int32_t element)
{
    int32_t *known = from.region == AT_CURSOR ? &self->held[from.offset][element] : &(int32_t){0};
    if (!*known) {
        *known = add_row(self);
        self->found->loads[self->found->load_count++] = (row_move){
            from, element, self->registers[*known].at, stride_of(self->scan, from), false};
    }
    return *known;
}

static void load_states(finder *self)
{
    const scan_loop *scan = self->scan;
    for (const loop_state *one = scan->states; one < scan->states + scan->state_count; one++)
        for (int32_t i = 0; i < elements_in(scan, one->bytes); i++) {
            const int32_t own = loaded(self, (place){AT_CURSOR, (size_t)one->slot}, i);
            self->found->loads[self->found->load_count - 1].is_state = true;
            self->registers[own].reads = UINT64_C(1) << self->state_count;
            self->state[self->state_count++] = own;
        }
}

static int32_t add_op(finder *self, scalar_op added)
{
    added.out = add_row(self);
    self->registers[added.out].is_free = true;
    self->ops[self->op_count] = (ranked_op){added, .index = self->op_count};
    self->op_count++;
    return added.out;
}

/* `renamed` has room for the flat program's registers. */
static void take_in_body(finder *self, const flat_code *code, int32_t *renamed)
{
    const program *body = &self->scan->body;
    for (const scalar_move *load = code->loads; load < code->loads + code->load_count; load++)
        renamed[load->held_in] = loaded(self, load->tensor, load->element);
    for (const scalar_op *op = code->ops; op < code->ops + code->op_count; op++)
        renamed[op->out] =
            add_op(self, (scalar_op){op->function,
                                     0,
                                     {renamed[op->in[0]], renamed[op->in[1]], renamed[op->in[2]]}});
    for (const scalar_move *store = code->stores; store < code->stores + code->store_count; store++)
        self->held[store->tensor.offset][store->element] =
            renamed[store->held_in] ? renamed[store->held_in]
                                    : add_op(self, (scalar_op){.function = MAP_COPY});
    for (const record_field *copy = body->fields; copy < body->fields + body->field_count; copy++)
        for (int32_t i = 0; i < elements_in(self->scan, copy->bytes); i++)
            self->held[copy->offset][i] = loaded(self, copy->original, i);
}

/* A state's next value is written into its own row, one column on. */
static void close_cycles(finder *self)
{
    const scan_loop *scan = self->scan;
    int count = 0;
    for (const loop_state *one = scan->states; one < scan->states + scan->state_count; one++)
        for (int32_t i = 0; i < elements_in(scan, one->bytes); i++, count++) {
            int32_t next = self->held[one->next][i];
            if (!self->registers[next].is_free)
                next = add_op(self, (scalar_op){MAP_COPY, .in = {next}});
            self->registers[next] = (register_facts){self->registers[self->state[count]].at + 1,
                                                     .feeds = UINT64_C(1) << count};
            self->next[count] = next;
        }
}

/* Spreads both sets through the steps, until nothing changes. */
static void find_dependences(const finder *self)
{
    register_facts *all = self->registers;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (int32_t at = 0; at < self->op_count; at++)
            for (int i = 0; i < MAX_OPERANDS; i++) {
                const scalar_op *early = &self->ops[at].op;
                const scalar_op *late = &self->ops[self->op_count - 1 - at].op;
                all[early->out].reads |= all[early->in[i]].reads;
                all[late->in[i]].feeds |= all[late->out].feeds;
            }
        for (int i = 0; i < self->state_count; i++) {
            register_facts *state = &all[self->state[i]];
            register_facts *next = &all[self->next[i]];
            has_changed |= (next->reads & ~state->reads) || (state->feeds & ~next->feeds);
            state->reads |= next->reads;
            next->feeds |= state->feeds;
        }
    }
}

/* A set comes after its subsets, so every operation comes after those that it depends on. */
static int by_dependence(const void *first, const void *second)
{
    const ranked_op *a = first;
    const ranked_op *b = second;
    if (a->reads != b->reads)
        return a->reads < b->reads ? -1 : 1;
    return a->is_on_cycle != b->is_on_cycle ? b->is_on_cycle - a->is_on_cycle : a->index - b->index;
}

static void order_ops(const finder *self)
{
    recurrences *found = self->found;
    for (ranked_op *one = self->ops; one < self->ops + self->op_count; one++) {
        const register_facts *result = &self->registers[one->op.out];
        one->reads = result->reads;
        one->is_on_cycle = (result->reads & result->feeds) != 0;
        one->op.out = result->at;
        for (int i = 0; i < MAX_OPERANDS; i++)
            one->op.in[i] = self->registers[one->op.in[i]].at;
    }
    qsort(self->ops, (size_t)self->op_count, sizeof *self->ops, by_dependence);
    for (int32_t i = 0; i < self->op_count; i++) {
        const ranked_op *one = &self->ops[i];
        if (i == 0 || !one->is_on_cycle || one->reads != one[-1].reads)
            found->runs[found->run_count++].is_cycle = one->is_on_cycle;
        found->runs[found->run_count - 1].count++;
        found->ops[i] = one->op;
    }
}

static void list_stores(const finder *self)
{
    const scan_loop *scan = self->scan;
    for (const loop_link *link = scan->links; link < scan->links + scan->moving_count; link++)
        for (int32_t i = 0; link->member >= scan->operand_count &&
                            i < elements_in(scan, (size_t)labs(link->stride));
             i++)
            self->found->stores[self->found->store_count++] =
                (row_move){{AT_CURSOR, (size_t)link->cursor},
                           i,
                           self->registers[self->held[link->cursor][i]].at,
                           link->stride,
                           false};
}

static bool suits(const scan_loop *scan)
{
    const program *body = &scan->body;
    int64_t states = 0;
    bool does = body->group_count == 1 && body->groups->is_flat;
    for (int32_t i = 0; i < scan->state_count; i++)
        states += elements_in(scan, scan->states[i].bytes);
    for (int32_t i = 0; i < body->field_count; i++)
        does &= elements_in(scan, body->fields[i].bytes) <= MOST_IN_A_STEP;
    return does && states <= MOST_STATES;
}

bool recurrences_find(recurrences *found, const scan_loop *scan)
{
    if (!suits(scan))
        return true;
    const flat_code *code = &scan->body.groups->flat;
    const int64_t most = 1 + code->load_count + code->op_count + 2 * code->store_count +
                         scan->body.field_count * MOST_IN_A_STEP + 2 * MOST_STATES;
    *found = (recurrences){
        allocate_zeroed(most, sizeof(row_move)), allocate_zeroed(most, sizeof(row_move)),
        allocate_zeroed(most, sizeof(scalar_op)), .runs = allocate_zeroed(most, sizeof(op_run))};
    finder self = {scan, found, allocate_zeroed(scan->cursor_count, sizeof *self.held),
                   allocate_zeroed(most, sizeof(register_facts)),
                   .ops = allocate_zeroed(most, sizeof(ranked_op))};
    int32_t *renamed = allocate_zeroed(most, sizeof *renamed);
    const bool has_room = found->loads && found->stores && found->ops && found->runs && self.held &&
                          self.registers && self.ops && renamed;
    if (has_room) {
        add_row(&self); /* of zeros */
        load_states(&self);
        take_in_body(&self, code, renamed);
        close_cycles(&self);
        find_dependences(&self);
        order_ops(&self);
        list_stores(&self);
    }
    free((void *)self.held);
    free(self.registers);
    free(self.ops);
    free(renamed);
    return has_room;
}

void recurrences_free(recurrences *owned)
{
    free(owned->loads);
    free(owned->stores);
    free(owned->ops);
    free(owned->runs);
}
