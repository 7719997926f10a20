/* The epigraph form (Grant and Boyd, 2008). A kink becomes a variable that is no less than each of
 * its branches, and a 2-norm one that heads a second-order cone. */
#include "solvers/interior/epigraph.h"

#include "core/memory.h"
#include "ops/ops.h"
#include "solvers/problem/prox.h"
#include "solvers/problem/squares.h"

#include <stdlib.h>

enum {
    WIDE_SUM = 8, /* terms, from which a sum in a variable of its own saves fill */
    CONE_PART = 16
};

enum {
    IS_USED = 1,
    FEEDS_CURVE = 2, /* something nonlinear depends on it */
    SHOWS_KINK = 4   /* it is used other than in a power, which would round a kink at 0 */
};

typedef struct lifter {
    epigraph *made;
    model *of;
    bl_graph *graph;
    structure facts;
    uint8_t *marks;
    bl_value *lifted;  /* by node */
    bl_value *heights; /* the sum of the kinks' variables, each with its sign */
} lifter;

void epigraph_free(epigraph *made)
{
    variables_free(&made->extra);
    variables_free(&made->tilt);
    variables_free(&made->shifts);
    values_free(&made->meaning);
    values_free(&made->rows);
    free(made->widths);
    *made = (epigraph){0};
}

static void add_rows(const lifter *self, bl_value rows, int32_t width)
{
    epigraph *made = self->made;
    int32_t *widths = grow(made->widths, &made->capacity, made->rows.count + 1, sizeof *widths);
    if (!widths) {
        fail_memory(&self->graph->failure);
        return;
    }
    made->widths = widths;
    widths[made->rows.count] = width;
    values_push(self->graph, &made->rows, rows);
}

/* `sign` is the way that it could move without its meaning, or 0. */
static bl_value add_variable(const lifter *self, bl_value meaning, double sign)
{
    bl_graph *graph = self->graph;
    const node *like = graph_require(graph, meaning, "epigraph");
    const bl_value made =
        like ? graph_add_input(graph, ROLE_STATE, "epigraph", &like->shape, 0) : BL_NONE;
    values_push(graph, &self->made->extra.values, made);
    values_push(graph, &self->made->meaning, meaning);
    if (sign != 0)
        *self->heights = bl_add(graph, *self->heights, bl_scale(graph, sign, bl_sum(graph, made)));
    return made;
}

static bl_value add_cones(const lifter *self, bl_value meaning, bl_value roots)
{
    bl_graph *graph = self->graph;
    const bl_value t = add_variable(self, meaning, 1);
    const bl_value cones = bl_concat(graph, as_rows(graph, t, bl_size(graph, t)), roots, 1);
    add_rows(self, cones, (int32_t)bl_dim(graph, cones, 1));
    return t;
}

/* A cone's block is dense, so a long norm becomes the norm of its parts' norms. */
static bl_value lift_norm(const lifter *self, node_id id, bl_value roots)
{
    bl_graph *graph = self->graph;
    const int64_t rows = bl_dim(graph, roots, 0);
    for (int64_t length;
         graph_usable(graph) && (length = bl_dim(graph, roots, 1)) > 4 * (int64_t)CONE_PART;) {
        const int64_t parts = divide_up(length, CONE_PART);
        if (parts * CONE_PART > length)
            roots =
                bl_concat(graph, roots,
                          bl_full(graph, 2, (int64_t[]){rows, parts * CONE_PART - length}, 0), 1);
        roots = as_rows(graph, roots, rows * parts);
        roots = as_rows(
            graph,
            add_cones(self, bl_sqrt(graph, bl_sum_along(graph, bl_square(graph, roots), 1)), roots),
            rows);
    }
    return add_cones(self, value_of(graph, id), roots);
}

