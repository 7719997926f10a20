/* The epigraph form as numbers: its values and derivatives at w and the duals z, and its KKT matrix
 *
 *     | H   J' |      H is the Hessian of f - z . c, and J the Jacobian of c.
 *     | J  -W² | */
#ifndef BILEVEL_SOLVERS_INTERIOR_CONE_PROGRAM_H
#define BILEVEL_SOLVERS_INTERIOR_CONE_PROGRAM_H

#include "solvers/interior/cones.h"
#include "solvers/interior/epigraph.h"
#include "solvers/linear/sparse_ldl.h"
#include "solvers/linear/sparse_matrix.h"

/* It starts as zeros. */
typedef struct cone_program {
    model *model;
    epigraph form;
    bl_value objective; /* the form's, or that with a share of F */
    variables duals, extra_direction, row_direction;
    int size, rows, cone_count;
    int first_bound, end_of_bounds;     /* among the rows */
    cone *cones;                        /* the rows that are in none are equalities */
    bool has_affine_rows, is_quadratic; /* so J is the same at every w, and so is H */

    /* Once it is analysed. */
    sparse_matrix hessian, jacobian, dense_rows; /* the last is transposed */
    bool *is_dense;
    sparse_ldl kkt;
} cone_program;

/* Builds the form, and no more. Free it even when this fails. */
bl_status cone_program_init(cone_program *made, model *of);
void cone_program_free(cone_program *made);

/* Changes the objective, which calls for another analysis. */
bl_status cone_program_minimise(cone_program *of, bl_value objective);

/* The extra variables that belong to a y, into the rest of w. */
bl_status complete_point(cone_program *of, double *w);

/* Moves to w and z, and gives f, c and the gradient of f - z . c. */
bl_status cone_program_at(cone_program *of, const double *w, const double *z, double *value,
                          double *rows, double *gradient);

/* For the linear maps of the point that it stands at. */
bl_status hessian_product(void *conic, const double *v, double *product);
bl_status jacobian_product(void *conic, const double *v, double *product);
bl_status transposed_product(void *conic, const double *v, double *product);

/* The gradient by x of `upper` - v . (gradient of f - z . c) - q . c, for a solution (v, q). */
bl_status pull_to_upper(cone_program *of, bl_value upper, const double *solution, double *gradient);

/* kkt_matrix.c: finds the patterns at the point that it stands at, and orders the matrix. */
bl_status kkt_analyse(cone_program *of);

/* Computes H and J there: all that may have changed, or only what changes with w. */
bl_status kkt_differentiate(cone_program *of, bool is_new_x);

/* Whether they agree with a product; if not, entries have appeared. `work` is twice (w, z). */
bl_status kkt_is_complete(cone_program *of, double *work, bool *is_complete);

/* The largest entry of H, and of each row of J. */
double kkt_measure(const cone_program *of, double *row_sizes);

/* Fills in the matrix. The rows that are `absent` are cut off from the rest. */
void kkt_assemble(cone_program *of, const scaling *by, const double *absent);

#endif
