/* Sparse matrices from files: LIBSVM text, and SciPy's .npz. */
#ifndef CLI_DATA_SPARSE_H
#define CLI_DATA_SPARSE_H

#include "text_list.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    MOST_SPARSE_LENGTH = 100000000 /* of either axis */
};

/* In compressed rows. A zeroed one is empty. */
typedef struct sparse_file {
    int64_t rows, width;
    int64_t *starts; /* one more than the rows */
    int32_t *columns;
    double *values;

    /* Of LIBSVM, whose columns stay as they are written until sparse_align. */
    text_list labels; /* as written */
    int64_t *lines;
    bool names_column_0;
} sparse_file;

/* LIBSVM files do not say how wide they are, nor whether they count from 0 or 1. Those that belong
 * together settle it between them. */
typedef struct sparse_layout {
    int64_t width; /* as written */
    bool names_column_0;
} sparse_layout;

bool is_libsvm(const char *path, const char *encoding);
bool is_scipy_matrix(const char *path);

/* Each complains and returns false at a fault. Release the file either way. */
bool libsvm_read(sparse_file *self, const char *path, const char *encoding);
bool scipy_matrix_read(sparse_file *self, const char *path);

static inline bool is_sparse_file(const char *path, const char *encoding)
{
    return is_scipy_matrix(path) || is_libsvm(path, encoding);
}

static inline bool sparse_read(sparse_file *self, const char *path, const char *encoding)
{
    return is_scipy_matrix(path) ? scipy_matrix_read(self, path)
                                 : libsvm_read(self, path, encoding);
}

/* These leave SciPy's matrices alone. */
void sparse_survey(const sparse_file *self, sparse_layout *common);
void sparse_align(sparse_file *self, sparse_layout common);

void sparse_release(sparse_file *self);

#endif
