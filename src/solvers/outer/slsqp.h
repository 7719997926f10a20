/* Small, dense nonlinear programs, through NLopt's SLSQP. */
#ifndef BILEVEL_SOLVERS_OUTER_SLSQP_H
#define BILEVEL_SOLVERS_OUTER_SLSQP_H

#include "core/fault.h"

#include <stdbool.h>

/* Row 0 is to be minimised. The others are to be at least 0, or 0. */
typedef struct nlp {
    int size, rows;
    const double *low, *high;
    const bool *is_equality; /* by row */
    /* `jacobian` has a line of `size` for each row. */
    bl_status (*evaluate)(void *context, const double *point, double *values, double *jacobian);
    void *context;
    double unit;      /* a usual curvature of row 0 */
    double tolerance; /* on the rows */
    fault *failure;
} nlp;

typedef struct nlp_result {
    double value, violation;
} nlp_result;

/* Moves the point to the best feasible one that it meets, or else to one that is nearer to that. */
bl_status slsqp_solve(const nlp *program, double *point, int evaluations, nlp_result *reached);

/* The multipliers, by row, that best balance the objective's slope at a solution. */
bl_status estimate_multipliers(const nlp *program, const double *point, double *multipliers);

#endif
