/* Whether classes have a gap between them or overlap, by the margins of held-out scores. */
#ifndef BILEVEL_LABELS_PLATEAU_H
#define BILEVEL_LABELS_PLATEAU_H

#include <stdbool.h>
#include <stdint.h>

/* Each row's chances, were the classes of one size: a class's size alone gives no margin. */
typedef struct even_chances {
    int64_t rows;
    int32_t classes;
    double *chances;
} even_chances;

/* From the mean of some models' logits. `room` is for one number for each class. */
void chances_even_out(const even_chances *self, const double *logits, int models, double *room);

/* From 0 to 1: how far the models are equally sure of most rows. `room` is for one number for each
 * row, and may be the chances themselves. */
double plateau_of(const even_chances *self, double *room);

/* For each two classes, from 0 to 1: how far each is taken for the other with no plateau between
 * them. Wrong labels mostly go one way, or leave a plateau. Returns false without memory. */
bool overlaps_of(const even_chances *self, const int32_t *labels, double *overlaps);

#endif
