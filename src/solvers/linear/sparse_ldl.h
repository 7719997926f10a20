/* Sparse symmetric systems that need no pivoting, as quasi-definite ones do not. */
#ifndef BILEVEL_SOLVERS_LINEAR_SPARSE_LDL_H
#define BILEVEL_SOLVERS_LINEAR_SPARSE_LDL_H

#include "core/fault.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    MOST_FACTOR_ENTRIES = 50000000 /* 600 MB */
};

/* It starts as zeros. All but `slots` is in the order of elimination. */
typedef struct sparse_ldl {
    int size;
    double entries, flops; /* of the factor */
    int *slots;            /* for each entry that was listed, its place in `values` */
    int *first, *rows;     /* the upper triangle, by columns */
    double *values;
    int *order, *parent, *factor_first, *factor_counts, *factor_rows, *pattern, *flags;
    double *factor, *pivots, *work;
} sparse_ldl;

/* Lists each pair off the diagonal once, or several times to add up. The first `size` entries are
 * the diagonal. Fails with BL_TOO_LARGE if the factor would be. Free it even when this fails. */
bl_status ldl_analyse(sparse_ldl *made, int size, int count, const int *rows, const int *columns,
                      fault *failure);
void ldl_free(sparse_ldl *made);

static inline double *ldl_entry(const sparse_ldl *of, int64_t listed)
{
    return of->values + of->slots[listed];
}

/* Factorises the matrix plus a diagonal, and tells whether each pivot has that diagonal's sign. */
bool ldl_factorise(sparse_ldl *of, const double *shift);

/* Solves with the matrix itself, by iterative refinement, and returns the residual that is left,
 * relative to the right side. `weights` put the rows into one unit. */
double ldl_solve(const sparse_ldl *of, const double *right, const double *weights, double goal,
                 double *solution);

#endif
