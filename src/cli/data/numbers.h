/* A file of numbers as one array, for a problem file's `data` line. */
#ifndef CLI_DATA_NUMBERS_H
#define CLI_DATA_NUMBERS_H

#include "files/npy.h"

typedef struct number_file {
    int rank;
    int64_t shape[NPY_MAX_RANK];
    int64_t count;
    double *elements; /* row-major, for free() */
} number_file;

/* A table of one row or one column is a vector. Of an archive, the array called `name` is read if
 * there is one. Complains and returns false at a fault. Free the elements either way. */
bool numbers_read(number_file *self, const char *path, const char *name, const char *encoding,
                  const char *header);

#endif
