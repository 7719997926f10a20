/* Which training labels a solution of the cleaning problem shows to be wrong. */
#ifndef CLI_CLEAN_SUSPECTS_H
#define CLI_CLEAN_SUSPECTS_H

#include "clean/split.h"

typedef struct suspect {
    int32_t row;
    int32_t suggested; /* the likeliest other class if the row is flagged, else its label */
    double weight;     /* the chance that its label is right */
} suspect;

typedef struct suspect_list {
    suspect *rows;   /* every training row, the lowest weight first; for free() */
    int64_t flagged; /* the first so many, whose weights are under a half */
} suspect_list;

/* The logits are y_K's; those of the training rows are held out. */
suspect_list suspects_rank(const split *sets, const double *train_logits,
                           const double *valid_logits);

#endif