/* `sign` is 1 for the largest of the branches, and -1 for the least. */
static bl_value lift_extreme(const lifter *self, node_id id, double sign, bl_value first,
                             bl_value second)
{
    bl_graph *graph = self->graph;
    const bl_value t = add_variable(self, value_of(graph, id), sign);
    add_rows(self, bl_scale(graph, sign, bl_sub(graph, t, first)), 1);
    if (second)
        add_rows(self, bl_scale(graph, sign, bl_sub(graph, t, second)), 1);
    return t;
}

/* What stands for a kink, or BL_NONE for a node that is none. */
static bl_value lift_kink(const lifter *self, node_id id)
{
    bl_graph *graph = self->graph;
    const node *at = node_at(graph, id);
    const facts own = self->facts.by_node[id];
    const bl_value a = self->lifted[at->operand[0]];
    const bl_value b = at->arity > 1 ? self->lifted[at->operand[1]] : BL_NONE;
    const bool is_rounded = !(self->marks[id] & SHOWS_KINK) && own.low == 0;
    const int side = side_of(self->facts.by_node[at->operand[0]]);
    if (is_function(at, MAP_ABS) && side != 0)
        return bl_scale(graph, side, a);
    if (at->op == &op_max)
        return lift_extreme(self, id, 1, a, BL_NONE);
    if (at->op == &op_hypot)
        return lift_norm(self, id,
                         bl_concat(graph, as_rows(graph, a, bl_size(graph, a)),
                                   as_rows(graph, b, bl_size(graph, b)), 1));
    if (is_function(at, MAP_SQRT) && own.is_convex && !own.is_smooth) {
        const bl_value roots = roots_of_squares(graph, at->operand[0], self->lifted);
        self->made->is_whole &= roots != BL_NONE;
        return roots ? lift_norm(self, id, roots) : BL_NONE;
    }
    if (is_function(at, MAP_MINIMUM))
        return !(self->marks[id] & SHOWS_KINK) && own.high == 0 ? BL_NONE
                                                                : lift_extreme(self, id, -1, a, b);
    const bl_value other = is_function(at, MAP_ABS)    ? bl_neg(graph, a)
                           : is_function(at, MAP_RELU) ? bl_scalar(graph, 0)
                                                       : b;
    const bool is_kink =
        is_function(at, MAP_ABS) || is_function(at, MAP_RELU) || is_function(at, MAP_MAXIMUM);
    return is_kink && !is_rounded ? lift_extreme(self, id, 1, a, other) : BL_NONE;
}

static bool is_wide_sum(const lifter *self, node_id id)
{
    const node *at = node_at(self->graph, id);
    bool is_wide = false;
    for (int i = 0; i < at->arity; i++) {
        const node *operand = node_at(self->graph, at->operand[i]);
        is_wide |= operand->roles & ROLE_LOWER &&
                   shape_size(&operand->shape) >= WIDE_SUM * shape_size(&at->shape) / 2;
    }
    return is_wide && self->marks[id] & FEEDS_CURVE && self->facts.by_node[id].degree == AFFINE &&
           (at->op == &op_sum || (!at->op->only_adds && at->op != &op_gather)) &&
           self->of->y.size >= 2 * (int64_t)WIDE_SUM;
}

static bl_value lift(const lifter *self, node_id id)
{
    bl_graph *graph = self->graph;
    node copy = *node_at(graph, id);
    if (!(copy.roles & ROLE_LOWER) || copy.arity == 0)
        return value_of(graph, id);
    const bl_value kink = lift_kink(self, id);
    self->made->has_kinks |= kink != BL_NONE;
    if (kink || !graph_usable(graph))
        return kink;
    copy.roles = 0;
    for (int i = 0; i < copy.arity; i++)
        copy.operand[i] = id_of(self->lifted[copy.operand[i]]);
    const bl_value rebuilt = graph_add(graph, &copy);
    if (!is_wide_sum(self, id))
        return rebuilt;
    const bl_value own = add_variable(self, value_of(graph, id), 0);
    add_rows(self, bl_sub(graph, own, rebuilt), 0);
    return own;
}

