/* A linear programme that is solved again and again, each time from its last basis. */
#ifndef BILEVEL_SOLVERS_LINEAR_SIMPLEX_H
#define BILEVEL_SOLVERS_LINEAR_SIMPLEX_H

#include "core/fault.h"
#include "solvers/linear/entries.h"

typedef enum lp_ending {
    LP_SOLVED,
    LP_INFEASIBLE,
    LP_UNBOUNDED, /* if it is feasible */
    LP_FAILED
} lp_ending;

/* min cost . w, for low <= w <= high and row_low <= A w <= row_high. It should be well scaled. */
typedef struct linear_program {
    int rows, columns;
    double *low, *high, *row_low, *row_high, *cost; /* for the caller to change at any time */
    const double *point, *reduced_costs, *duals;    /* of the last solve, until the next call */
    double value, bound; /* the second allows for what the tolerance has let pass */
    double work;         /* of all solves */

    void *clp;
    double tolerance;
    int entry_count;
    bool is_primal_feasible; /* the basis is, for the bounds that Clp holds */
    bool is_new;             /* the matrix is, so the basis is not dual feasible either */
    unsigned char *basis;
    fault *failure;
} linear_program;

/* Free it even when this fails. */
bl_status lp_init(linear_program *made, int rows, int columns, double tolerance, fault *failure);
void lp_free(linear_program *made);

/* Makes A the sum of two lists, which have no place in common or twice. The basis stays. */
bl_status lp_load(linear_program *of, const entries *first, const entries *second);

lp_ending lp_solve(linear_program *of);

/* Of one solve in so many steps. */
double lp_work(int rows, int columns, int entry_count, int steps);

#endif
