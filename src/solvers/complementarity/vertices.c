/* Bounds that some best solution of the follower meets, though not all do. Unlike a big-M they are
 * proved, and they make the planes of a relaxation much tighter. */
#include "core/disjoint_sets.h"
#include "core/memory.h"
#include "solvers/complementarity/lpcc.h"

#include <math.h>
#include <stdlib.h>

static const double loosest = 12; /* times the dearest arc: a bound beyond only costs time */

typedef struct group_facts {
    bool leaves_network; /* its rows are not those of a network, which is totally unimodular */
    bool has_fractions;  /* or uses x, on their right side */
    bool is_y_held;      /* by an upper constraint, or a square in F */
    bool is_priced;      /* the leader uses a multiplier */
    double dearest;      /* arc */
    double inner_costs,
        outer_cost; /* the sum over arcs between two rows, and the most of another */
} group_facts;

typedef struct survey {
    lpcc *of;
    group_facts *groups;
    int32_t *y_counts; /* in each multiplier's constraint */
    int32_t *sides;    /* sets of rows, each with its negation next to it */
    bool *is_used;     /* by the leader */
} survey;

static column_kind kind_at(const lpcc *of, const entry *one)
{
    return one->row == NOWHERE ? SLACK : of->columns[one->row].kind;
}

#define FOR_FORM(one, of, owner)                                                           \
    for (const entry *(one) = (of)->forms.at + entries_seek(&(of)->forms, NOWHERE, owner); \
         (one) < (of)->forms.at + (of)->forms.count && (one)->column == (owner); (one)++)

static void note_use(const survey *self, int column, bool holds_y)
{
    const lpcc_column *its = &self->of->columns[column];
    self->is_used[column] = true;
    if (its->kind == MULTIPLIER)
        self->groups[its->group].is_priced = true;
    if (its->kind == FOLLOWER)
        self->groups[its->group].is_y_held |= holds_y;
}

static void find_uses(const survey *self)
{
    const lpcc *of = self->of;
    for (int i = 0; i < of->column_count; i++)
        if (of->columns[i].cost != 0 || of->curved.evaluate)
            note_use(self, i, of->curved.evaluate != NULL);
    FOR_ENTRIES (one, &of->matrix)
        if (of->rows[one->row].is_upper)
            note_use(self, one->column, true);
    FOR_ENTRIES (one, &of->terms) {
        const bool is_square = of->columns[one->row].kind == of->columns[one->column].kind;
        note_use(self, one->row, is_square);
        note_use(self, one->column, is_square);
    }
    FOR_ENTRIES (one, &of->forms) {
        const bool is_constraint = of->columns[one->column].kind == MULTIPLIER;
        group_facts *group = &self->groups[of->columns[one->column].group];
        self->y_counts[one->column] += is_constraint && kind_at(of, one) == FOLLOWER;
        group->leaves_network |=
            kind_at(of, one) == FOLLOWER && (!is_constraint || fabs(one->value) != 1);
        group->has_fractions |=
            is_constraint && (kind_at(of, one) == LEADER || one->value != round(one->value));
    }
}

/* The most that `sign` times an entry of a form can be. */
static double most_of(const lpcc *of, const entry *one, double sign)
{
    const double factor = sign * one->value;
    return one->row == NOWHERE
               ? factor
               : factor * (factor > 0 ? of->columns[one->row].high : of->columns[one->row].low);
}

/* An arc leaves one row and enters another, once some rows have been negated. */
static void read_arc(const survey *self, int y)
{
    const lpcc *of = self->of;
    group_facts *group = &self->groups[of->columns[y].group];
    double costs[2] = {0};
    int32_t ends[2];
    int count = 0;
    FOR_FORM (one, of, y) {
        if (kind_at(of, one) != MULTIPLIER) {
            costs[0] += most_of(of, one, 1);
            costs[1] += most_of(of, one, -1);
        } else if (self->y_counts[one->row] > 1 && count++ < 2) {
            ends[count - 1] = 2 * one->row + (one->value > 0);
        }
    }
    group->leaves_network |= count > 2;
    group->dearest = fmax(group->dearest, fmax(costs[0], costs[1]));
    if (count != 2) {
        group->outer_cost = fmax(group->outer_cost, fmax(costs[0], costs[1]));
        return;
    }
    group->inner_costs += fmax(costs[0], costs[1]);
    set_join(self->sides, ends[0], ends[1] ^ 1);
    set_join(self->sides, ends[0] ^ 1, ends[1]);
    group->leaves_network |= set_root(self->sides, ends[0]) == set_root(self->sides, ends[1]);
}

static bool is_single(const survey *self, const entry *one)
{
    return kind_at(self->of, one) == MULTIPLIER && self->y_counts[one->row] == 1 &&
           self->of->columns[one->row].low == 0 && !self->is_used[one->row];
}

/* Of the multipliers that push one y up and down, those on one side can be 0. So the others are at
 * most what the rest of its stationarity calls for. */
static void bound_singles(const survey *self, int y)
{
    lpcc *of = self->of;
    double most[2] = {0};
    FOR_FORM (one, of, y)
        for (int side = 0; side < 2 && !is_single(self, one); side++)
            most[side] += most_of(of, one, side ? -1 : 1);
    FOR_FORM (one, of, y)
        if (is_single(self, one))
            of->columns[one->row].high =
                fmin(of->columns[one->row].high, fmax(most[one->value > 0], 0) / fabs(one->value));
}

/* At a vertex of a network, flows are whole, and a multiplier is the cost of a path or a cycle. */
static void use_network(const survey *self, lpcc_column *column)
{
    const group_facts *group = &self->groups[column->group];
    const double most = group->inner_costs + 2 * group->outer_cost;
    if (group->leaves_network)
        return;
    column->may_be_whole = column->kind == FOLLOWER && !group->has_fractions && !group->is_y_held;
    if (column->kind == MULTIPLIER && !group->is_priced && most <= loosest * group->dearest) {
        column->low = column->low == 0 ? 0 : -most;
        column->high = fmin(column->high, most);
    }
}

static void use_survey(const survey *self)
{
    lpcc *of = self->of;
    for (int i = 0; i < 2 * of->column_count; i++)
        self->sides[i] = i;
    find_uses(self);
    for (int i = 0; i < of->column_count; i++)
        if (of->columns[i].kind == FOLLOWER)
            read_arc(self, i);
    for (int i = 0; i < of->column_count; i++)
        if (of->columns[i].group != NOWHERE)
            use_network(self, &of->columns[i]);
    for (int i = 0; i < of->column_count; i++)
        if (of->columns[i].kind == FOLLOWER)
            bound_singles(self, i);
}

bl_status keep_to_vertices(lpcc *of)
{
    const int64_t size = of->column_count;
    survey self = {of, allocate_zeroed(of->group_count, sizeof(group_facts)),
                   allocate_zeroed(3 * size, sizeof(int32_t)),
                   .is_used = allocate_zeroed(size, sizeof(bool))};
    const bool has_room = self.groups && self.y_counts && self.is_used;
    if (has_room) {
        self.sides = self.y_counts + size;
        use_survey(&self);
    }
    free(self.groups);
    free(self.y_counts);
    free(self.is_used);
    return has_room ? BL_OK : fail_memory(of->failure);
}
