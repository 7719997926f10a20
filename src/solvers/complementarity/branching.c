/* Branching on a pair (Bard and Moore, 1990), a whole number or a factor of a product. Pseudo-costs
 * choose, once strong branching has made them reliable (Achterberg, Koch and Martin, 2005). */
#include "core/memory.h"
#include "core/vectors.h"
#include "solvers/complementarity/turn.h"

enum {
    SHORT_LIST = 12,
    LOOKAHEAD = 4, /* tries in a row that find no better branch */
    RELIABLE = 3   /* tries */
};

static const double least_gain = 0.3; /* of the usual one */

bl_status solve_node(turn *self, const tree *within, int index, const tree_node *child,
                     minimum *found)
{
    begin_node(self);
    self->depth = 0;
    if (child)
        state_bound(self, child->column, child->is_high, child->value);
    for (const tree_node *at = &within->nodes[index]; at->parent != NOWHERE;
         at = &within->nodes[at->parent], self->depth++)
        state_bound(self, at->column, at->is_high, at->value);
    self->work += 20.0 * self->depth;
    propagate(self, false);
    return solve_relaxation(self, found);
}

static int slot_of(const tree_node *child)
{
    return 2 * child->column + child->is_high;
}

/* A child that is cut off has gained what it takes to be. */
void note_gain(const turn *self, const tree_node *child, double gain)
{
    search *block = self->search;
    gain = fmin(gain, cutoff_of(block) - child->bound);
    if (!(child->distance > 0 && fabs(gain) < NO_VALUE / 2 && fabs(child->bound) < NO_VALUE))
        return;
    block->gains[slot_of(child)] += fmax(gain, 0) / child->distance;
    block->tries[slot_of(child)]++;
}

/* The most promising branches, best first. */
typedef struct short_list {
    const turn *turn;
    int count;
    branch at[SHORT_LIST];
    double scores[SHORT_LIST];
    double usual_gain;
} short_list;

static double expected_gain(const short_list *list, const tree_node *child)
{
    const search *block = list->turn->search;
    const double tries = block->tries[slot_of(child)];
    return child->distance * (tries > 0 ? block->gains[slot_of(child)] / tries : list->usual_gain);
}

static double score_of(const short_list *list, double first, double second)
{
    const double least = least_gain * list->usual_gain + NEGLIGIBLE;
    return (first + least) * (second + least);
}

static void propose(short_list *list, tree_node first, tree_node second)
{
    const double score = score_of(list, expected_gain(list, &first), expected_gain(list, &second)) *
                         (1 + 1e-9 * first.distance * second.distance);
    int at = list->count < SHORT_LIST ? list->count++ : SHORT_LIST;
    for (; at > 0 && list->scores[at - 1] < score; at--)
        if (at < SHORT_LIST) {
            list->scores[at] = list->scores[at - 1];
            list->at[at] = list->at[at - 1];
        }
    if (at < SHORT_LIST) {
        list->scores[at] = score;
        list->at[at] = (branch){{first, second}, 2};
    }
}

static tree_node child_of(int column, bool is_high, double value, double distance)
{
    return (tree_node){.column = column, is_high, value, .distance = distance};
}

static double fraction_of(const turn *self, int column)
{
    const lpcc_column *one = &self->of->columns[column];
    return one->is_whole ? fabs(self->w[column] * one->unit - round(self->w[column] * one->unit))
                         : 0;
}

static bool is_open(const turn *self, int column)
{
    return self->node.stated_low[column] < self->node.stated_high[column];
}

static void propose_whole(short_list *list, int column)
{
    const turn *self = list->turn;
    const double unit = self->of->columns[column].unit;
    const double value = self->w[column] * unit;
    const double below = fmin(fmax(floor(value + NEGLIGIBLE), self->node.stated_low[column] * unit),
                              self->node.stated_high[column] * unit - 1);
    propose(list, child_of(column, true, below / unit, fmax(value - below, 0.1)),
            child_of(column, false, (below + 1) / unit, fmax(below + 1 - value, 0.1)));
}

static void propose_pairs(short_list *list, double least)
{
    const turn *self = list->turn;
    FOR_PAIRS (one, self->of) {
        const double slack = slack_at(self->of, one, self->w);
        const double dual = self->w[one->dual];
        const double widest =
            slack_at(self->of, one, one->is_high ? self->node.stated_low : self->node.stated_high);
        const double distance = sqrt(fmax(one->weight * slack * dual, NEGLIGIBLE * NEGLIGIBLE));
        if (fmin(slack, dual) > least && widest > 0 && is_open(self, one->dual))
            propose(list, child_of(one->primal, !one->is_high, bound_of(self->of, one), distance),
                    child_of(one->dual, true, 0, distance));
    }
}

/* By how much the relaxation is below a product. */
static double shortfall_of(const turn *self, int product)
{
    const entry *term = &self->of->terms.at[product];
    return term->value * self->w[term->row] * self->w[term->column] -
           fabs(term->value) * self->w[self->of->column_count + product];
}

static void propose_factor(short_list *list, int column, double shortfall)
{
    const turn *self = list->turn;
    const double low = self->node.low[column];
    const double high = self->node.high[column];
    const double margin = isfinite(high - low) ? (high - low) / 5 : 1 + fmin(fabs(low), fabs(high));
    const double at =
        isfinite(margin) ? fmin(fmax(self->w[column], low + margin), high - margin) : 0;
    if (self->of->columns[column].is_whole && is_open(self, column))
        propose_whole(list, column);
    else if (high - low > NEGLIGIBLE * (1 + fabs(at)) && fabs(at) < 1e6)
        propose(list, child_of(column, true, at, shortfall),
                child_of(column, false, at, shortfall));
}

