/* The families of rows that are copies or near copies of one another. */
#ifndef BILEVEL_LABELS_COPIES_H
#define BILEVEL_LABELS_COPIES_H

#include "labels/evidence.h"

/* Fills in the evidence's `sorted`, `is_twin` and `next_copy`, and lists one row of each family at
 * the start of its `order`. */
bl_status copies_find(evidence *from);

#endif
