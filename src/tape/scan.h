/* Building scans, for users and for derivatives alike. */
#ifndef BILEVEL_TAPE_SCAN_H
#define BILEVEL_TAPE_SCAN_H

#include "graph/scan.h"
#include "tape/policy.h"

/* A scan whose step is still open: it is built on its states and rows, and on any other values. */
typedef struct scan_draft {
    int64_t steps;
    bool is_backward;
    tape_policy policy;
    value_array states, next; /* from bl_scan_state */
    value_array rows;         /* from bl_scan_row */
    value_array outputs;
} scan_draft;

/* Appends the last value of each state, and then each output of all the steps. Frees the draft. */
void scan_close(bl_graph *graph, scan_draft *draft, value_array *results);

/* The same body, run on other operands. */
bl_value scan_again(bl_graph *graph, const node *scan, int64_t steps, tape_policy policy,
                    value_list operands);

bl_value scan_last(bl_graph *graph, bl_value scan, int32_t state);

/* A value of the body in every step, along a new first axis. */
bl_value scan_stack(bl_graph *graph, bl_value scan, bl_value inner);

/* The slot that stands for an operand in the body. */
bl_value scan_slot(bl_graph *graph, const node *scan, int32_t index);

/* Marks, for free(), on what depends on some values; NULL after an error. */
bool *mark_dependents(bl_graph *graph, value_list values);

/* scan_adjoint.c: from a tuple of parts, each followed by its cotangent, to a tuple with the
 * cotangent of each operand. */
bl_value scan_vjp(bl_graph *graph, const vjp_args *args);

/* scan_segments.c: the same, holding the frames of so many steps at a time. */
bl_value pull_by_segments(bl_graph *graph, const node *scan, value_list seeded, int64_t length);

#endif
