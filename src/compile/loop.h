/* A scan in a program: a group whose members only name its operands and its results, and a body.
 *
 * The body finds its slots and its outputs through cursors, which move on after each step. So it
 * reads each row where it lies, and writes each output where it belongs. */
#ifndef BILEVEL_COMPILE_LOOP_H
#define BILEVEL_COMPILE_LOOP_H

#include "compile/recurrences.h"

/* A cursor into a member's tensor. */
typedef struct loop_link {
    int32_t cursor, member;
    ptrdiff_t stride; /* 0 for what no step changes */
} loop_link;

/* A state has two buffers, which take turns. */
typedef struct loop_state {
    int32_t slot, next;  /* cursors */
    int32_t start, last; /* members; the last may be NO_SOURCE */
    size_t bytes, offset;
} loop_state;

struct scan_loop {
    program body;
    recurrences recurrences;
    int64_t steps;
    value_array members; /* the operands that it needs, then the parts */
    int32_t operand_count;
    loop_link *links; /* those that move come first */
    int32_t link_count, moving_count, cursor_count;
    loop_state *states;
    int32_t state_count;
    size_t body_offset, bytes; /* its memory: the cursors, the states, then the body's scratch */
    size_t offset;             /* of that, in the program's scratch */
    int32_t first_timer;
    struct scan_loop *earlier; /* in the program's list */
};

/* Compiles what it takes to get some parts of a scan, and adds it to the program's list. NULL when
 * memory runs out. */
scan_loop *loop_compile(program *owner, const bl_graph *graph, const node *scan, value_list parts);

void loop_free(scan_loop *compiled);

#endif
