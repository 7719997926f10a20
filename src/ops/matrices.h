/* What the ops on square matrices share: the members of a batch, and their failures.
 *
 * Threads share a batch, and cannot report a failure. So a factorisation leaves a mark in each
 * member that fails, and a review, which runs whole, copies the factors and reports the first. */
#ifndef BILEVEL_OPS_MATRICES_H
#define BILEVEL_OPS_MATRICES_H

#include "ops/ops.h"

/* A mark is the row at which a factorisation failed, or one of these. */
enum {
    UNMARKED = -1,
    NO_ROOM = -2
};

/* A batch has a matrix for each member in its last two axes. These take them off, and put them on.
 */
shape leading_axes(const shape *matrices);
shape with_sides(shape batch, int64_t rows, int64_t columns);

/* The rows of the first operand's matrices; and how many of them a call has, and where each is. */
int64_t side_in(const op_site *site);
int64_t members_in(const op_call *call);
const void *operand_member(const op_call *call, int which, int64_t member);
void *result_member(const op_call *call, int64_t member);

/* Results are NaN then, so a line search can step back. `row` is negative if none shows it. */
void refuse_member(const op_call *call, int64_t member, const char *cause, int64_t row);
void report_mark(const op_call *call, int64_t member, const char *cause, int64_t mark);

/* By the first axis of a batch, and whole for one matrix. */
void plan_batch(op_site *site);

/* With room for a member of the result in double. */
void plan_with_copy(op_site *site);

/* A batch after its review, which starts with copy_operand. One matrix reports for itself. */
bl_value reviewed(bl_graph *graph, const op_def *review, bl_value marked);
void copy_operand(const op_call *call);

const node *require_square(bl_graph *graph, bl_value a, const char *caller);
bl_value identity_matrix(bl_graph *graph, int64_t n);

/* With the matrices `a`, or with their transposes. `b` has the same batch. */
bl_value solve_each(bl_graph *graph, bl_value a, bool transposed, bl_value b);

#endif
