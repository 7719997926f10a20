/* What binding and solvers know of sparse matrices. */
#ifndef BILEVEL_OPS_SPARSE_H
#define BILEVEL_OPS_SPARSE_H

#include "graph/graph.h"

/* Its operand holds a sparse_row for each of its rows, or a pointer to its strip. */
extern const op_def op_sparse;

/* One in strips may only be multiplied, whole, by what padded_columns makes cache lines. */
bl_value sparse_data(bl_graph *graph, const char *name, int64_t rows, int64_t columns,
                     int64_t nonzeros, bool in_strips);
bool is_in_strips(const node *matrix);

/* What a product with n columns is padded to. */
int64_t padded_columns(bl_dtype real, int64_t n);

/* A sparse matrix with at least so many columns. Any other value stays as it is. */
bl_value widen_sparse(bl_graph *graph, bl_value matrix, int64_t columns);

int64_t count_nonzeros(bl_dtype real, const void *elements, int64_t count);

/* Binds a sparse matrix to the nonzeros of dense elements. False when memory runs out. */
bool bind_nonzeros(bl_graph *graph, bl_value matrix, const void *elements);

/* About how many numbers a node takes. */
int64_t stored_size(const node *of);

#endif
