/* NumPy's .npz format: named arrays in a zip archive. */
#ifndef CLI_FILES_NPZ_H
#define CLI_FILES_NPZ_H

#include "files/npy.h"
#include "text_list.h"

typedef struct npz_member {
    const char *name;
    npy_array array;
} npz_member;

/* The bytes of a whole, uncompressed archive, for free(). */
void *npz_encode(const npz_member *members, size_t count, size_t *size);

typedef struct npz_reader npz_reader;

/* A fault sticks: every later read fails, so one look at npz_fault after them is enough. An array
 * that would unpack to more than `most_bytes`, and to more than the file's size, is a fault. */
npz_reader *npz_open(const char *path, size_t most_bytes);
void npz_close(npz_reader *self);

/* The most that an array of data in this file can honestly unpack to. */
size_t npz_most_unpacked(const char *path);

/* The names of the arrays, the largest first. */
text_list npz_names(const npz_reader *self);

/* Checks the array's CRC. Its data lasts until the next read. */
bool npz_read(npz_reader *self, const char *name, npy_array *array);

/* Records a fault of the caller's finding, unless there is one already. Takes over the phrase. */
void npz_fail(npz_reader *self, char *phrase);

/* A phrase on the first fault, or NULL. */
const char *npz_fault(const npz_reader *self);

#endif