static void mark_uses(const lifter *self, value_list roots)
{
    for (int32_t i = 0; i < roots.count; i++)
        self->marks[id_of(roots.at[i])] = IS_USED | SHOWS_KINK;
    for (node_id id = end_of(roots) - 1; id >= 0; id--) {
        const node *at = node_at(self->graph, id);
        const facts own = self->facts.by_node[id];
        const bool is_power =
            (is_function(at, MAP_MUL) && at->operand[0] == at->operand[1]) ||
            (is_function(at, MAP_POW) && self->facts.by_node[at->operand[1]].low >= 2);
        for (int i = 0; self->marks[id] && i < at->arity; i++)
            self->marks[at->operand[i]] |=
                IS_USED | (is_power ? 0 : SHOWS_KINK) |
                (own.degree > AFFINE ? FEEDS_CURVE : self->marks[id] & FEEDS_CURVE);
    }
}

static void add_bounds(const lifter *self)
{
    for (int32_t i = 0; i < self->of->y.values.count; i++) {
        const graph_input y = declaration_of(self->graph, self->of->y.values.at[i]);
        if (y.low)
            add_rows(self, bl_sub(self->graph, y.value, y.low), 1);
        if (y.high)
            add_rows(self, bl_sub(self->graph, y.high, y.value), 1);
        self->made->bound_count += (y.low != BL_NONE) + (y.high != BL_NONE);
    }
}

static bl_status lift_all(lifter *self, value_list roots)
{
    const constraint_set *set = &self->of->lower_set;
    epigraph *made = self->made;
    TRY(structure_read(&self->facts, self->graph, roots, ROLE_LOWER, NULL, self->of->failure));
    mark_uses(self, roots);
    for (int64_t i = 0, element = 0; i < set->slacks.count;
         element += bl_size(self->graph, set->slacks.at[i++]))
        add_rows(self, set->slacks.at[i], !set->is_equality[element]);
    add_bounds(self);
    for (node_id id = 0, end = end_of(roots); id < end && graph_usable(self->graph); id++)
        self->lifted[id] = self->marks[id] ? lift(self, id) : BL_NONE;
    if (!graph_usable(self->graph))
        return (*self->of->failure = self->graph->failure).status;
    for (int32_t i = 0; i < set->slacks.count; i++)
        made->rows.at[i] = self->lifted[id_of(set->slacks.at[i])];
    made->tilt.changes = made->shifts.changes = &self->of->changes[PHASE_X];
    if (self->of->has_prices)
        variables_like(&made->shifts, self->graph, list_of(&set->slacks), ROLE_SETTING, "shift");
    for (int32_t i = 0; i < made->shifts.values.count; i++)
        made->rows.at[i] = bl_add(self->graph, made->rows.at[i], made->shifts.values.at[i]);
    if (variables_scalars(&made->tilt, self->graph, 1, "tilt") == BL_OK)
        made->objective = bl_add(self->graph, self->lifted[id_of(self->of->bare_total)],
                                 bl_mul(self->graph, made->tilt.values.at[0], *self->heights));
    made->extra.changes = &self->of->changes[PHASE_Y];
    return variables_bind(&made->extra, self->graph) < 0 ? fail_memory(self->of->failure) : BL_OK;
}

bl_status epigraph_build(epigraph *made, model *of)
{
    bl_graph *graph = of->graph;
    value_array roots = {0};
    bl_value heights = bl_scalar(graph, 0);
    lifter self = {made,
                   of,
                   graph,
                   .marks = allocate_zeroed(graph->node_count, 1),
                   allocate_zeroed(graph->node_count, sizeof(bl_value)),
                   &heights};
    made->is_whole = true;
    values_push(graph, &roots, of->bare_total);
    values_append(graph, &roots, list_of(&of->lower_set.slacks));
    const bl_status status = self.marks && self.lifted && graph_usable(graph)
                                 ? lift_all(&self, list_of(&roots))
                                 : fail_memory(of->failure);
    bl_graph_clear_error(graph);
    structure_free(&self.facts);
    values_free(&roots);
    free(self.marks);
    free(self.lifted);
    if (status < 0)
        epigraph_free(made);
    return status;
}
