/* The elements of a NumPy array, in any common type and either byte order. */
#ifndef CLI_FILES_NPY_ELEMENT_H
#define CLI_FILES_NPY_ELEMENT_H

#include "files/npy.h"

typedef struct npy_element {
    char kind;   /* NumPy's letter */
    size_t size; /* in bytes */
    bool is_big_endian;
    bool is_text;
    bool is_readable;
} npy_element;

npy_element npy_element_of(const npy_array *array);

/* `index` counts elements as they lie in memory. */
double npy_number_at(const npy_array *array, const npy_element *element, int64_t index);

/* An integer that a double may round, for free(); or NULL for any other number. */
char *npy_digits_at(const npy_array *array, const npy_element *element, int64_t index);

/* UTF-8 for free(), or NULL if it is not text. Byte strings are in `encoding`. */
char *npy_text_at(const npy_array *array, const npy_element *element, int64_t index,
                  const char *encoding);

#endif
