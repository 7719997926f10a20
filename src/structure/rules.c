/* Applies an op's structure rule. A scan's is an induction over its steps: the facts of its states
 * are weakened until the step keeps them. */
#include "structure/rules.h"

#include "core/memory.h"
#include "graph/scan.h"
#include "ops/facts.h"

#include <stdlib.h>

static bool are_equal(facts a, facts b)
{
    return a.low == b.low && a.high == b.high && a.is_positive == b.is_positive &&
           a.degree == b.degree && a.rises == b.rises && a.falls == b.falls &&
           a.is_convex == b.is_convex && a.is_concave == b.is_concave &&
           a.is_smooth == b.is_smooth && a.has_convex_root == b.has_convex_root &&
           a.has_convex_log == b.has_convex_log;
}

/* An end that moves goes to 0 or to infinity at once, so that the induction ends. */
static facts widened(facts before, facts after)
{
    facts made = facts_picked(facts_either(before, after));
    made.low = made.low == before.low ? made.low : made.low >= 0 ? 0 : -INFINITY;
    made.high = made.high == before.high ? made.high : made.high <= 0 ? 0 : INFINITY;
    return made;
}

typedef struct induction {
    const bl_graph *graph;
    const node *scan;
    node_id end;
    bool *is_used;
    facts *slots, *by_node;
} induction;

/* Returns whether the step keeps the facts of all the states. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as scans are nested
static bool take_step(const induction *self)
{
    bool keeps = true;
    for (node_id id = 0; id < self->end; id++) {
        const node *at = node_at(self->graph, id);
        if (self->is_used[id])
            self->by_node[id] = at->op == &op_slot ? self->slots[at->attribute[0]]
                                : at->op == &op_scalar
                                    ? facts_constant(at->number, at->number)
                                    : node_facts(self->graph, at, self->by_node, false);
    }
    for (int32_t i = 0; i < self->scan->attribute[SCAN_STATES]; i++) {
        const facts next = self->by_node[id_of(next_state(self->graph, self->scan, i))];
        const facts both = widened(self->slots[i], next);
        keeps &= are_equal(both, self->slots[i]);
        self->slots[i] = both;
    }
    return keeps;
}

/* No solver can reach a kink within a step, so a part that has one is not called convex. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as scans are nested
static facts part_facts(const bl_graph *graph, const node *part, const facts *outer)
{
    const node *scan = node_at(graph, part->operand[0]);
    const int32_t count = operand_count(graph, scan);
    const bl_value source = part->attribute[PART_IS_STACK]
                                ? value_of(graph, part->attribute[PART_SOURCE])
                                : next_state(graph, scan, part->attribute[PART_SOURCE]);
    const value_list roots = {1 + (scan->attribute[SCAN_STATES] > 0),
                              (bl_value[]){source, value_of(graph, scan->attribute[SCAN_NEXT])}};
    const node_id end = end_of(roots);
    const induction self = {graph,
                            scan,
                            end,
                            allocate_zeroed(end, sizeof(bool)),
                            allocate_zeroed(count, sizeof(facts)),
                            allocate_zeroed(end, sizeof(facts))};
    facts made = facts_within(NAN, NAN);
    if (self.is_used && self.slots && self.by_node) {
        graph_mark(graph, roots, NULL, self.is_used);
        for (int32_t i = 0; i < count; i++)
            self.slots[i] = facts_picked(outer[operand_at(graph, scan, i)]);
        while (!take_step(&self))
            continue;
        made = facts_picked(self.by_node[id_of(source)]);
    }
    free(self.is_used);
    free(self.slots);
    free(self.by_node);
    return made.is_smooth ? made : facts_within(made.low, made.high);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as scans are nested
facts node_facts(const bl_graph *graph, const node *at, const facts *by_node, bool trusts_smooth)
{
    structure_args args = {.graph = graph, .node = at};
    bool is_constant = true;
    for (int i = 0; i < at->arity; i++) {
        args.in[i] = by_node[at->operand[i]];
        is_constant &= args.in[i].degree == CONSTANT;
    }
    facts made = at->op->is_part     ? part_facts(graph, at, by_node)
                 : at->op->structure ? at->op->structure(&args)
                                     : facts_within(NAN, NAN);
    if (trusts_smooth && made.is_smooth)
        made.is_convex = made.is_concave = true;
    facts constant = facts_constant(made.low, made.high);
    constant.is_positive = made.is_positive;
    return is_constant ? constant : made;
}
