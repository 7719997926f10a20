/* A scan's derivative: a scan the other way, whose states are the cotangents of the states and the
 * running sums of those of the hoisted values. Its frames are stacks of the first scan's values,
 * and the tape's policy chooses which. As they are ordinary results, it can be differentiated
 * again. */
#include "tape/scan.h"

#include "core/memory.h"
#include "derive/pullback.h"
#include "ops/rewrite.h"
#include "tape/residuals.h"

#include <bilevel/scan.h>

#include <stdlib.h>

enum {
    SHARE_OF_BUDGET = 8, /* the tape holds two frames or more, each with F's and f's scans */
    DEEPEST_TERM = 16    /* of a sum that is searched for products */
};

/* Where the steps' terms of one operand's cotangent end up among the adjoint's results. */
typedef struct term {
    int32_t operand;
    int32_t state, output; /* one of the two, or -1 */
    bool is_product;       /* of that output and the next, summed over the steps */
} term;

typedef struct adjoint {
    bl_graph *graph;
    const node *scan;
    bl_value whole;
    int32_t states, operands;
    scan_draft draft;
    value_array slots;
    value_array roots, seeds; /* in the body */
    value_array pulled;       /* for each slot */
    value_array read;         /* the values of the body that the adjoint's step is given */
    term *terms;
    int32_t term_count, term_capacity;
} adjoint;

static bl_value seed_of_last(const adjoint *self, value_list seeded, int32_t state)
{
    for (int32_t i = 0; i < seeded.count; i += 2) {
        const int32_t *part = graph_find(self->graph, seeded.at[i])->attribute;
        if (!part[PART_IS_STACK] && part[PART_SOURCE] == state)
            return seeded.at[i + 1];
    }
    return or_zeros(self->graph, BL_NONE, scan_slot(self->graph, self->scan, state));
}

static void pull_through_body(adjoint *self, value_list seeded)
{
    bl_graph *graph = self->graph;
    for (int32_t i = 0; i < self->operands; i++)
        values_push(graph, &self->slots, scan_slot(graph, self->scan, i));
    for (int32_t i = 0; i < self->states && graph_usable(graph); i++) {
        const bl_value cotangent = bl_scan_state(graph, seed_of_last(self, seeded, i));
        values_push(graph, &self->draft.states, cotangent);
        values_push(graph, &self->roots, next_state(graph, self->scan, i));
        values_push(graph, &self->seeds, cotangent);
    }
    for (int32_t i = 0; i < seeded.count; i += 2) {
        const int32_t *part = graph_find(graph, seeded.at[i])->attribute;
        if (!part[PART_IS_STACK])
            continue;
        const shape *row = &node_at(graph, part[PART_SOURCE])->shape;
        double number;
        bl_value seed = BL_NONE;
        if (is_uniform(graph, seeded.at[i + 1], &number)) {
            seed = bl_full(graph, row->rank, row->dim, number);
        } else {
            seed = bl_scan_row(graph, seeded.at[i + 1]);
            values_push(graph, &self->draft.rows, seed);
        }
        values_push(graph, &self->roots, value_of(graph, part[PART_SOURCE]));
        values_push(graph, &self->seeds, reshape_to(graph, seed, row));
    }
    graph_pullback(graph, list_of(&self->roots), self->seeds.at, list_of(&self->slots),
                   &self->pulled);
}

typedef struct node_marks {
    bool *is_free, *is_given, *is_read;
} node_marks;

/* Lists the states that the adjoint reads, and with `keeps` the residuals. */
static void list_reads(adjoint *self, const node_marks *marks, value_list wanted, bool keeps)
{
    bl_graph *graph = self->graph;
    const node_id end = end_of(wanted);
    memset(marks->is_given, 0, (size_t)end * sizeof(bool));
    memset(marks->is_read, 0, (size_t)end * sizeof(bool));
    if (keeps)
        graph_mark(graph, list_of(&self->roots), NULL, marks->is_given);
    for (node_id id = 0; id < end; id++)
        marks->is_given[id] |= marks->is_free[id] || node_at(graph, id)->op == &op_slot;
    choose_residuals(graph, wanted, marks->is_free, marks->is_given);
    graph_mark(graph, wanted, marks->is_given, marks->is_read);
    self->read.count = 0;
    for (node_id id = 0; id < end; id++)
        if (marks->is_read[id] && marks->is_given[id] && !marks->is_free[id])
            values_push(graph, &self->read, value_of(graph, id));
}

static double bytes_read(const adjoint *self)
{
    double elements = 0;
    for (int32_t i = 0; i < self->read.count; i++)
        elements += (double)bl_size(self->graph, self->read.at[i]);
    return elements * (double)dtype_bytes(self->graph->real);
}

