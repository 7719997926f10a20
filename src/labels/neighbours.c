/* The distance between two points is the share of the rows that would lie nearer on every axis, if
 * the axes were independent. One axis that differs, such as a time stamp, then hides no copy.
 *
 * Among points that fall by chance, k log(d[k+1] / d[k]) of the sorted distances is exponential,
 * and the further neighbours give its mean (Hill, 1975). A gap far beyond that ends a cluster. How
 * far is set for the whole table by the false discovery rate (Benjamini and Hochberg, 1995).
 * Neighbours are sought within the leaves of random projection trees (Dasgupta and Freund, 2008).
 */
#include "labels/neighbours.h"

#include "core/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAF_POINTS = 512,
    FEWEST_LEAF_POINTS = 128, /* in tables so large that the work would pass LEAF_WORK */
    LEAF_WORK = 1 << 26,      /* pairs of points in a tree */
    NEIGHBOURS = 64,          /* half of which may be a point's cluster */
    PROBED_POINTS = 4096,
    MOST_TREES = 8,
    MOST_DEPTH = 256
};

static const double false_discovery_rate = 0.05;
static const double least_gap = 2;     /* in log distance: a small but sure one is no copy's */
static const double lattice_gap = 1.7; /* log 5.5: two steps along one axis multiply it by 5 */

typedef struct search {
    const ranked_points *points;
    bool *is_repeated;
    int32_t *clusters; /* a forest of parents (union-find) */
    uint64_t state;
    int32_t *arranged; /* the points, leaf by leaf */
    int64_t leaf_limit;
    float *leaf;       /* the ranks of a leaf, by axis */
    double *distances; /* between the points of a leaf */
    double *chances;   /* of the probed points' gaps */
    int64_t probed, links;
    double level; /* of a gap's chance, or 0 while the points are probed */
} search;

static int32_t root_of(int32_t *parents, int32_t point)
{
    while (parents[point] != point)
        point = parents[point] = parents[parents[point]];
    return point;
}

static void measure_from(const search *self, int32_t point, int64_t count, double *distances)
{
    const ranked_points *points = self->points;
    const float unit = 1 / (float)points->sample;
    for (int64_t i = 0; i < count; i++)
        distances[i] = 1;
    /* A float holds the product of eight shares. */
    for (int first = 0; first < points->axes; first += 8) {
        float products[LEAF_POINTS];
        for (int axis = first; axis < smaller(first + 8, points->axes); axis++) {
            const uint16_t rank = points->ranks[(int64_t)point * points->axes + axis];
            const float ties = ties_at(points, axis, rank);
            const float *others = self->leaf + axis * count;
            for (int64_t i = 0; i < count; i++)
                products[i] = (axis == first ? unit : unit * products[i]) *
                              (fabsf(others[i] - (float)rank) + ties);
        }
        for (int64_t i = 0; i < count; i++)
            distances[i] *= products[i];
    }
}

/* The least distances in order, from the point's own at 0. Returns the last one's index. */
static int sort_nearest(const double *distances, int64_t count, double nearest[NEIGHBOURS + 1])
{
    int last = -1;
    for (int64_t i = 0; i < count; i++) {
        if (last == NEIGHBOURS && distances[i] >= nearest[last])
            continue;
        last += last < NEIGHBOURS;
        int at = last;
        for (; at > 0 && nearest[at - 1] > distances[i]; at--)
            nearest[at] = nearest[at - 1];
        nearest[at] = distances[i];
    }
    return last;
}

/* Returns the least chance of any gap. `reach` is the distance up to the last gap within the level.
 */
static double test_gaps(const double *nearest, int last, double level, double *reach)
{
    double least = 1;
    double further = 0;
    *reach = 0;
    for (int k = last - 1; k >= 1; k--) {
        const double gap = log(nearest[k + 1] / nearest[k]);
        const int freedom = last - 1 - k;
        if (2 * k <= last && gap > least_gap && further > 0) {
            /* Each k is a test of its own, and gets the share 1 / (k (k + 1)) of the level. */
            const double chance = k * (k + 1) * pow(1 + k * gap / further, -freedom);
            *reach = chance <= level && *reach == 0 ? nearest[k] : *reach;
            least = fmin(least, chance);
        }
        further += k * gap;
    }
    return least;
}

