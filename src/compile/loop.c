/* Compiles a scan's body, with only the states and operands that the wanted parts depend on. */
#include "compile/loop.h"

#include "compile/passes.h"
#include "core/memory.h"
#include "core/reals.h"
#include "graph/scan.h"

#include <stdlib.h>

typedef struct planner {
    const bl_graph *graph;
    const node *scan;
    value_list parts;
    scan_loop *made;
    int32_t slots;
    bool *is_read;     /* by slot */
    bl_value *outputs; /* the stacked values, then the next states */
    int32_t output_count;
} planner;

/* A state that the body reads needs its next value too, which may read further states. */
static bool compile_body(planner *self, const kernel_set *kernels)
{
    program *body = &self->made->body;
    const int32_t states = self->scan->attribute[SCAN_STATES];
    int32_t stacks = 0;
    for (int32_t i = 0; i < self->parts.count; i++) {
        const int32_t *part = graph_find(self->graph, self->parts.at[i])->attribute;
        if (part[PART_IS_STACK])
            self->outputs[stacks++] = value_of(self->graph, part[PART_SOURCE]);
        else
            self->is_read[part[PART_SOURCE]] = true;
    }
    for (bool is_whole = false; !is_whole;) {
        self->output_count = stacks;
        for (int32_t i = 0; i < states; i++)
            if (self->is_read[i])
                self->outputs[self->output_count++] = next_state(self->graph, self->scan, i);
        program_free(body);
        *body = (program){.kernels = kernels, .first_cursor = self->slots};
        if (!run_passes(body, self->graph, (value_list){self->output_count, self->outputs}, NULL))
            return false;
        is_whole = true;
        for (int32_t i = 0; i < body->given_count; i++) {
            const int32_t slot = node_at(self->graph, body->given[i])->attribute[0];
            is_whole &= slot >= states || self->is_read[slot];
            self->is_read[slot] = true;
        }
    }
    return true;
}

static size_t bytes_of(const bl_graph *graph, bl_value value)
{
    return (size_t)bl_size(graph, value) * dtype_bytes(graph->real);
}

static int32_t add_member(scan_loop *made, bl_value member)
{
    made->members.at[made->members.count] = member;
    return made->members.count++;
}

static void add_link(const planner *self, int32_t cursor, bl_value member, bool moves)
{
    scan_loop *made = self->made;
    const ptrdiff_t row = (ptrdiff_t)bytes_of(self->graph, member) / made->steps;
    loop_link *added = &made->links[made->link_count++];
    if (moves) {
        *added = made->links[made->moving_count];
        added = &made->links[made->moving_count++];
    }
    *added = (loop_link){cursor, add_member(made, member),
                         !moves                                    ? 0
                         : self->scan->attribute[SCAN_IS_BACKWARD] ? -row
                                                                   : row};
}

static void link_operands(const planner *self)
{
    scan_loop *made = self->made;
    made->cursor_count = self->slots + self->output_count;
    made->bytes = align_up((size_t)made->cursor_count * sizeof(char *));
    for (int32_t slot = 0; slot < self->slots; slot++) {
        const bl_value operand = value_of(self->graph, operand_at(self->graph, self->scan, slot));
        if (self->is_read[slot] && slot >= self->scan->attribute[SCAN_STATES]) {
            add_link(self, slot, operand, slot_varies(self->scan, slot));
        } else if (self->is_read[slot]) {
            const size_t bytes = bytes_of(self->graph, operand);
            made->states[made->state_count++] =
                (loop_state){slot, 0, add_member(made, operand), NO_SOURCE, bytes, made->bytes};
            made->bytes += 2 * align_up(bytes);
        }
    }
    made->operand_count = made->members.count;
    made->body_offset = made->bytes;
}

static void link_results(const planner *self)
{
    scan_loop *made = self->made;
    int32_t cursor = self->slots;
    for (int32_t i = 0; i < self->parts.count; i++) {
        const int32_t *part = graph_find(self->graph, self->parts.at[i])->attribute;
        if (part[PART_IS_STACK])
            add_link(self, cursor++, self->parts.at[i], true);
        for (int32_t j = 0; !part[PART_IS_STACK] && j < made->state_count; j++)
            if (made->states[j].slot == part[PART_SOURCE])
                made->states[j].last = add_member(made, self->parts.at[i]);
    }
    for (int32_t i = 0; i < made->state_count; i++)
        made->states[i].next = cursor++;
}

static void to_cursor(place *moved)
{
    if (moved->region == IN_GIVEN || moved->region == IN_RECORD)
        moved->region = AT_CURSOR;
}

/* The passes have told slots from outputs by their regions. */
static void use_cursors(program *body)
{
    for (int32_t at = 0; at < body->instruction_count; at++) {
        to_cursor(&body->instructions[at].out);
        for (int i = 0; i < body->instructions[at].site->arity; i++)
            to_cursor(&body->instructions[at].in[i]);
    }
    for (int32_t at = 0; at < body->group_count; at++) {
        const flat_code *flat = &body->groups[at].flat;
        for (int32_t i = 0; i < flat->load_count; i++)
            to_cursor(&flat->loads[i].tensor);
        for (int32_t i = 0; i < flat->store_count; i++)
            to_cursor(&flat->stores[i].tensor);
    }
    int32_t copies = 0;
    for (int32_t i = 0; i < body->field_count; i++) {
        to_cursor(&body->fields[i].original);
        if (body->fields[i].is_copy)
            body->fields[copies++] = body->fields[i];
    }
    body->field_count = copies;
}

scan_loop *loop_compile(program *owner, const bl_graph *graph, const node *scan, value_list parts)
{
    scan_loop *made = calloc(1, sizeof *made);
    if (!made)
        return NULL;
    const int32_t slots = operand_count(graph, scan);
    const int32_t most = slots + parts.count;
    *made = (scan_loop){.steps = scan->attribute[SCAN_STEPS],
                        .members = {0, most, allocate_zeroed(most, sizeof(bl_value))},
                        .links = allocate_zeroed(most, sizeof(loop_link)),
                        .states = allocate_zeroed(most, sizeof(loop_state)),
                        .earlier = owner->loops};
    owner->loops = made;
    planner self = {graph,
                    scan,
                    parts,
                    made,
                    slots,
                    .is_read = allocate_zeroed(slots, sizeof(bool)),
                    .outputs = allocate_zeroed(most, sizeof(bl_value))};
    bool done = made->members.at && made->links && made->states && self.is_read && self.outputs &&
                compile_body(&self, owner->kernels);
    if (done) {
        link_operands(&self);
        link_results(&self);
        use_cursors(&made->body);
        done = recurrences_find(&made->recurrences, made);
        made->bytes += made->body.scratch_bytes +
                       (size_t)made->recurrences.rows * ROW_ELEMENTS * dtype_bytes(graph->real);
    }
    free(self.is_read);
    free(self.outputs);
    return done ? made : NULL;
}

void loop_free(scan_loop *compiled)
{
    program_free(&compiled->body);
    recurrences_free(&compiled->recurrences);
    values_free(&compiled->members);
    free(compiled->links);
    free(compiled->states);
    free(compiled);
}
