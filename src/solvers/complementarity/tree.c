/* Branch and bound (Land and Doig, 1960). It goes depth first, which keeps the basis useful and the
 * tree small, and now and then moves to the node of the least bound. */
#include "core/memory.h"
#include "core/vectors.h"
#include "solvers/complementarity/turn.h"

#include <stdlib.h>

enum {
    LEAST_DIVE = 32,       /* nodes */
    DEPTH_FOR_COLUMN = 50, /* past which an unbounded range is given up */
    OPEN_FOR_NODE = 16
};

static const double heuristic_share = 0.08; /* of the work */

double least_bound(const search *self)
{
    const tree *whole = &self->tree;
    double least = fmin(whole->floor, self->best_value);
    for (int32_t i = 0; i < whole->open_count; i++)
        least = fmin(least, whole->nodes[whole->open[i]].bound);
    return least;
}

static bl_status make_room(tree *within, fault *failure)
{
    tree_node *nodes =
        grow(within->nodes, &within->node_room, within->node_count + 2, sizeof *nodes);
    within->nodes = nodes ? nodes : within->nodes;
    int *open = grow(within->open, &within->open_room, within->open_count + 2, sizeof *open);
    within->open = open ? open : within->open;
    return nodes && open ? BL_OK : fail_memory(failure);
}

static void push(tree *within, tree_node added)
{
    within->open[within->open_count++] = within->node_count;
    within->nodes[within->node_count++] = added;
}

bl_status tree_plant(tree *made, fault *failure)
{
    *made = (tree){.floor = NO_VALUE};
    TRY(make_room(made, failure));
    push(made, (tree_node){NOWHERE, NOWHERE, .bound = -NO_VALUE});
    return BL_OK;
}

void tree_free(tree *made)
{
    free(made->nodes);
    free(made->open);
    *made = (tree){0};
}

/* Drops the nodes that no open one descends from. */
static bl_status compact(tree *within, fault *failure)
{
    int *places = allocate_zeroed(within->node_count, sizeof *places);
    int32_t kept = 0;
    if (!places)
        return fail_memory(failure);
    for (int32_t i = 0; i < within->open_count; i++)
        for (int at = within->open[i]; at != NOWHERE && !places[at]; at = within->nodes[at].parent)
            places[at] = 1;
    for (int32_t i = 0; i < within->node_count; i++) {
        tree_node one = within->nodes[i];
        if (!places[i])
            continue;
        one.parent = one.parent == NOWHERE ? NOWHERE : places[one.parent];
        within->nodes[places[i] = kept++] = one;
    }
    for (int32_t i = 0; i < within->open_count; i++)
        within->open[i] = places[within->open[i]];
    within->node_count = kept;
    free(places);
    return BL_OK;
}

static void raise_least(tree *within)
{
    int *top = &within->open[within->open_count - 1];
    int *least = top;
    for (int *one = within->open; one < top; one++)
        least = within->nodes[*one].bound < within->nodes[*least].bound ? one : least;
    const int index = *least;
    memmove(least, least + 1, (size_t)(top - least) * sizeof *least);
    *top = index;
}

static bl_status seek_answers(turn *self, const minimum *found)
{
    if (is_answer(self)) {
        TRY(descend(self, self->w, HOLDS_WHOLES));
        if (found->ending == LP_UNBOUNDED && has_answer(self->search))
            TRY(descend(self, self->search->best, HOLDS_NOTHING));
    }
    return found->bound < cutoff_of(self->search) &&
                   self->face.work <= heuristic_share * work_of(self)
               ? descend_from_x(self, self->w, HOLDS_WHOLES)
               : BL_OK;
}

/* The node stays open until nothing can fail any more. */
static bl_status visit_top(turn *self, tree *within)
{
    search *block = self->search;
    const int index = within->open[within->open_count - 1];
    double bound = within->nodes[index].bound;
    minimum found = {LP_INFEASIBLE, 0, 0};
    branch chosen = {0};
    TRY(make_room(within, self->of->failure));
    if (bound < cutoff_of(block)) {
        TRY(solve_node(self, within, index, NULL, &found));
        note_gain(self, &within->nodes[index], found.bound - bound);
        bound = fmax(is_rigorous(block) ? bound : -NO_VALUE, found.bound);
        block->nodes++;
    }
    if (bound < cutoff_of(block) && found.ending != LP_FAILED)
        TRY(seek_answers(self, &found));
    if (bound < cutoff_of(block) && self->depth < DEPTH_FOR_COLUMN * (10 + self->of->column_count))
        TRY(choose_branch(self, within, index, bound, &chosen));
    within->open_count--;
    if (chosen.count == 0)
        within->floor = fmin(within->floor, bound);
    for (int side = 0; side < chosen.count; side++)
        push(within, chosen.sides[side]);
    return BL_OK;
}

bl_status explore(turn *self, tree *within, double end)
{
    for (int left = 0; within->open_count > 0 && work_of(self) < end && !self->search->is_unbounded;
         left--) {
        if (left == 0) {
            raise_least(within);
            left = LEAST_DIVE + within->open_count / OPEN_FOR_NODE;
            self->work += within->open_count;
        }
        TRY(visit_top(self, within));
    }
    self->work += 10.0 * within->node_count;
    return compact(within, self->of->failure);
}
