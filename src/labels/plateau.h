/* Whether models are about equally sure of most rows, as they are between classes with a gap. */
#ifndef BILEVEL_LABELS_PLATEAU_H
#define BILEVEL_LABELS_PLATEAU_H

#include <stdint.h>

/* From 0 to 1. The logits are by model, row and class. `room` is for one model's, and `usual` for
 * one row's. */
double plateau_of(const double *logits, int models, int64_t rows, int32_t classes, double *room,
                  double *usual);

#endif
