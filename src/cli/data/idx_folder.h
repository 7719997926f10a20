/* A folder of images and labels in IDX files, named as MNIST's are. */
#ifndef CLI_DATA_IDX_FOLDER_H
#define CLI_DATA_IDX_FOLDER_H

#include "data/examples.h"
#include "data/idx.h"

/* A pair of files, with one label for each image. */
typedef struct idx_pair {
    idx_array images;
    idx_array labels;
} idx_pair;

/* Reads the pair whose names begin with `part`, such as "train", or complains and returns false.
 * Release the pair either way. */
bool idx_pair_read(const char *folder, const char *part, idx_pair *pair);
void idx_pair_release(idx_pair *pair);

/* Reads the "train" pair and then, if it is there, the "t10k" pair, with pixels scaled to [0, 1].
 * On a fault it complains and returns false, and leaves `all` as it is. */
bool idx_folder_read(const char *folder, examples *all);

#endif
