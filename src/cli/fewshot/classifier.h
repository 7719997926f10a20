/* A model from a checkpoint, with a user's examples as its support set. */
#ifndef CLI_FEWSHOT_CLASSIFIER_H
#define CLI_FEWSHOT_CLASSIFIER_H

#include "fewshot/learner.h"
#include "images/images.h"

/* Each function complains and returns false on failure. A zeroed classifier can be destroyed. */
typedef struct classifier {
    learner learner;
    int classes;
    float *support;
    int32_t *labels;
} classifier;

bool classifier_create(classifier *self, const char *model_path, const image_set *examples);
void classifier_destroy(classifier *self);

/* Fills `probabilities`, [count, classes]. No image's row depends on the other images. */
bool classifier_predict(classifier *self, const float *images, int count, double *probabilities);

#endif
