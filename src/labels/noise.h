/* How labels go wrong, as the models' scores show. */
#ifndef BILEVEL_LABELS_NOISE_H
#define BILEVEL_LABELS_NOISE_H

#include "labels/predictor.h"
#include "labels/verdicts.h"

bl_status noise_judge(evidence *from, predictor *const *models, int count, verdicts *found);

#endif
