/* Which points lie nearer to each other than chance would put them. */
#ifndef BILEVEL_LABELS_NEIGHBOURS_H
#define BILEVEL_LABELS_NEIGHBOURS_H

#include "labels/evidence.h"
#include "labels/ranks.h"

/* Writes for each point the least point of its cluster. Clears `is_repeated` of a point whose
 * neighbours are so near that a second row would fall on it by chance. */
bl_status neighbours_cluster(evidence *from, const ranked_points *points, bool *is_repeated,
                             int32_t *clusters);

#endif
