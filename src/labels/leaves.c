/* Cuts the points in two, again and again, across lines drawn through them. */
#include "labels/leaves.h"

#include "core/random.h"

#include <stdlib.h>

enum {
    FEWEST_LEAF_POINTS = 128, /* in tables so large that the work would pass LEAF_WORK */
    LEAF_WORK = 1 << 26,      /* pairs of points in a tree */
    MOST_TREES = 8,
    MOST_DEPTH = 256
};

bl_status leaves_create(leaves *self, evidence *from, const point_cloud *points, int32_t *clusters)
{
    const int64_t limit =
        smaller(larger(LEAF_WORK / points->count, FEWEST_LEAF_POINTS), LEAF_POINTS);
    *self = (leaves){
        from,
        points,
        .state = from->seed,
        .arranged = allocate_zeroed(points->count, sizeof(int32_t)),
        .limit = limit,
        .coordinates = allocate_zeroed(limit * points->axes, sizeof(float)),
        .distances = allocate_zeroed(limit * limit, sizeof(double)),
    };
    self->clusters = clusters;
    if (!self->arranged || !self->coordinates || !self->distances)
        return fail_memory(&from->failure);
    for (int32_t i = 0; i < points->count; i++)
        self->arranged[i] = i;
    return BL_OK;
}

static int32_t root_of(int32_t *parents, int32_t point)
{
    while (parents[point] != point)
        point = parents[point] = parents[parents[point]];
    return point;
}

void leaves_release(leaves *self)
{
    for (int32_t i = 0; self->links > 0 && i < self->points->count; i++)
        self->clusters[i] = root_of(self->clusters, i);
    free(self->arranged);
    free(self->coordinates);
    free(self->distances);
}

void leaves_link(leaves *self, int64_t member, int64_t other)
{
    const int32_t a = root_of(self->clusters, self->members[member]);
    const int32_t b = root_of(self->clusters, self->members[other]);
    self->clusters[larger(a, b)] = (int32_t)smaller(a, b);
    self->links += a != b;
}

int leaves_nearest(leaves *self, int64_t member, int most, int *nearest)
{
    double *distances = self->distances + member * self->count;
    float room[LEAF_POINTS];
    points_measure(self->points, self->members[member], self->coordinates, self->count, distances,
                   room);
    int last = 0;
    nearest[0] = (int)member;
    for (int i = 0; i < self->count; i++) {
        if (i == member || (last == most && distances[i] >= distances[nearest[last]]))
            continue;
        last += last < most;
        int at = last;
        for (; at > 1 && distances[nearest[at - 1]] > distances[i]; at--)
            nearest[at] = nearest[at - 1];
        nearest[at] = i;
    }
    return last;
}

static const uint16_t *point_at(const leaves *self, int64_t point)
{
    return self->points->coordinates + point * self->points->axes;
}

static const uint16_t *draw_point(leaves *self, const int32_t *members, int64_t count)
{
    return point_at(self, members[random_bits(&self->state) % (uint64_t)count]);
}

static double along(const leaves *self, const int32_t *direction, const uint16_t *point)
{
    int64_t sum = 0;
    for (int axis = 0; axis < self->points->axes; axis++)
        sum += (int64_t)direction[axis] * point[axis];
    return (double)sum;
}

/* Cuts across the line through two of the points, near the median. Returns the first part's size.
 */
static int64_t split(leaves *self, int32_t *members, int64_t count)
{
    const uint16_t *ends[] = {draw_point(self, members, count), NULL};
    ends[1] = draw_point(self, members, count);
    int32_t direction[MOST_AXES];
    for (int axis = 0; axis < self->points->axes; axis++)
        direction[axis] = ends[0][axis] - ends[1][axis];
    double heights[31];
    for (int i = 0; i < 31; i++)
        heights[i] = along(self, direction, draw_point(self, members, count));
    sort_numbers(heights, 31);
    const double cut = (heights[14] + heights[16]) / 2;
    int64_t low = 0;
    for (int64_t i = 0; i < count; i++)
        if (along(self, direction, point_at(self, members[i])) < cut) {
            const int32_t point = members[i];
            members[i] = members[low];
            members[low++] = point;
        }
    return 4 * smaller(low, count - low) < count ? count / 2 : low;
}

bl_status leaves_walk(leaves *self, leaf_visitor *visit, void *user)
{
    int64_t ends[MOST_DEPTH] = {self->points->count};
    int64_t first = 0;
    for (int depth = 0; depth >= 0;) {
        const int64_t count = ends[depth] - first;
        if (count > self->limit) {
            ends[++depth] = first + split(self, self->arranged + first, count);
            continue;
        }
        self->members = self->arranged + first;
        self->count = count;
        for (int64_t i = 0; i < count; i++)
            for (int axis = 0; axis < self->points->axes; axis++)
                self->coordinates[axis * count + i] = point_at(self, self->members[i])[axis];
        visit(self, user);
        first = ends[depth--];
        TRY(evidence_poll(self->from, BL_OK));
    }
    return BL_OK;
}

bl_status leaves_link_all(leaves *self, leaf_visitor *visit, void *user)
{
    for (int tree = 0; tree < MOST_TREES; tree++) {
        const int64_t earlier = self->links;
        TRY(leaves_walk(self, visit, user));
        if (self->points->count <= self->limit || 100 * (self->links - earlier) <= self->links)
            break;
    }
    return BL_OK;
}
