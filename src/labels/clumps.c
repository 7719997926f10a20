/* With few columns, other rows lie between a row and its shaken copies. But a label that is odd in
 * its neighbourhood, if it went wrong alone, is as common among the far neighbours as among the
 * near ones. An excess within some distance (as in Knox's test, 1964) shows how far the copies lie.
 */
#include "labels/clumps.h"

#include <math.h>

enum {
    NEIGHBOURS = 48,
    MOST_FELLOWS = 14, /* neighbours that share a label which is still odd */
    BINS = 48          /* of the squared distance over the usual one, in half octaves below it */
};

static const int widest_bin = 10;    /* copies lie within a fifth of the usual distance */
static const double least_score = 4; /* of the excess, in deviations */

typedef struct clump_test {
    const int32_t *rows, *class_sizes;
    double usual; /* distance between two points */
    double pairs[BINS], excess[BINS], variance[BINS];
    double reach;      /* of an odd label's copies */
    double sure_reach; /* within which most pairs are copies, so that any label's are linked */
} clump_test;

static int32_t label_of(const clump_test *self, const leaves *at, int64_t member)
{
    return at->from->labels[self->rows[at->members[member]]];
}

/* The share of the neighbours that have a member's label, or 0 unless it is an odd one there. A
 * small class is no clump. */
static double odd_share(const clump_test *self, leaves *at, int64_t member, int *nearest)
{
    if (leaves_nearest(at, member, NEIGHBOURS, nearest) < NEIGHBOURS)
        return 0;
    const int32_t label = label_of(self, at, member);
    int fellows = 0;
    for (int k = 1; k <= NEIGHBOURS; k++)
        fellows += label_of(self, at, nearest[k]) == label;
    const bool is_odd = fellows <= MOST_FELLOWS && self->class_sizes[label] > 4 * (fellows + 1);
    return is_odd ? (double)fellows / NEIGHBOURS : 0;
}

static void probe_leaf(leaves *at, void *user)
{
    clump_test *self = user;
    for (int64_t i = 0; i < at->count; i++) {
        int nearest[NEIGHBOURS + 1] = {0};
        const double share =
            at->members[i] < 4 * PROBED_POINTS ? odd_share(self, at, i, nearest) : 0;
        for (int k = 1; share > 0 && k <= NEIGHBOURS; k++) {
            const double depth = -2 * log2(at->distances[i * at->count + nearest[k]] / self->usual);
            const int bin = (int)fmin(fmax(depth, 0), BINS - 1);
            self->pairs[bin] += 1 - share;
            self->excess[bin] += (label_of(self, at, nearest[k]) == label_of(self, at, i)) - share;
            self->variance[bin] += 2 * share * (1 - share); /* a pair is met from both ends */
        }
    }
}

static void link_leaf(leaves *at, void *user)
{
    const clump_test *self = user;
    for (int64_t i = 0; i < at->count; i++) {
        int nearest[NEIGHBOURS + 1];
        const double reach = odd_share(self, at, i, nearest) > 0 ? self->reach : self->sure_reach;
        const double *distances = at->distances + i * at->count;
        /* In a crowd, links would run on from one family to the next. */
        const bool is_crowded =
            at->count <= MOST_FELLOWS || distances[nearest[MOST_FELLOWS]] <= self->sure_reach;
        for (int k = 1; !is_crowded && k < smaller(at->count, NEIGHBOURS); k++)
            if (distances[nearest[k]] <= reach &&
                label_of(self, at, nearest[k]) == label_of(self, at, i))
                leaves_link(at, i, nearest[k]);
    }
}

/* The points are in no order, so each and the next are a random pair. */
static double usual_distance(const point_cloud *points)
{
    double sum = 0;
    for (int32_t point = 1; point < points->sample; point++) {
        float other[MOST_AXES];
        for (int axis = 0; axis < points->axes; axis++)
            other[axis] = points->coordinates[(int64_t)(point - 1) * points->axes + axis];
        double distance;
        points_measure(points, point, other, 1, &distance, &(float){0});
        sum += distance;
    }
    return sum / (double)larger(points->sample - 1, 1);
}

bl_status clumps_link(leaves *among, const int32_t *rows, const int32_t *class_sizes)
{
    clump_test self = {rows, class_sizes, .usual = usual_distance(among->points)};
    TRY(leaves_walk(among, probe_leaf, &self));
    double pairs = 0;
    double excess = 0;
    double variance = 1;
    double most = 0;
    bool is_clumped = false;
    for (int bin = BINS - 1; bin >= widest_bin; bin--) {
        pairs += self.pairs[bin];
        excess += self.excess[bin];
        variance += self.variance[bin];
        is_clumped |= excess > least_score * sqrt(variance);
        self.reach = excess > most ? self.usual * exp2(-bin / 2.0) : self.reach;
        self.sure_reach = excess > fmax(most, 0.7 * pairs) ? self.reach : self.sure_reach;
        most = fmax(most, excess);
    }
    return is_clumped ? leaves_link_all(among, link_leaf, &self) : BL_OK;
}
