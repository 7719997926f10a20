/* A table's columns on one scale, which outliers, heavy tails and placeholders do not upset. */
#ifndef BILEVEL_LABELS_FEATURES_H
#define BILEVEL_LABELS_FEATURES_H

#include "labels/evidence.h"

typedef struct column_scale {
    double placeholders[2]; /* below and above the other values, or NaN */
    double median, spread;
    bool has_long_tail;
    double reach; /* values are clipped to it */
    double mean, factor;
    int64_t gap_feature; /* the one that says where it is missing, or 0 if it seldom is */
} column_scale;

typedef struct features {
    evidence *from;
    column_scale *scales; /* for free() */
    int64_t width;
} features;

bl_status features_create(features *self, evidence *from);

/* The rows at some positions, with zeros past the end. */
void features_read(const features *self, int64_t first, int64_t count, double *rows);

#endif
