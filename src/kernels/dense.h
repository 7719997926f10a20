/* Dense factorisations through LAPACK, on the calling thread alone. Matrices are by columns. */
#ifndef BILEVEL_KERNELS_DENSE_H
#define BILEVEL_KERNELS_DENSE_H

#include <stdbool.h>
#include <stdint.h>

/* Cholesky's factor of a symmetric matrix, in place. It takes the largest pivot next, stops at one
 * below `least_pivot`, and returns how many it took. `order` gets the rows as taken, from 1. `work`
 * holds twice the size. */
int dense_cholesky(int size, double *matrix, int *order, double least_pivot, double *work);

/* Solves with the first `rank` rows and columns of such a factor, in place. */
void dense_solve(int size, int rank, const double *factor, double *vector);

/* Scales the rows and then the columns of a square matrix by powers of two, so that the largest
 * element of each is near 1, and gives those factors. They are all 1 if a row or column is zero. */
void dense_equilibrate(int size, double *matrix, double *row_scales, double *column_scales);

/* The LU factors of a matrix, in place; and with them, solves with it or its transpose. */
void dense_lu(int size, double *matrix, int *pivots);
void dense_lu_solve(int size, const double *factors, const int *pivots, bool transposed, int count,
                    double *right);

/* Overwrites the upper triangle with U, where the matrix is U'U. Returns 0, or the size of the
 * first leading block that is not positive definite. */
int dense_upper_cholesky(int size, double *matrix);

enum {
    MOST_FITTED_COLUMNS = 128
};

/* Overwrites the head of `right`, which has room for the longer side, with the least-squares
 * solution. The matrix is lost. */
void dense_fit(int rows, int columns, double *matrix, double *right);

#endif
