/* Kernel features: how near a row is to each of some centres, with a scale for each column. */
#ifndef BILEVEL_LABELS_KERNEL_H
#define BILEVEL_LABELS_KERNEL_H

#include "labels/features.h"

/* From each row to each centre, and never quite 0. */
bl_value squared_distances(bl_graph *g, bl_value rows, bl_value centres, bl_value scales);

/* Matern's kernel of order 3/2. */
bl_value kernel_features(bl_graph *g, bl_value rows, bl_value centres, bl_value scales);

/* Learns the scales under which ridge regression on those features predicts held-out rows best. */
bl_status kernel_tune(const features *table, double *scales);

#endif
