/* A user's training, validation and test files as examples for a classifier. */
#ifndef CLI_DATA_DATASET_H
#define CLI_DATA_DATASET_H

#include "data/examples.h"
#include "data/source.h"

enum {
    TRAIN_SET,
    VALID_SET,
    TEST_SET,
    SET_COUNT
};

typedef struct dataset_request {
    source_request sets[SET_COUNT]; /* only the training set must have a path */
    const char *ignore;             /* columns with commas between them, or NULL */
} dataset_request;

/* How a row of features shows as a picture. The height is 0 when it does not. */
typedef struct image_shape {
    int height, width, channels;
    bool is_planar; /* the channel is the first axis, and not the last */
} image_shape;

typedef struct dataset {
    examples all; /* one set after another; NaN is a missing number */
    examples sets[SET_COUNT];
    feature_scale *scales; /* of each feature, in the units of the files */
    bl_table *encoder;     /* which has no columns for sparse files */
    text_list classes;
    text_list notes; /* what was done to which column */
    image_shape image;
    sheet *table; /* the training file, if it is a text table */
} dataset;

/* Each complains and returns false at the first fault. Release the data set either way. */
bool dataset_read(dataset *self, const dataset_request *request);
bool sparse_dataset_read(dataset *self, const dataset_request *request);

/* Centres and scales the features, and puts the mean in place of missing ones. */
void dataset_standardise(dataset *self);

void dataset_release(dataset *self);

#endif
