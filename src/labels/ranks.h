/* Rows as points whose coordinates are ranks, so that no column's units or tails count. */
#ifndef BILEVEL_LABELS_RANKS_H
#define BILEVEL_LABELS_RANKS_H

#include "labels/rows.h"

enum {
    MOST_RANKED_AXES = 64,
    RANKED_SAMPLE = 4096
};

typedef struct ranked_points {
    int64_t count;
    int axes;
    uint16_t *ranks; /* by point: the sample's values below its own, plus those not above */
    uint16_t *ties;  /* by axis and rank: the sample's values equal to it, and at least 1 */
    int64_t sample;
} ranked_points;

/* The first rows of the list are the sample. Release the points also after a failure. */
bool ranks_create(ranked_points *self, const lent_rows *rows, const int32_t *list, int64_t count);
void ranks_release(ranked_points *self);

static inline uint16_t ties_at(const ranked_points *self, int axis, uint16_t rank)
{
    return self->ties[axis * (2 * self->sample + 1) + rank];
}

#endif