/* The steps of a segment, as on the tape: all to keep the residuals, or 1 to compute them again. */
static int64_t choose_segment(adjoint *self, double frame_bytes)
{
    bl_graph *graph = self->graph;
    const int64_t steps = self->scan->attribute[SCAN_STEPS];
    const int own = self->scan->attribute[SCAN_POLICY];
    tape_budget budget = {graph->tape_policy, graph->tape_bytes};
    tape_layout layout;
    double state_bytes = 1;
    if (own != TAPE_AUTO)
        return own == TAPE_KEEP ? steps : 1;
    for (int32_t i = 0; i < self->states; i++)
        state_bytes += (double)bl_size(graph, self->slots.at[i]) * (double)dtype_bytes(graph->real);
    frame_bytes = fmax(frame_bytes, 1);
    if (choose_layout((tape_budget){budget.policy, budget.bytes / SHARE_OF_BUDGET}, steps,
                      state_bytes, frame_bytes, &layout, &(fault){0}) == BL_OK)
        return layout.segment_steps;
    budget.policy = budget.policy == TAPE_AUTO ? TAPE_CHECKPOINT : budget.policy;
    return choose_layout(budget, steps, state_bytes, frame_bytes, &layout, &graph->failure) < 0
               ? steps
               : layout.segment_steps;
}

static void add_term(adjoint *self, term added)
{
    term *terms = grow(self->terms, &self->term_capacity, self->term_count + 1, sizeof added);
    if (!terms) {
        fail_memory(&self->graph->failure);
        return;
    }
    self->terms = terms;
    terms[self->term_count++] = added;
}

/* A sum over the steps of thin products, as for a recurrent layer's weights, is one large product
 * of their stacked factors. Returns what is left to sum step by step. */
// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_TERM deep
static bl_value take_out_products(adjoint *self, int32_t operand, bl_value sum, int depth)
{
    bl_graph *graph = self->graph;
    const node *at = graph_require(graph, sum, "scan");
    bl_value factors[2];
    if (!at || at->shape.rank != 2 || depth > DEEPEST_TERM)
        return sum;
    if (at->op->is_elementwise && at->op->function == MAP_ADD &&
        shape_equal(&node_at(graph, at->operand[0])->shape,
                    &node_at(graph, at->operand[1])->shape)) {
        const bl_value first =
            take_out_products(self, operand, operand_of(graph, at, 0), depth + 1);
        return bl_add(graph, first,
                      take_out_products(self, operand, operand_of(graph, at, 1), depth + 1));
    }
    const bool is_turned = is_transposed(graph, sum);
    if (!split_product(graph, is_turned ? operand_of(graph, at, 0) : sum, factors) ||
        bl_size(graph, factors[0]) + bl_size(graph, factors[1]) > shape_size(&at->shape))
        return sum;
    factors[0] = bl_transpose(graph, factors[0]);
    add_term(self, (term){operand, -1, self->draft.outputs.count, true});
    values_push(graph, &self->draft.outputs, factors[is_turned]);
    values_push(graph, &self->draft.outputs, factors[!is_turned]);
    return or_zeros(graph, BL_NONE, sum);
}

static void list_terms(adjoint *self, bool keeps)
{
    bl_graph *graph = self->graph;
    scan_draft *draft = &self->draft;
    for (int32_t i = 0; i < self->operands && graph_usable(graph); i++) {
        bl_value pulled = or_zeros(graph, self->pulled.at[i], self->slots.at[i]);
        if (!slot_varies(self->scan, i) && keeps)
            pulled = take_out_products(self, i, pulled, 0);
        if (i < self->states) {
            add_term(self, (term){i, i, -1, false});
            values_push(graph, &draft->next, pulled);
        } else if (is_all(graph, pulled, 0)) {
            continue;
        } else if (slot_varies(self->scan, i)) {
            add_term(self, (term){i, -1, draft->outputs.count, false});
            values_push(graph, &draft->outputs, pulled);
        } else {
            const bl_value sum = bl_scan_state(graph, or_zeros(graph, BL_NONE, pulled));
            add_term(self, (term){i, draft->states.count, -1, false});
            values_push(graph, &draft->states, sum);
            values_push(graph, &draft->next, bl_add(graph, sum, pulled));
        }
    }
}

