/* A search's life, and what it spends each turn on. */
#include "core/memory.h"
#include "core/random.h"
#include "core/vectors.h"
#include "solvers/complementarity/turn.h"

#include <stdlib.h>

enum {
    FIRST_NEIGHBOURHOOD = 16,
    NEIGHBOURHOOD_SOLVES = 100,
    FIRST_TURNS = 24, /* in which most proofs end, so the tree gets all */
    TURN_CYCLE = 4
};

static const double tree_tolerance = NEGLIGIBLE, face_tolerance = NEGLIGIBLE / 100;
static const double first_penalty = 0.02;

static void find_firsts(const entries *list, int count, int *first)
{
    FOR_ENTRIES (one, list)
        first[one->column + 1]++;
    for (int i = 0; i < count; i++)
        first[i + 1] += first[i];
}

bl_status search_init(search *made, const double *z)
{
    lpcc *of = &made->program;
    const int64_t size = of->column_count;
    entries_merge(&of->matrix, 0);
    TRY(use_duality(of));
    TRY(lpcc_scale(of, z));
    FOR_ENTRIES (one, &of->matrix)
        entries_add(&made->by_row, one->column, one->row, one->value);
    entries_merge(&made->by_row, 0);
    made->row_first = allocate_zeroed(size + of->row_count + 2, sizeof(int));
    made->gains = allocate_zeroed(6 * size + of->row_count, sizeof(double));
    if (!made->row_first || !made->gains || made->by_row.has_failed)
        return fail_memory(of->failure);
    made->column_first = made->row_first + of->row_count + 1;
    made->tries = made->gains + 2 * size;
    made->best = made->gains + 4 * size;
    find_firsts(&made->by_row, of->row_count, made->row_first);
    find_firsts(&of->matrix, of->column_count, made->column_first);
    made->best_value = NO_VALUE;
    made->neighbourhood = FIRST_NEIGHBOURHOOD;
    return tree_plant(&made->tree, of->failure);
}

void search_free(search *made)
{
    lpcc_free(&made->program);
    entries_free(&made->by_row);
    tree_free(&made->tree);
    free(made->row_first);
    free(made->gains);
    free(made->low);
    *made = (search){0};
}

static void end_turn(turn *self)
{
    lp_free(&self->face);
    lp_free(&self->relaxed);
    entries_free(&self->added);
    entries_free(&self->spare);
    free(self->queue);
}

static bl_status open_program(const lpcc *of, linear_program *lp, int added_rows, int added_columns,
                              double tolerance)
{
    TRY(lp_init(lp, of->row_count + added_rows, of->column_count + added_columns, tolerance,
                of->failure));
    for (int i = 0; i < of->row_count; i++) {
        lp->row_low[i] = of->rows[i].low;
        lp->row_high[i] = of->rows[i].high;
    }
    vector_fill(lp->columns, lp->low, -INFINITY);
    vector_fill(lp->columns, lp->high, INFINITY);
    return BL_OK;
}

static bl_status open_faces(turn *self)
{
    const lpcc *of = self->of;
    TAKE_VECTORS(&self->room->space, own, *cost, *w);
    self->cost = own.cost;
    self->w = own.w;
    vector_fill(of->column_count + added_column_count(of), own.cost, 0);
    vector_fill(of->column_count + added_column_count(of), own.w, 0);
    vector_copy(of->column_count, own.w, self->search->best);
    for (int i = 0; i < of->column_count; i++)
        own.cost[i] = of->columns[i].cost;
    for (int i = 0; i < of->product_count; i++)
        own.cost[of->column_count + i] = fabs(of->terms.at[i].value);
    TRY(open_program(of, &self->face, 0, 0, face_tolerance));
    return lp_load(&self->face, &of->matrix, &(entries){0});
}

/* The bounds that take programmes to find are kept. A resumed search finds them again, so that is
 * done apart, and counts as no work. */
static bl_status keep_bounds(turn *self)
{
    search *block = self->search;
    const lpcc *of = self->of;
    turn apart = *self;
    bl_status status = open_program(of, &apart.relaxed, added_row_count(of), added_column_count(of),
                                    tree_tolerance);
    status = status < 0 ? status : bound_factors(&apart);
    lp_free(&apart.relaxed);
    entries_free(&apart.added);
    entries_free(&apart.spare);
    TRY(status);
    block->low = allocate_zeroed(2 * (int64_t)of->column_count, sizeof(double));
    if (!block->low)
        return fail_memory(of->failure);
    block->high = block->low + of->column_count;
    vector_copy(of->column_count, block->low, self->node.low);
    vector_copy(of->column_count, block->high, self->node.high);
    return BL_OK;
}

