/* Saves and loads the searches of all blocks, as one section. */
#include "core/memory.h"
#include "solvers/complementarity/search.h"

#include <limits.h>
#include <math.h>

enum {
    NUMBERS_IN_NODE = 6
};

/* With neither array, it only counts. */
typedef struct cursor {
    const double *from;
    double *to;
    int64_t at, end;
    bool is_damaged;
} cursor;

static void pass_number(cursor *self, double *number)
{
    self->is_damaged |= self->from && self->at >= self->end;
    if (self->from && !self->is_damaged)
        *number = self->from[self->at];
    if (self->to)
        self->to[self->at] = fmax(fmin(*number, NO_VALUE), -NO_VALUE);
    self->at++;
}

static void pass_whole(cursor *self, int *whole, int64_t least, int64_t most)
{
    double number = *whole;
    pass_number(self, &number);
    self->is_damaged |= !(number >= (double)least && number <= (double)most);
    *whole = self->is_damaged ? *whole : (int)number;
}

static void pass_flag(cursor *self, bool *flag)
{
    int whole = *flag;
    pass_whole(self, &whole, 0, 1);
    *flag = whole;
}

static bl_status pass_tree(cursor *self, tree *whole, const lpcc *of)
{
    pass_number(self, &whole->floor);
    pass_whole(self, &whole->node_count, 0, self->from ? self->end / NUMBERS_IN_NODE : INT_MAX);
    pass_whole(self, &whole->open_count, 0, whole->node_count);
    tree_node *nodes = grow(whole->nodes, &whole->node_room, whole->node_count, sizeof *nodes);
    whole->nodes = nodes ? nodes : whole->nodes;
    int *open = grow(whole->open, &whole->open_room, whole->open_count, sizeof *open);
    whole->open = open ? open : whole->open;
    if (!nodes || !open)
        return fail_memory(of->failure);
    for (int i = 0; i < whole->node_count; i++) {
        tree_node one = self->from ? (tree_node){0} : nodes[i];
        pass_whole(self, &one.parent, NOWHERE, i - 1);
        pass_whole(self, &one.column, one.parent == NOWHERE ? NOWHERE : 0, of->column_count - 1);
        pass_flag(self, &one.is_high);
        pass_number(self, &one.value);
        pass_number(self, &one.bound);
        pass_number(self, &one.distance);
        self->is_damaged |= one.parent == NOWHERE && one.distance != 0;
        nodes[i] = one;
    }
    for (int i = 0; i < whole->open_count; i++) {
        open[i] = self->from ? 0 : open[i];
        pass_whole(self, &open[i], 0, whole->node_count - 1);
    }
    return BL_OK;
}

static bl_status pass_all(cursor *self, search *all, int count)
{
    for (search *one = all; one < all + count && !self->is_damaged; one++) {
        const lpcc *of = &one->program;
        pass_number(self, &one->best_value);
        pass_number(self, &one->nodes);
        pass_whole(self, &one->turns, 0, INT_MAX / 4);
        pass_whole(self, &one->last_gain, 0, one->turns);
        pass_whole(self, &one->neighbourhood, 0, INT_MAX / 4);
        pass_flag(self, &one->is_local);
        pass_flag(self, &one->is_unbounded);
        /* The pseudo-costs and the best point are one array. */
        for (int64_t i = 0; i < 6 * (int64_t)of->column_count + of->row_count; i++)
            pass_number(self, &one->gains[i]);
        TRY(pass_tree(self, &one->tree, of));
    }
    return BL_OK;
}

bl_status searches_transfer(search *all, int count, archive *stored)
{
    cursor self = {0};
    if (stored->is_reading) {
        const section *found = archive_find(stored, "searches");
        self = (cursor){found->numbers, .end = found->count};
        TRY(pass_all(&self, all, count));
        stored->is_damaged |= self.is_damaged || self.at != self.end;
        return BL_OK;
    }
    TRY(pass_all(&self, all, count));
    self = (cursor){.to = archive_reserve(stored, "searches", self.at)};
    return self.to ? pass_all(&self, all, count) : BL_OK;
}
