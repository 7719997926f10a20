/* Norms, as users spell them. */
#ifndef BILEVEL_SOLVERS_PROBLEM_SQUARES_H
#define BILEVEL_SOLVERS_PROBLEM_SQUARES_H

#include "ops/ops.h"

static inline bool is_function(const node *at, map_id function)
{
    return at->op->is_elementwise && at->op->function == function;
}

static inline bl_value as_rows(bl_graph *graph, bl_value a, int64_t rows)
{
    return bl_reshape(graph, a, 2, (int64_t[]){rows, -1});
}

/* For a sum of squares in y: a row for each element, whose squares add up to it. Else BL_NONE.
 * `twins`, by node, stand for what is squared, unless it is NULL. */
bl_value roots_of_squares(bl_graph *graph, node_id sum, const bl_value *twins);

#endif
