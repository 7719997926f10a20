/* Among points that fall by chance, k log(d[k+1] / d[k]) of the sorted distances is exponential,
 * and the further neighbours give its mean (Hill, 1975). A gap far beyond that ends a cluster. How
 * far is set for the whole table by the false discovery rate (Benjamini and Hochberg, 1995). */
#include "labels/gaps.h"

#include <math.h>
#include <stdlib.h>

enum {
    NEIGHBOURS = 64 /* half of which may be a point's cluster */
};

static const double false_discovery_rate = 0.05;
static const double least_gap = 2;     /* in log distance: a small but sure one is no copy's */
static const double lattice_gap = 1.7; /* log 5.5: two steps along one axis multiply it by 5 */

typedef struct gap_test {
    double *chances; /* of the probed points' gaps */
    int64_t probed;
    double level; /* of a gap's chance */
} gap_test;

/* Returns the least chance of any gap. `reach` is the distance up to the last gap within the level.
 */
static double test_gaps(leaves *at, int64_t member, double level, double *reach)
{
    int nearest[NEIGHBOURS + 1];
    const int last = leaves_nearest(at, member, NEIGHBOURS, nearest);
    const double *distances = at->distances + member * at->count;
    double least = 1;
    double further = 0;
    *reach = 0;
    for (int k = last - 1; k >= 1; k--) {
        const double gap = log(distances[nearest[k + 1]] / distances[nearest[k]]);
        const int freedom = last - 1 - k;
        if (2 * k <= last && gap > least_gap && further > 0) {
            /* Each k is a test of its own, and gets the share 1 / (k (k + 1)) of the level. */
            const double chance = k * (k + 1) * pow(1 + k * gap / further, -freedom);
            *reach = chance <= level && *reach == 0 ? distances[nearest[k]] : *reach;
            least = fmin(least, chance);
        }
        further += k * gap;
    }
    return least;
}

static void probe_leaf(leaves *at, void *user)
{
    gap_test *self = user;
    double reach;
    for (int64_t i = 0; i < at->count; i++)
        if (at->members[i] < PROBED_POINTS)
            self->chances[self->probed++] = test_gaps(at, i, 0, &reach);
}

static void link_leaf(leaves *at, void *user)
{
    const gap_test *self = user;
    double reach[LEAF_POINTS];
    for (int64_t i = 0; i < at->count; i++) {
        test_gaps(at, i, self->level, &reach[i]);
        for (int64_t j = 0; j < i && reach[i] > 0; j++)
            if (at->distances[i * at->count + j] <= reach[i] &&
                at->distances[j * at->count + i] <= reach[j])
                leaves_link(at, i, j);
    }
}

bl_status gaps_link(leaves *among)
{
    gap_test self = {.chances = allocate_zeroed(PROBED_POINTS, sizeof(double))};
    if (!self.chances)
        return fail_memory(&among->from->failure);
    const bl_status status = leaves_walk(among, probe_leaf, &self);
    sort_numbers(self.chances, self.probed);
    for (int64_t found = 1; found <= self.probed; found++) {
        const double level = false_discovery_rate * (double)found / (double)self.probed;
        self.level = self.chances[found - 1] <= level ? level : self.level;
    }
    free(self.chances);
    return status == BL_OK && self.level > 0 ? leaves_link_all(among, link_leaf, &self) : status;
}

static void clear_leaf(leaves *at, void *user)
{
    bool *is_repeated = user;
    for (int64_t i = 0; i < at->count; i++) {
        const double *distances = at->distances + i * at->count;
        int nearest[4];
        if (is_repeated[at->members[i]] &&
            (leaves_nearest(at, i, 3, nearest) < 3 ||
             log(distances[nearest[3]] / distances[i]) < lattice_gap))
            is_repeated[at->members[i]] = false;
    }
}

bl_status gaps_clear_chance_repeats(leaves *among, bool *is_repeated)
{
    return leaves_walk(among, clear_leaf, is_repeated);
}
