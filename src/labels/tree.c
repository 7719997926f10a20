/* Grows a tree breadth first. A node holds its range of rows until its turn comes. */
#include "labels/tree.h"

#include "core/memory.h"
#include "core/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_TRIES = 16
};

typedef struct grower {
    const binned_sample *sample;
    uint64_t state;
    int32_t *sorted;
    int64_t *whole, *left; /* rows of each class in the node, and on the left of a cut */
} grower;

typedef struct tree_fork {
    double purity; /* over both sides, the squared class counts over the rows */
    int32_t column;
    int bin;
} tree_fork;

/* Trees over few columns are alike, so they cannot average away a chance run of wrong labels. */
static int leaf_rows(const binned_sample *sample)
{
    return sample->width < 8 ? 6 : 4;
}

static int32_t draw_column(grower *self)
{
    const double *odds = self->sample->odds;
    int32_t low = 0;
    int32_t high = (int32_t)self->sample->width - 1;
    const double drawn = (random_signed(&self->state) + 1) / 2 * odds[high];
    while (low < high) {
        const int32_t middle = low + (high - low) / 2;
        if (odds[middle] > drawn)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void sort_by_bin(const uint8_t *bins, const int32_t *rows, int32_t count, int32_t *sorted)
{
    int32_t starts[TREE_BINS + 1] = {0};
    for (int32_t i = 0; i < count; i++)
        starts[bins[rows[i]] + 1]++;
    for (int bin = 1; bin < TREE_BINS; bin++)
        starts[bin] += starts[bin - 1];
    for (int32_t i = 0; i < count; i++)
        sorted[starts[bins[rows[i]]]++] = rows[i];
}

static void try_column(grower *self, const int32_t *rows, int32_t count, int64_t squares,
                       tree_fork *best)
{
    const int32_t column = draw_column(self);
    const int32_t *labels = self->sample->labels;
    const uint8_t *bins = self->sample->bins + column * self->sample->count;
    sort_by_bin(bins, rows, count, self->sorted);
    const int least = leaf_rows(self->sample);
    int64_t left_squares = 0;
    for (int32_t taken = 1; taken <= count - least; taken++) {
        const int32_t row = self->sorted[taken - 1];
        const int64_t before = self->left[labels[row]]++;
        left_squares += 2 * before + 1;
        squares -= 2 * (self->whole[labels[row]] - before) - 1;
        const int next = bins[self->sorted[taken]];
        if (taken < least || next == bins[row])
            continue;
        const double purity = (double)left_squares / taken + (double)squares / (count - taken);
        if (purity > best->purity)
            *best = (tree_fork){purity, column, (bins[row] + next - 1) / 2};
    }
    for (int32_t i = 0; i < count; i++)
        self->left[labels[rows[i]]] = 0;
}

/* Leaves the node's class counts in `whole`. A column that cannot cut the node earns another try.
 */
static tree_fork choose_fork(grower *self, const int32_t *rows, int32_t count)
{
    int64_t squares = 0;
    for (int32_t i = 0; i < count; i++)
        squares += 2 * self->whole[self->sample->labels[rows[i]]]++ + 1;
    tree_fork best = {.column = -1};
    const int tries = (int)fmin(1.5 * sqrt((double)self->sample->width) + 1, MOST_TRIES);
    if (count >= 2 * leaf_rows(self->sample) && squares < (int64_t)count * count)
        for (int i = 0; i < (best.column < 0 ? 2 * tries : tries); i++)
            try_column(self, rows, count, squares, &best);
    return best;
}

static int32_t partition(const uint8_t *bins, int bin, int32_t *rows, int32_t count)
{
    int32_t left = 0;
    for (int32_t i = 0; i < count; i++)
        if (bins[rows[i]] <= bin) {
            const int32_t row = rows[i];
            rows[i] = rows[left];
            rows[left++] = row;
        }
    return left;
}

/* A cut at the edge of the rows on one side would send their held-out neighbours to the other. */
static double middle_of_gap(const binned_sample *sample, int64_t column, int bin,
                            const int32_t *rows, int32_t count)
{
    const uint8_t *bins = sample->bins + column * sample->count;
    int next = TREE_BINS;
    for (int32_t i = 0; i < count; i++)
        next = bins[rows[i]] > bin && bins[rows[i]] < next ? bins[rows[i]] : next;
    const double *cuts = sample->cuts + column * TREE_BINS;
    return (cuts[bin] + cuts[next - 1]) / 2;
}

static void branch_out(tree *self, grower *with, int32_t *all_rows)
{
    const binned_sample *sample = with->sample;
    int32_t node_count = 1;
    int32_t vote_count = 0;
    for (tree_node *node = self->nodes; node < self->nodes + node_count; node++) {
        int32_t *rows = all_rows + node->first;
        const int32_t count = node->end - node->first;
        const tree_fork best = choose_fork(with, rows, count);
        const int32_t first_vote = vote_count;
        for (int32_t i = 0; i < count; i++) {
            const int32_t label = sample->labels[rows[i]];
            if (best.column < 0 && with->whole[label] > 0)
                self->votes[vote_count++] =
                    (tree_vote){label, (float)with->whole[label] / (float)count};
            with->whole[label] = 0;
        }
        if (best.column < 0) {
            *node = (tree_node){0, -1, first_vote, vote_count};
            continue;
        }
        const int32_t middle = node->first + partition(sample->bins + best.column * sample->count,
                                                       best.bin, rows, count);
        self->nodes[node_count] = (tree_node){.first = node->first, .end = middle};
        self->nodes[node_count + 1] = (tree_node){.first = middle, .end = node->end};
        *node = (tree_node){middle_of_gap(sample, best.column, best.bin, rows, count), best.column,
                            node_count, 0};
        node_count += 2;
    }
}

bool tree_grow(tree *self, const binned_sample *sample, int32_t *rows, int32_t count, uint64_t seed)
{
    *self = (tree){allocate_zeroed(2 * (count / leaf_rows(sample)) + 1, sizeof *self->nodes),
                   allocate_zeroed(count + 1, sizeof *self->votes)};
    grower with = {sample, seed, allocate_zeroed(count + 1, sizeof(int32_t)),
                   allocate_zeroed(sample->classes, sizeof(int64_t)),
                   allocate_zeroed(sample->classes, sizeof(int64_t))};
    const bool has_room = self->nodes && self->votes && with.sorted && with.whole && with.left;
    if (has_room) {
        self->nodes->end = count;
        branch_out(self, &with, rows);
    }
    free(with.left);
    free(with.whole);
    free(with.sorted);
    return has_room;
}

void tree_add_votes(const tree *self, const double *row, double *shares)
{
    const tree_node *node = self->nodes;
    while (node->column >= 0)
        node = &self->nodes[node->first + (row[node->column] > node->cut)];
    for (int32_t i = node->first; i < node->end; i++)
        shares[self->votes[i].label] += self->votes[i].share;
}