/* Opens the adjoint's step: what it reads of the first scan's body become rows, or operands. */
static void feed_step(adjoint *self)
{
    bl_graph *graph = self->graph;
    scan_draft *draft = &self->draft;
    value_array fed = {0};
    value_array roots = {0};
    values_append(graph, &self->read,
                  (value_list){self->operands - self->states, self->slots.at + self->states});
    for (int32_t i = 0; i < self->read.count && graph_usable(graph); i++) {
        const node *read = graph_find(graph, self->read.at[i]);
        if (read->op == &op_slot && !slot_varies(self->scan, read->attribute[0])) {
            values_push(graph, &fed,
                        value_of(graph, operand_at(graph, self->scan, read->attribute[0])));
            continue;
        }
        const bl_value row = bl_scan_row(graph, scan_stack(graph, self->whole, self->read.at[i]));
        values_push(graph, &draft->rows, row);
        values_push(graph, &fed, row);
    }
    for (value_array *list = &draft->next; list;
         list = list == &draft->next ? &draft->outputs : NULL) {
        roots.count = 0;
        values_append(graph, &roots, list_of(list));
        list->count = 0;
        rewrite_all(graph, list_of(&roots), list_of(&self->read), fed.at, list);
    }
    values_free(&fed);
    values_free(&roots);
}

static bl_value as_rows(bl_graph *graph, bl_value stack)
{
    return bl_reshape(graph, stack, 2, (int64_t[]){-1, bl_dim(graph, stack, -1)});
}

static bl_value sum_terms(adjoint *self)
{
    bl_graph *graph = self->graph;
    const int32_t states = self->draft.states.count;
    value_array results = {0};
    scan_close(graph, &self->draft, &results);
    bl_value *sums = self->pulled.at;
    for (int32_t i = 0; i < self->pulled.count; i++)
        sums[i] = bl_scalar(graph, 0);
    for (const term *one = self->terms; one < self->terms + self->term_count && graph_usable(graph);
         one++) {
        const bl_value *found = results.at + (one->state >= 0 ? one->state : states + one->output);
        const bl_value added = one->is_product
                                   ? bl_matmul(graph, bl_transpose(graph, as_rows(graph, found[0])),
                                               as_rows(graph, found[1]))
                                   : found[0];
        sums[one->operand] = bl_add(graph, sums[one->operand], added);
    }
    values_free(&results);
    return tuple_of(graph, list_of(&self->pulled));
}

/* Chooses what the adjoint reads, and returns the length of a segment. */
static int64_t plan_frames(adjoint *self)
{
    bl_graph *graph = self->graph;
    const int32_t *attribute = self->scan->attribute;
    const int32_t varying = self->states + attribute[SCAN_SEQUENCES];
    value_array wanted = {0};
    int64_t segment = attribute[SCAN_STEPS];
    for (int32_t i = 0; i < self->pulled.count; i++)
        values_append(graph, &wanted,
                      (value_list){self->pulled.at[i] != BL_NONE, self->pulled.at + i});
    const int64_t count = graph->node_count;
    bool *is_free = mark_dependents(graph, (value_list){varying, self->slots.at});
    bool *more = allocate_zeroed(2 * count, sizeof *more);
    if (is_free && more) {
        const node_marks marks = {is_free, more, more + count};
        for (node_id id = 0; id < count; id++) {
            const node *at = node_at(graph, id);
            is_free[id] = !is_free[id] || (at->op == &op_slot && at->attribute[0] >= self->states);
        }
        list_reads(self, &marks, list_of(&wanted), true);
        segment = choose_segment(self, bytes_read(self));
        if (segment < attribute[SCAN_STEPS])
            list_reads(self, &marks, list_of(&wanted), false);
    } else {
        graph_fail(graph, BL_NO_MEMORY, "out of memory");
    }
    free(is_free);
    free(more);
    values_free(&wanted);
    return segment;
}

static bl_value differentiate(adjoint *self, value_list seeded)
{
    pull_through_body(self, seeded);
    if (!graph_usable(self->graph))
        return BL_NONE;
    const int64_t segment = plan_frames(self);
    if (segment > 1 && segment < self->draft.steps)
        return pull_by_segments(self->graph, self->scan, seeded, segment);
    list_terms(self, segment == self->draft.steps);
    feed_step(self);
    return sum_terms(self);
}

bl_value scan_vjp(bl_graph *graph, const vjp_args *args)
{
    const int32_t *attribute = args->node->attribute;
    adjoint self = {graph,
                    args->node,
                    args->output,
                    attribute[SCAN_STATES],
                    operand_count(graph, args->node),
                    .draft = {attribute[SCAN_STEPS], !attribute[SCAN_IS_BACKWARD],
                              .policy = (tape_policy)attribute[SCAN_POLICY]}};
    value_array seeded = {0};
    tuple_unpack(graph, args->cotangent, &seeded);
    const bl_value cotangents = differentiate(&self, list_of(&seeded));
    value_array *const owned[] = {&seeded,          &self.slots,      &self.roots,
                                  &self.seeds,      &self.pulled,     &self.read,
                                  &self.draft.next, &self.draft.rows, &self.draft.states};
    for (size_t i = 0; i < sizeof owned / sizeof(value_array *); i++)
        values_free(owned[i]);
    free(self.terms);
    return cotangents;
}
