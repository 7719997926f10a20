/* Reads what is squared in a sum of squares, so that its root is known for a norm. */
#include "solvers/problem/squares.h"

enum {
    DEEPEST_NORM = 64
};

typedef struct reading {
    bl_graph *graph;
    const bl_value *twins;
} reading;

static bl_value roots_of(const reading *self, node_id id, int depth);

/* A sum takes the rows of its terms side by side, and a transpose moves them. */
// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
static bl_value rearranged_roots(const reading *self, const node *at, int depth)
{
    bl_graph *graph = self->graph;
    const shape *in = &node_at(graph, at->operand[0])->shape;
    const bl_value roots = roots_of(self, at->operand[0], depth + 1);
    if (!roots || at->op->is_view)
        return roots;
    const int last = at->op == &op_sum ? at->attribute[1] : 2;
    const int first = at->op == &op_sum ? at->attribute[0] : 0;
    const int64_t length = at->op == &op_sum ? shape_span(in, first, last) : in->dim[0];
    const int64_t outer = shape_span(in, 0, first);
    const int64_t inner = shape_size(in) / outer / length;
    const bl_value cut = bl_reshape(graph, roots, 4, (int64_t[]){outer, length, inner, -1});
    return as_rows(graph, bl_permute(graph, cut, 4, (int[]){0, 2, 1, 3}), shape_size(&at->shape));
}

static bl_value roots_of(const reading *self, node_id id, int depth) // NOLINT(misc-no-recursion)
{
    bl_graph *graph = self->graph;
    const node *at = node_at(graph, id);
    const int64_t size = shape_size(&at->shape);
    if (!(at->roles & ROLE_LOWER))
        return as_rows(graph, bl_sqrt(graph, value_of(graph, id)), size);
    if (depth > DEEPEST_NORM || at->arity == 0)
        return BL_NONE;
    if (at->op->is_view || at->op == &op_sum || is_transposed(graph, value_of(graph, id)))
        return rearranged_roots(self, at, depth);
    if (is_function(at, MAP_MUL) && at->operand[0] == at->operand[1])
        return as_rows(graph, self->twins ? self->twins[at->operand[0]] : operand_of(graph, at, 0),
                       size);
    if (!is_function(at, MAP_ADD) && !is_function(at, MAP_MUL))
        return BL_NONE;
    bl_value parts[2];
    for (int i = 0; i < 2; i++) {
        const node *operand = node_at(graph, at->operand[i]);
        const bl_value whole = broadcast_to(graph, operand_of(graph, at, i), &at->shape);
        if (operand->roles & ROLE_LOWER && shape_size(&operand->shape) != size)
            return BL_NONE;
        parts[i] = operand->roles & ROLE_LOWER ? roots_of(self, at->operand[i], depth + 1)
                                               : as_rows(graph, bl_sqrt(graph, whole), size);
        if (!parts[i])
            return BL_NONE;
    }
    return is_function(at, MAP_ADD) ? bl_concat(graph, parts[0], parts[1], 1)
                                    : bl_mul(graph, parts[0], parts[1]);
}

bl_value roots_of_squares(bl_graph *graph, node_id sum, const bl_value *twins)
{
    return roots_of(&(reading){graph, twins}, sum, 0);
}
