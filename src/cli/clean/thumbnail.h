/* A row of features as a picture inside a page. */
#ifndef CLI_CLEAN_THUMBNAIL_H
#define CLI_CLEAN_THUMBNAIL_H

#include "data/dataset.h"

#include <stdio.h>

/* Writes an <img> element for a training row of a data set of images. */
void thumbnail_write(const dataset *data, int64_t row, FILE *page);

#endif
