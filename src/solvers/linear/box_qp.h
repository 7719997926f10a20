/* Small dense convex quadratics: their factors, and their minima in a box. */
#ifndef BILEVEL_SOLVERS_LINEAR_BOX_QP_H
#define BILEVEL_SOLVERS_LINEAR_BOX_QP_H

#include <stdbool.h>
#include <stdint.h>

/* A pivoted Cholesky factor of a matrix that is scaled to a diagonal of ones. */
typedef struct scaled_factor {
    int size, rank;
    double *numbers; /* room for factor_room(size) */
    int *order;      /* and for `size` */
} scaled_factor;

static inline int64_t factor_room(int64_t size)
{
    return size * (size + 3);
}

/* The matrix is in `numbers`, by columns. A pivot below `least_pivot` counts as 0. */
void factorise_scaled(scaled_factor *made, double least_pivot);

/* In place. Elements beyond the rank get 0. */
void solve_scaled(const scaled_factor *by, double *vector);

/* The root of vector . matrix vector, for a matrix of full rank. */
double scaled_length(const scaled_factor *by, const double *vector);

/* min slope . move + move . matrix move / 2, for low <= move <= high, which holds 0. */
typedef struct box_qp {
    int size;
    const double *matrix, *low, *high;
    double *slope; /* afterwards, that at the move */
    double *move, *work;
    scaled_factor factor; /* room for one of this size */
    double least_pivot;
} box_qp;

/* Tells whether it reached the minimum. The move lowers the quadratic even if not. */
bool solve_box_qp(const box_qp *of);

#endif
