/* The models of an audit. Each scores a row as if it had been fitted without that row's label. */
#ifndef BILEVEL_LABELS_PREDICTOR_H
#define BILEVEL_LABELS_PREDICTOR_H

#include "labels/features.h"

typedef struct predictor {
    const char *name;

    /* Writes logits for the rows at some positions. Their scale is for the noise model to find. */
    bl_status (*score)(struct predictor *self, int64_t first, int64_t count, double *logits);
    void (*destroy)(struct predictor *self);
} predictor;

/* Each fits a model. Destroy whatever it puts in `made`, also after a failure. */

/* Ridge regression on the features themselves, or with `scales`, one for each, on a kernel. */
bl_status ridge_predictor(const features *table, const double *scales, predictor **made);

/* The nearest row of each class. It writes the scales that it gives the columns. */
bl_status nearest_predictor(const features *table, double *scales, predictor **made);

/* A random forest, whose trees try each column as often as its scale is large. */
bl_status forest_predictor(const features *table, const double *scales, predictor **made);

/* For sparse rows that are too wide for that: logistic regression, in folds. */
bl_status folds_predictor(evidence *from, predictor **made);

/* The user's own logits. */
bl_status given_predictor(evidence *from, predictor **made);

#endif
