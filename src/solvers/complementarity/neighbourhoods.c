/* Large neighbourhood search (Shaw, 1998): most pairs stay as they are at the best point, and a
 * tree decides some that are near each other in the matrix. */
#include "core/memory.h"
#include "core/random.h"
#include "core/vectors.h"
#include "solvers/complementarity/turn.h"

enum {
    FEWEST_FREE = 8
};

static const double nearby = 1e-4; /* in scaled units */

/* Within the node's box. */
static bl_status explore_box(turn *self, double end, bool *is_closed)
{
    const box root = self->root;
    const double cutoff = cutoff_of(self->search);
    tree own_tree;
    TAKE_VECTORS(&self->room->space, own, *low, *high, *stated_low, *stated_high);
    propagate(self, false);
    *is_closed = self->is_empty;
    if (self->is_empty)
        return BL_OK;
    self->root = (box){own.low, own.high, own.stated_low, own.stated_high};
    box_copy(self->of, &self->root, &self->node);
    bl_status status = tree_plant(&own_tree, self->of->failure);
    status = status < 0 ? status : explore(self, &own_tree, end);
    *is_closed =
        own_tree.open_count == 0 && own_tree.floor >= fmin(cutoff, cutoff_of(self->search));
    tree_free(&own_tree);
    self->root = root;
    return status;
}

static void confine(turn *self, int column, double distance)
{
    state_bound(self, column, false, self->search->best[column] - distance);
    state_bound(self, column, true, self->search->best[column] + distance);
}

static void hold_pair(turn *self, const pair *one)
{
    const double *best = self->search->best;
    if (best[one->dual] > slack_at(self->of, one, best))
        state_bound(self, one->primal, !one->is_high, bound_of(self->of, one));
    else
        state_bound(self, one->dual, true, 0);
}

/* It looks at all that an x nearby allows. If that is too much, it keeps to the faces that meet at
 * the best point. Without convexity even that tree need not close, and to have found nothing must
 * do. */
bl_status test_locally(turn *self, double allowed)
{
    search *block = self->search;
    const lpcc *of = self->of;
    const double cutoff = cutoff_of(block);
    bool is_closed = false;
    for (int round = 0; round < 2 && !is_closed && block->best_value >= cutoff; round++) {
        begin_node(self);
        for (int i = 0; i < of->column_count && of->columns[i].kind == LEADER; i++)
            confine(self, i, of->columns[i].is_whole ? 0 : nearby * (1 + fabs(block->best[i])));
        FOR_PAIRS (one, of)
            if (round > 0 &&
                fmax(block->best[one->dual], slack_at(of, one, block->best)) > NEGLIGIBLE)
                hold_pair(self, one);
        TRY(explore_box(self, work_of(self) + (round ? 2 : 0.5) * allowed, &is_closed));
    }
    const bool is_convex = is_rigorous(block) && of->product_count == 0;
    block->is_local = (is_closed || !is_convex) && block->best_value >= cutoff;
    return BL_OK;
}

static bool is_choice(const lpcc *of, int column)
{
    return of->columns[column].is_whole ||
           (of->columns[column].kind == MULTIPLIER && of->columns[column].low == 0);
}

/* Grows a set of columns at random, along the rows and pairs, until it holds enough choices. */
static bl_status choose_columns(turn *self, double *is_free)
{
    const lpcc *of = self->of;
    const search *block = self->search;
    int count = 0;
    TAKE_VECTORS(&self->room->space, own, *members, *partners);
    vector_fill(of->column_count, is_free, 0);
    for (int i = 0; i < of->column_count; i++)
        own.partners[i] = i;
    FOR_PAIRS (one, of) {
        own.partners[one->primal] = one->dual;
        own.partners[one->dual] = one->primal;
    }
    for (int choices = 0, misses = 0; choices < block->neighbourhood && count < of->column_count;
         misses++) {
        int column = (int)(random_bits(&self->random) % (uint64_t)of->column_count);
        if (count > 0 && misses < 20 * count) {
            const int from = (int)own.members[random_bits(&self->random) % (uint64_t)count];
            const int rows = block->column_first[from + 1] - block->column_first[from];
            const int pick = (int)(random_bits(&self->random) % (uint64_t)(rows + 1));
            const int row = pick < rows ? of->matrix.at[block->column_first[from] + pick].row : 0;
            column = pick == rows
                         ? (int)own.partners[from]
                         : block->by_row
                               .at[block->row_first[row] +
                                   column % (block->row_first[row + 1] - block->row_first[row])]
                               .row;
        }
        if (is_free[column] != 0)
            continue;
        is_free[column] = 1;
        own.members[count++] = column;
        choices += is_choice(of, column);
        misses = 0;
    }
    return BL_OK;
}

/* With x in whole numbers, to hold the follower to its face would hold x too. */
bl_status explore_neighbourhood(turn *self, double allowed)
{
    const lpcc *of = self->of;
    search *block = self->search;
    bool is_all_whole = true;
    bool is_closed;
    TAKE_VECTORS(&self->room->space, own, *is_free);
    TRY(choose_columns(self, own.is_free));
    begin_node(self);
    for (int i = 0; i < of->column_count && of->columns[i].kind == LEADER; i++) {
        is_all_whole &= of->columns[i].is_whole;
        if (of->columns[i].is_whole && own.is_free[i] == 0)
            confine(self, i, 0);
    }
    FOR_PAIRS (one, of)
        if (!is_all_whole && own.is_free[one->dual] + own.is_free[one->primal] == 0)
            hold_pair(self, one);
    TRY(explore_box(self, work_of(self) + allowed, &is_closed));
    const int change = 1 + block->neighbourhood / 10;
    block->neighbourhood =
        (int)smaller(of->column_count,
                     larger(FEWEST_FREE, block->neighbourhood + (is_closed ? change : -change)));
    return BL_OK;
}
