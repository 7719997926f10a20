/* The entries of a sparse matrix that is known only by its products. */
#ifndef BILEVEL_SOLVERS_LINEAR_SPARSE_MATRIX_H
#define BILEVEL_SOLVERS_LINEAR_SPARSE_MATRIX_H

#include "core/fault.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    MOST_MATRIX_ENTRIES = 20000000
};

typedef struct linear_map {
    int rows, columns;
    bl_status (*apply)(void *context, const double *v, double *product);
    void *context;
    fault *failure;
} linear_map;

/* By columns. No row has two of one colour, so one product gives all those. It starts as zeros. */
typedef struct sparse_matrix {
    int columns, colour_count;
    int *first, *rows, *colours;
    double *values;
} sparse_matrix;

static inline int entry_count(const sparse_matrix *of)
{
    return of->first ? of->first[of->columns] : 0;
}

void matrix_free(sparse_matrix *made);

/* Finds where the entries are. With `is_dense`, a flag for each row, it sets aside the few rows
 * that would take many colours. Free it even when this fails. */
bl_status matrix_find_pattern(sparse_matrix *made, const linear_map *map, bool *is_dense);

bl_status matrix_fill(sparse_matrix *of, const linear_map *map);

/* Adds the matrix times v to `product`. */
void matrix_add_product(const sparse_matrix *of, const double *v, double *product);

#endif
