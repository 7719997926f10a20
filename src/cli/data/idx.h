/* IDX files, the format of MNIST: a shape, and then unsigned bytes in row-major order. */
#ifndef CLI_DATA_IDX_H
#define CLI_DATA_IDX_H

#include <stdbool.h>
#include <stdint.h>

typedef struct idx_array {
    int64_t rows;   /* the length of the first axis */
    int64_t width;  /* the product of the other lengths */
    uint8_t *bytes; /* for free() */
} idx_array;

/* Reads a file, gzipped or not. On a fault it complains, empties the array and returns false. */
bool idx_read(const char *path, idx_array *array);

#endif
