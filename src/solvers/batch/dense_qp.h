/* A small lower level that is a strictly convex quadratic programme, in microseconds. */
#ifndef BILEVEL_SOLVERS_BATCH_DENSE_QP_H
#define BILEVEL_SOLVERS_BATCH_DENSE_QP_H

#include "solvers/hypergradient/hypergradient.h"
#include "solvers/linear/box_qp.h"

/* Its rows c are the lower constraints, and then the bounds of y. It starts as zeros. */
typedef struct dense_qp {
    model *model;
    double epsilon;
    value_array rows;
    variables u, w; /* the rows' multipliers, and their adjoints */
    int size, row_count;

    bool is_quadratic;
    bool is_factorised;     /* clear it when data changes in place */
    uint64_t data_revision; /* plus one, when the degrees were read */
    int32_t input_count;
    struct qp_input {
        bool shapes_it;       /* H or J depends on it */
        const void *elements; /* of data, when they were found */
    } * inputs;
    double *factorised_at; /* the x */

    /* With H the Hessian and J the Jacobian of c: J by rows, H^-1 J' by columns, and J H^-1 J'. */
    double *jacobian, *moves, *dual_hessian;
    scaled_factor hessian, face;
    int *active;
    struct {
        double *y, *slope, *step;
    } primal;
    struct {
        double *u, *slack, *step, *low, *high, *work;
    } dual;
} dense_qp;

/* Fills in the results at the model's x. Without `is_done`, the lower level is of another kind or
 * degenerate there, or its answer failed the KKT conditions, and the general solvers must take it.
 */
bl_status dense_qp_solve(dense_qp *self, lower_level *lower, knowledge wanted, outcome *results,
                         bool *is_done);
void dense_qp_free(dense_qp *self);

/* dense_qp_matrices.c: tells whether it suits at the model's x, and then has the matrices there. */
bl_status dense_qp_prepare(dense_qp *self, lower_level *lower, bool *suits);

/* For builders: the gradient in y of the Lagrangian, f - u . c. */
void lagrangian_slope(const dense_qp *self, value_array *slope);

/* A relative pivot or error that counts as 0. */
static inline double negligible(const dense_qp *self)
{
    return pow(self->epsilon, 0.6);
}

/* Relative, on the dual's diagonal. It lets Newton's step leave a face of dependent rows. */
static inline double dual_shift(const dense_qp *self)
{
    return negligible(self) / 10;
}

#endif
