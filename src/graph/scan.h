/* How a scan lies in a graph.
 *
 * A node has few operands and one result, so a scan's operands are gathered in a tuple, and each of
 * its results is a part, a node of its own. Its body is closed: it reads slots, which are numbered
 * as the operands are, and no node outside it uses it. So walks and rewrites of the graph do not
 * enter it, and equal scans are one node. */
#ifndef BILEVEL_GRAPH_SCAN_H
#define BILEVEL_GRAPH_SCAN_H

#include "graph/values.h"

/* A scan's attributes. Its operands are the starts, the sequences, and what no step changes. */
enum {
    SCAN_NEXT, /* the tuple of the next states */
    SCAN_STEPS,
    SCAN_STATES,
    SCAN_SEQUENCES,
    SCAN_IS_BACKWARD,
    SCAN_POLICY, /* a tape_policy, for its derivative */
    SCAN_DEPTH
};

/* A part's attributes. */
enum {
    PART_IS_STACK, /* of a value in every step; or else it is a last state */
    PART_SOURCE    /* that value, in the body; or the number of the state */
};

extern const op_def op_tuple, op_slot;

/* A balanced tree of pairs. A tuple of one value is that value. */
bl_value tuple_of(bl_graph *graph, value_list values);
int32_t tuple_size(const bl_graph *graph, node_id tuple);
bl_value tuple_at(const bl_graph *graph, node_id tuple, int32_t index);
void tuple_unpack(bl_graph *graph, bl_value tuple, value_array *values);

/* A node's operands, which for a scan are the elements of its tuple. */
int32_t operand_count(const bl_graph *graph, const node *user);
node_id operand_at(const bl_graph *graph, const node *user, int32_t index);

static inline bl_value next_state(const bl_graph *graph, const node *scan, int32_t state)
{
    return tuple_at(graph, scan->attribute[SCAN_NEXT], state);
}

/* The elements that a scan computes in all its steps; 0 for any other node. */
static inline double scan_work(const node *of)
{
    return of->op->is_scan ? of->number * of->attribute[SCAN_STEPS] : 0;
}

/* A state or a row of a step that is still open. Its operand is no part of that step. */
static inline bool is_step_input(const node *of)
{
    return of->op->is_anchor && !of->op->is_view;
}

/* Whether a slot changes from step to step. */
static inline bool slot_varies(const node *scan, int32_t slot)
{
    return slot < scan->attribute[SCAN_STATES] + scan->attribute[SCAN_SEQUENCES];
}

/* What a loop can hoist: appends the values that do not vary, but are among the roots or are
 * operands of what varies below them. `varies` has an entry for each node. */
void graph_boundary(bl_graph *graph, value_list roots, const bool *varies, value_array *boundary);

#endif
