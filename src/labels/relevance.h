/* Which columns bear on the labels, alone or in pairs. */
#ifndef BILEVEL_LABELS_RELEVANCE_H
#define BILEVEL_LABELS_RELEVANCE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct labelled_sample {
    const double *rows;
    const int32_t *labels;
    int64_t count, width;
    int32_t classes;
} labelled_sample;

/* Writes the logarithm of a kernel scale for each column: 0 for the one that bears most, and about
 * -3 for one that shows nothing. Returns false without memory. */
bool relevance_scales(const labelled_sample *sample, double *logarithms);

#endif
