/* A preconditioner made of the products of earlier solves, by L-BFGS updates. The first products of
 * a solve hold its steepest directions, which the next would otherwise find again. */
#ifndef BILEVEL_SOLVERS_LINEAR_LBFGS_PRECONDITIONER_H
#define BILEVEL_SOLVERS_LINEAR_LBFGS_PRECONDITIONER_H

#include <stdint.h>

typedef struct lbfgs_preconditioner {
    int64_t size, room; /* of a vector, and for pairs */
    double *count;      /* of the pairs ever taken in. The ring of pairs follows it */
    int64_t pending;
} lbfgs_preconditioner;

/* How many numbers it needs. They start as zeros, and are all that it remembers. It keeps no more
 * pairs than it can apply at about `cost`, the elements that a product works through. */
int64_t preconditioner_size(int64_t size, int64_t cost);
lbfgs_preconditioner preconditioner_on(int64_t size, int64_t cost, double *numbers);

/* Offered products take effect only when they are taken in, after their solve. */
void preconditioner_offer(lbfgs_preconditioner *past, const double *v, const double *product);
void preconditioner_update(lbfgs_preconditioner *past);

/* Applies the estimate of the inverse, which is positive definite. It needs a pair. */
void preconditioner_apply(const lbfgs_preconditioner *past, const double *v, double *result);

#endif
