/* Dense factorisations through LAPACK, on the calling thread alone. Matrices are by columns. */
#ifndef BILEVEL_KERNELS_DENSE_H
#define BILEVEL_KERNELS_DENSE_H

#include <stdint.h>

/* Cholesky's factor of a symmetric matrix, in place. It takes the largest pivot next, stops at one
 * below `least_pivot`, and returns how many it took. `order` gets the rows as taken, from 1. `work`
 * holds twice the size. */
int dense_cholesky(int size, double *matrix, int *order, double least_pivot, double *work);

/* Solves with the first `rank` rows and columns of such a factor, in place. */
void dense_solve(int size, int rank, const double *factor, double *vector);

enum {
    MOST_FITTED_COLUMNS = 128
};

/* Overwrites the head of `right`, which has room for the longer side, with the least-squares
 * solution. The matrix is lost. */
void dense_fit(int rows, int columns, double *matrix, double *right);

#endif
