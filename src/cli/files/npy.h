/* NumPy's .npy format: one array, as a header and its bytes. */
#ifndef CLI_FILES_NPY_H
#define CLI_FILES_NPY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define NPY_DOUBLE "<f8"
#define NPY_INT64 "<i8"
#else
#define NPY_DOUBLE ">f8"
#define NPY_INT64 ">i8"
#endif

#define NPY_MOST_BYTES ((size_t)16 << 30)

enum {
    NPY_MAX_RANK = 8,
    NPY_START = 1 << 17 /* so many bytes hold any header that is read */
};

/* A view of memory that it does not own, and that need not be aligned. */
typedef struct npy_array {
    char type[24]; /* NumPy's name for it, such as "<f8" or "|S12" */
    bool is_fortran_order;
    int rank;
    int64_t shape[NPY_MAX_RANK];
    const void *data;
    size_t size; /* in bytes */
} npy_array;

npy_array npy_doubles(const double *numbers, int rank, const int64_t *shape);
npy_array npy_integer(const int64_t *number);
npy_array npy_text(const char *text);

/* The bytes of a whole file, for free(). */
void *npy_encode(const npy_array *array, size_t *size);

/* The size that a file should have, from its first NPY_START bytes. Fails as npy_decode does. */
const char *npy_measure(const void *start, size_t size, size_t *whole);

/* The same, for a file whose size is known. */
const char *npy_check(const void *start, size_t size, size_t whole);

/* Views the array in a file's bytes. Returns NULL, or a static phrase on what is wrong. */
const char *npy_decode(const void *bytes, size_t size, npy_array *array);

#endif
