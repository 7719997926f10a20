/* Labelled examples in memory, whatever files they came from. */
#ifndef CLI_DATA_EXAMPLES_H
#define CLI_DATA_EXAMPLES_H

#include <stdint.h>

typedef struct examples {
    int64_t count;
    int64_t width;   /* features in each row */
    int32_t classes; /* labels lie in [0, classes) */
    float *features;
    int32_t *labels;

    /* Sparse examples hold their nonzeros in `features`, as compressed rows, and are still to have
     * `centre` taken from each row. */
    int64_t *starts;
    int32_t *columns;
    float *centre;
} examples;

/* A feature's value in the file is `centre` plus `scale` times the one in memory. */
typedef struct feature_scale {
    double centre, scale;
} feature_scale;

/* Zeroed rows, with no classes yet. */
examples examples_create(int64_t count, int64_t width);
void examples_destroy(examples *self);

/* Some consecutive rows, which share the memory of the whole and are not destroyed. */
examples examples_view(const examples *self, int64_t first, int64_t count);

void examples_swap(examples *self, int64_t a, int64_t b);

/* Subtracts from every row the mean of the first `count` rows. Examples that are mostly zeros
 * become sparse, which outdates any view. */
void examples_centre(examples *self, int64_t count);

/* Centres and scales every row by the first `count`, and puts the mean in place of NaN. Returns
 * what it did to each feature, for free(). */
feature_scale *examples_standardise(examples *self, int64_t count);

/* The same for sparse examples. */
void examples_standardise_sparse(examples *self, int64_t count);

#endif
