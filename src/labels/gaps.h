/* Finds near copies as points that lie far closer to each other than to the rest. */
#ifndef BILEVEL_LABELS_GAPS_H
#define BILEVEL_LABELS_GAPS_H

#include "labels/leaves.h"

bl_status gaps_link(leaves *among);

/* Clears the mark of each point that others surround so closely, by rank, that it may have been
 * repeated by chance. */
bl_status gaps_clear_chance_repeats(leaves *among, bool *is_repeated);

#endif