static double share_left(const turn *self, int column)
{
    const double first = self->search->high[column] - self->search->low[column];
    return (self->node.high[column] - self->node.low[column]) /
           fmin(first, 1 + fabs(self->w[column]));
}

/* Once x is fixed, a product with it is exact; so x goes first, until it is much the narrower. */
static void propose_products(short_list *list, double least)
{
    const lpcc *of = list->turn->of;
    for (int i = 0; i < of->product_count; i++) {
        const entry *term = &of->terms.at[i];
        const double shortfall = shortfall_of(list->turn, i);
        if (!(shortfall > least))
            continue;
        propose_factor(list, term->row, fmax(shortfall, NEGLIGIBLE));
        const bool is_mixed =
            of->columns[term->row].kind == LEADER && of->columns[term->column].kind != LEADER;
        if (is_mixed ? share_left(list->turn, term->column) > 4 * share_left(list->turn, term->row)
                     : term->column != term->row)
            propose_factor(list, term->column, fmax(shortfall, NEGLIGIBLE));
    }
}

bool is_answer(const turn *self)
{
    bool is = true;
    FOR_PAIRS (one, self->of)
        is &= fmin(slack_at(self->of, one, self->w), self->w[one->dual]) <= NEGLIGIBLE;
    for (int i = 0; i < self->of->column_count; i++)
        is &= fraction_of(self, i) <= NEGLIGIBLE;
    return is;
}

/* The terms are in the order of their y. */
static void propose_whole_factors(short_list *list)
{
    const turn *self = list->turn;
    for (int i = 0, last = NOWHERE; i < self->of->product_count; i++) {
        const int y = self->of->terms.at[i].column;
        if (y != last && self->of->columns[y].may_be_whole && is_open(self, y) &&
            shortfall_of(self, i) > NEGLIGIBLE)
            propose_whole(list, last = y);
    }
}

/* Fractions go first. So does all of an x of yes or no, since fixing it closes the duality gap of a
 * linear follower. If nothing is violated, rounding is at fault, and anything open will do. */
static void fill_list(short_list *list)
{
    const turn *self = list->turn;
    const lpcc *of = self->of;
    bool is_binary = true;
    for (int i = 0; i < of->column_count && of->columns[i].kind == LEADER; i++) {
        const double range = (self->node.high[i] - self->node.low[i]) * of->columns[i].unit;
        is_binary &= range <= of->columns[i].is_whole;
        if (fraction_of(self, i) > NEGLIGIBLE && is_open(self, i))
            propose_whole(list, i);
    }
    for (int round = 0; round < 2 && list->count == 0; round++) {
        for (int i = 0; i < of->column_count && (is_binary || round); i++)
            if (of->columns[i].is_whole && is_open(self, i))
                propose_whole(list, i);
        if (list->count == 0)
            propose_whole_factors(list);
        if (list->count > 0)
            return;
        propose_pairs(list, round ? -INFINITY : NEGLIGIBLE);
        propose_products(list, round ? 0 : NEGLIGIBLE);
    }
}

static double usual_gain_of(const search *block)
{
    double sum = 0;
    double count = 0;
    for (int i = 0; i < 2 * block->program.column_count; i++) {
        sum += block->tries[i] > 0 ? block->gains[i] / block->tries[i] : 0;
        count += block->tries[i] > 0;
    }
    return sum > 0 ? sum / count : 1;
}

static bl_status try_branch(turn *self, const tree *within, int index, branch *tried, double *gains)
{
    for (int side = 0; side < 2; side++) {
        tree_node *child = &tried->sides[side];
        minimum found;
        TRY(solve_node(self, within, index, child, &found));
        gains[side] = fmax(found.bound - child->bound, 0);
        note_gain(self, child, gains[side]);
        child->bound = fmin(fmax(child->bound, found.bound), NO_VALUE);
        child->distance = 0;
    }
    return BL_OK;
}

bl_status choose_branch(turn *self, const tree *within, int index, double bound, branch *chosen)
{
    const search *block = self->search;
    short_list list = {self, .usual_gain = usual_gain_of(block)};
    double best = -1;
    fill_list(&list);
    *chosen = (branch){0};
    for (int i = 0, idle = 0; i < list.count && idle < LOOKAHEAD; i++) {
        branch *one = &list.at[i];
        double gains[2];
        for (int side = 0; side < 2; side++) {
            one->sides[side].parent = index;
            one->sides[side].bound = bound;
            gains[side] = expected_gain(&list, &one->sides[side]);
        }
        if (bound > -NO_VALUE && list.count > 1 &&
            fmin(block->tries[slot_of(&one->sides[0])], block->tries[slot_of(&one->sides[1])]) <
                RELIABLE) {
            TRY(try_branch(self, within, index, one, gains));
            idle++;
        }
        const bool cuts_off = fmax(one->sides[0].bound, one->sides[1].bound) >= cutoff_of(block);
        const double score = cuts_off ? INFINITY : score_of(&list, gains[0], gains[1]);
        if (score > best) {
            best = score;
            idle = cuts_off ? LOOKAHEAD : 0;
            *chosen = gains[0] < gains[1] ? (branch){{one->sides[1], one->sides[0]}, 2} : *one;
        }
    }
    return BL_OK;
}
