/* Finds near copies that no gap sets apart, by the odd label that they share. */
#ifndef BILEVEL_LABELS_CLUMPS_H
#define BILEVEL_LABELS_CLUMPS_H

#include "labels/leaves.h"

/* The points are measured by distance. `rows` holds a row of each. */
bl_status clumps_link(leaves *among, const int32_t *rows, const int32_t *class_sizes);

#endif