static void search_leaf(search *self, const int32_t *members, int64_t count)
{
    const ranked_points *points = self->points;
    double reach[LEAF_POINTS];
    for (int64_t i = 0; i < count; i++)
        for (int axis = 0; axis < points->axes; axis++)
            self->leaf[axis * count + i] = points->ranks[(int64_t)members[i] * points->axes + axis];
    for (int64_t i = 0; i < count; i++) {
        const bool is_probed = self->level == 0 && members[i] < PROBED_POINTS;
        if (self->level == 0 && !is_probed && !self->is_repeated[members[i]])
            continue;
        double nearest[NEIGHBOURS + 1];
        measure_from(self, members[i], count, self->distances + i * count);
        const int last = sort_nearest(self->distances + i * count, count, nearest);
        const double chance = test_gaps(nearest, last, self->level, &reach[i]);
        if (is_probed)
            self->chances[self->probed++] = chance;
        if (last < 3 || log(nearest[3] / nearest[0]) < lattice_gap)
            self->is_repeated[members[i]] = false;
    }
    for (int64_t i = 0; i < count && self->level > 0; i++)
        for (int64_t j = 0; j < i && reach[i] > 0; j++)
            if (self->distances[i * count + j] <= reach[i] &&
                self->distances[j * count + i] <= reach[j]) {
                const int32_t a = root_of(self->clusters, members[i]);
                const int32_t b = root_of(self->clusters, members[j]);
                self->clusters[larger(a, b)] = (int32_t)smaller(a, b);
                self->links += a != b;
            }
}

static const uint16_t *draw_point(search *self, const int32_t *members, int64_t count)
{
    const int64_t point = members[random_bits(&self->state) % (uint64_t)count];
    return self->points->ranks + point * self->points->axes;
}

static double along(const ranked_points *points, const int32_t *direction, const uint16_t *point)
{
    int64_t sum = 0;
    for (int axis = 0; axis < points->axes; axis++)
        sum += (int64_t)direction[axis] * point[axis];
    return (double)sum;
}

/* Cuts across the line through two of the points, near the median. Returns the first part's size.
 */
static int64_t split(search *self, int32_t *members, int64_t count)
{
    const ranked_points *points = self->points;
    const uint16_t *ends[] = {draw_point(self, members, count), NULL};
    ends[1] = draw_point(self, members, count);
    int32_t direction[MOST_RANKED_AXES];
    for (int axis = 0; axis < points->axes; axis++)
        direction[axis] = ends[0][axis] - ends[1][axis];
    double heights[31];
    for (int i = 0; i < 31; i++)
        heights[i] = along(points, direction, draw_point(self, members, count));
    sort_numbers(heights, 31);
    const double cut = (heights[14] + heights[16]) / 2;
    int64_t low = 0;
    for (int64_t i = 0; i < count; i++)
        if (along(points, direction, points->ranks + (int64_t)members[i] * points->axes) < cut) {
            const int32_t point = members[i];
            members[i] = members[low];
            members[low++] = point;
        }
    return 4 * smaller(low, count - low) < count ? count / 2 : low;
}

static bl_status search_tree(search *self, evidence *from)
{
    int64_t ends[MOST_DEPTH] = {self->points->count};
    int64_t first = 0;
    for (int depth = 0; depth >= 0;) {
        const int64_t count = ends[depth] - first;
        if (count > self->leaf_limit) {
            ends[++depth] = first + split(self, self->arranged + first, count);
            continue;
        }
        search_leaf(self, self->arranged + first, count);
        first = ends[depth--];
        TRY(evidence_poll(from, BL_OK));
    }
    return BL_OK;
}

static bl_status search_trees(search *self, evidence *from)
{
    const int64_t count = self->points->count;
    for (int32_t i = 0; i < count; i++)
        self->arranged[i] = self->clusters[i] = i;
    TRY(search_tree(self, from));
    sort_numbers(self->chances, self->probed);
    for (int64_t found = 1; found <= self->probed; found++) {
        const double level = false_discovery_rate * (double)found / (double)self->probed;
        self->level = self->chances[found - 1] <= level ? level : self->level;
    }
    for (int tree = 0; tree < MOST_TREES && self->level > 0; tree++) {
        const int64_t earlier = self->links;
        TRY(search_tree(self, from));
        if (count <= self->leaf_limit || 100 * (self->links - earlier) <= self->links)
            break;
    }
    for (int32_t i = 0; i < count; i++)
        self->clusters[i] = root_of(self->clusters, i);
    return BL_OK;
}

bl_status neighbours_cluster(evidence *from, const ranked_points *points, bool *is_repeated,
                             int32_t *clusters)
{
    const int64_t limit =
        smaller(larger(LEAF_WORK / points->count, FEWEST_LEAF_POINTS), LEAF_POINTS);
    search self = {
        .points = points,
        .state = from->seed,
        .arranged = allocate_zeroed(points->count, sizeof(int32_t)),
        .leaf_limit = limit,
        .leaf = allocate_zeroed(limit * points->axes, sizeof(float)),
        .distances = allocate_zeroed(limit * limit, sizeof(double)),
        .chances = allocate_zeroed(PROBED_POINTS, sizeof(double)),
    };
    self.is_repeated = is_repeated;
    self.clusters = clusters;
    const bl_status status = self.arranged && self.leaf && self.distances && self.chances
                                 ? search_trees(&self, from)
                                 : fail_memory(&from->failure);
    free(self.arranged);
    free(self.leaf);
    free(self.distances);
    free(self.chances);
    return status;
}
