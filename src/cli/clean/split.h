/* The data of the hyper-cleaning experiment: three sets, with some training labels made wrong. */
#ifndef CLI_CLEAN_SPLIT_H
#define CLI_CLEAN_SPLIT_H

#include "data/examples.h"

#include <stdbool.h>

typedef struct split_request {
    int64_t train_rows; /* 0 for a tenth of all rows */
    int64_t valid_rows; /* likewise */
    double noise;       /* the share of training labels to change */
    uint64_t seed;
    int64_t held_out; /* so many of the validation rows take the test rows' place; or 0 */
} split_request;

enum {
    UNKNOWN_COUNT = -1
};

/* Views of the examples that were split. */
typedef struct split {
    examples train;
    examples valid;
    examples test;
    int64_t changed; /* the first so many training rows have a wrong label; or UNKNOWN_COUNT */
} split;

/* Shuffles, centres and mislabels `all` in place, the same way for the same seed on any machine.
 * Complains and returns false when the examples cannot meet the request. */
bool split_examples(examples *all, split_request request, split *sets);

#endif
