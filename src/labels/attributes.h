/* A table's attributes: each is one column, or a run of indicator columns for one's categories. */
#ifndef BILEVEL_LABELS_ATTRIBUTES_H
#define BILEVEL_LABELS_ATTRIBUTES_H

#include "labels/rows.h"

typedef struct attribute {
    int32_t first, count; /* its columns */
} attribute;

typedef struct attributes {
    const lent_rows *rows;
    int32_t count;
    attribute *list;
    int32_t *owners; /* for each column its attribute, or -1 */
    float *zeros;    /* for each indicator the value that says no */
} attributes;

/* As a sample of the rows shows them. Constant columns give none. Of compressed rows at most
 * `most` columns give one, the commonest. Release them also after a failure. */
bool attributes_find(attributes *self, const lent_rows *rows, const int32_t *sample, int64_t count,
                     int64_t most);
void attributes_release(attributes *self);

/* Each attribute's value, or the number of its category. A missing one is infinite. */
void attributes_read(const attributes *self, int64_t row, float *values);

#endif
