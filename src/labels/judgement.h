/* One whole judgement of the labels: finding copies and leaks, fitting the models, the verdicts. */
#ifndef BILEVEL_LABELS_JUDGEMENT_H
#define BILEVEL_LABELS_JUDGEMENT_H

#include "labels/noise.h"

/* A zeroed one is empty. */
typedef struct judgement {
    verdicts found;
    const char *models[MOST_MODELS]; /* their names, and NULL after the last */
    column_scale *scales;            /* of each column, or NULL if no model took any */
    int32_t *originals;              /* for each row the first of its family */
} judgement;

/* Sets the rows' `is_left_out`, and judges without those columns. With `wants_verdicts` false it
 * may leave the judgement empty. Release that also after a failure. */
bl_status judgement_reach(judgement *self, evidence *from, bool wants_verdicts);
void judgement_release(judgement *self);

#endif