static bl_status open_root(turn *self)
{
    const lpcc *of = self->of;
    TAKE_VECTORS(&self->room->space, root, *low, *high, *stated_low, *stated_high);
    TAKE_VECTORS(&self->room->space, own, *low, *high, *stated_low, *stated_high);
    self->root = (box){root.low, root.high, root.stated_low, root.stated_high};
    self->node = (box){own.low, own.high, own.stated_low, own.stated_high};
    self->queue = allocate_zeroed(of->row_count, sizeof(int) + sizeof(bool));
    if (!self->queue)
        return fail_memory(of->failure);
    self->is_queued = (bool *)(self->queue + of->row_count);
    for (int i = 0; i < of->column_count; i++) {
        root.low[i] = root.stated_low[i] = of->columns[i].low;
        root.high[i] = root.stated_high[i] = of->columns[i].high;
    }
    begin_node(self);
    propagate(self, true);
    if (!self->search->low)
        TRY(keep_bounds(self));
    vector_copy(of->column_count, own.low, self->search->low);
    vector_copy(of->column_count, own.high, self->search->high);
    box_copy(of, &self->root, &self->node);
    return open_program(of, &self->relaxed, added_row_count(of), added_column_count(of),
                        tree_tolerance);
}

bl_status search_offer(search *self, hull *room, const double *x)
{
    const lpcc *of = &self->program;
    turn own = {self, .of = of, room};
    bl_status status = open_faces(&own);
    for (int i = 0; status == BL_OK && i < of->column_count && of->columns[i].kind == LEADER; i++)
        own.w[i] = x[of->columns[i].place] / of->columns[i].unit;
    status = status < 0 ? status : descend_from_x(&own, own.w, HOLDS_X);
    end_turn(&own);
    return status;
}

bl_status search_has_many(search *self, hull *room, bool *has_many)
{
    turn own = {self, .of = &self->program, room};
    const bl_status status = open_faces(&own);
    *has_many = status == BL_OK && has_other_responses(&own);
    end_turn(&own);
    return status;
}

/* With a quadratic follower, products are mostly too many for their planes to close in on. */
bool is_blind(const search *self)
{
    const lpcc *of = &self->program;
    bool has_wholes = false;
    for (int i = 0; i < of->column_count; i++)
        has_wholes |= of->columns[i].is_whole;
    return !has_wholes && (!is_rigorous(self) || least_bound(self) <= -NO_VALUE ||
                           (of->has_quadratic_follower && of->product_count > 0));
}

/* Neighbourhoods get most turns while they gain, and then the tree does. */
static bool is_trees_turn(const search *self)
{
    const bool is_gaining =
        self->turns > FIRST_TURNS && self->turns < 3 * self->last_gain + FIRST_TURNS;
    if (!has_answer(self) || (self->turns <= FIRST_TURNS && !is_blind(self)))
        return true;
    return (self->turns % TURN_CYCLE == 2) == is_gaining;
}

static bl_status alternate_from_root(turn *self)
{
    minimum found;
    begin_node(self);
    TRY(solve_relaxation(self, &found));
    return found.ending == LP_SOLVED || found.ending == LP_UNBOUNDED
               ? alternate(self, self->w, first_penalty)
               : BL_OK;
}

static bl_status take_turn(turn *self, double allowed)
{
    search *block = self->search;
    const lpcc *of = self->of;
    const double call =
        lp_work(of->row_count, of->column_count, of->matrix.count, of->row_count / 10);
    TRY(open_root(self));
    TRY(open_faces(self));
    if (self->is_empty) {
        block->tree.open_count = 0;
        return BL_OK;
    }
    if (block->turns == 1 && of->columns->kind == LEADER)
        TRY(alternate_from_root(self));
    if (is_trees_turn(block))
        return explore(self, &block->tree, work_of(self) + allowed);
    if (!block->is_local)
        TRY(test_locally(self, NEIGHBOURHOOD_SOLVES * call));
    do
        TRY(explore_neighbourhood(self, NEIGHBOURHOOD_SOLVES * call));
    while (work_of(self) < allowed && !block->is_unbounded);
    return BL_OK;
}

bl_status search_turn(search *self, hull *room, uint64_t seed, double allowed, double *spent)
{
    turn own = {self, .of = &self->program, room, mix_bits(seed) + ((uint64_t)self->turns << 32)};
    const bl_status status = take_turn(&own, allowed);
    self->turns += status == BL_OK;
    *spent += work_of(&own);
    end_turn(&own);
    return status;
}
