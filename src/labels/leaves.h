/* Visits groups of nearby points: the leaves of a random projection tree (Dasgupta and Freund,
 * 2008). Each walk grows another tree. */
#ifndef BILEVEL_LABELS_LEAVES_H
#define BILEVEL_LABELS_LEAVES_H

#include "labels/evidence.h"
#include "labels/points.h"

enum {
    LEAF_POINTS = 512,
    PROBED_POINTS = 4096 /* the first ones, on which a table is tested for copies */
};

typedef struct leaves {
    evidence *from;
    const point_cloud *points;
    int32_t *clusters; /* a forest of parents (union-find) */
    int64_t links;     /* that joined two clusters */
    uint64_t state;
    int32_t *arranged; /* the points, leaf by leaf */
    int64_t limit;

    /* The leaf being visited. */
    const int32_t *members;
    int64_t count;
    float *coordinates; /* by axis */
    double *distances;  /* by pair of members, in the rows that were asked for */
} leaves;

typedef void leaf_visitor(leaves *at, void *user);

/* Release them also after a failure. That leaves each point's root in `clusters`. */
bl_status leaves_create(leaves *self, evidence *from, const point_cloud *points, int32_t *clusters);
void leaves_release(leaves *self);

bl_status leaves_walk(leaves *self, leaf_visitor *visit, void *user);

/* Walks until a tree adds few links. */
bl_status leaves_link_all(leaves *self, leaf_visitor *visit, void *user);

/* Fills in a member's distances, and lists the members nearest to it, from itself on. Returns the
 * index of the last, which is at most `most`. */
int leaves_nearest(leaves *self, int64_t member, int most, int *nearest);

void leaves_link(leaves *self, int64_t member, int64_t other);

#endif
