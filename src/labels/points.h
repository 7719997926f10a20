/* Rows as points with whole coordinates, in which no column's units count. */
#ifndef BILEVEL_LABELS_POINTS_H
#define BILEVEL_LABELS_POINTS_H

#include "labels/rows.h"

enum {
    MOST_AXES = 64,
    POINT_SAMPLE = 4096
};

typedef enum point_metric {
    /* Squared Euclidean, in deviations, of which no axis gives more than two. */
    BY_DISTANCE,
    /* The share of the rows that would lie nearer on every axis, if the axes were independent. One
     * axis that differs, such as a time stamp, then hides no copy. */
    BY_RANK
} point_metric;

typedef struct point_cloud {
    point_metric metric;
    int64_t count, sample;
    int axes;
    int dense_axes;        /* those with many values */
    uint16_t *coordinates; /* by point. A rank is the sample's values below, plus those not above */
    uint16_t *ties;        /* by axis and rank: the sample's values equal to it, and at least 1 */
} point_cloud;

/* The first rows of the list are the sample. Release the points also after a failure. */
bool points_create(point_cloud *self, point_metric metric, const lent_rows *rows,
                   const int32_t *list, int64_t count);
void points_release(point_cloud *self);

/* From a point to some others, whose coordinates are given by axis. `room` is for as many. */
void points_measure(const point_cloud *self, int32_t point, const float *others, int64_t count,
                    double *distances, float *room);

#endif
