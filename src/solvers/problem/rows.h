/* A small problem as dense rows in z = (x, y): F, f, the lower constraints, the bounds of y, and
 * then the upper constraints. Each is scaled, so that its slope is neither tiny nor huge. */
#ifndef BILEVEL_SOLVERS_PROBLEM_ROWS_H
#define BILEVEL_SOLVERS_PROBLEM_ROWS_H

#include "solvers/problem/model.h"

#define ROW_TOLERANCE 1e-9 /* about the best that SLSQP reaches */
#define LEAST_GAIN 1e-7    /* relative, in a scaled F or f, which that tolerance cannot give */

enum {
    ROW_UPPER,
    ROW_LOWER,
    FIRST_CONSTRAINT,      /* of the follower's */
    MOST_DENSE_SIZE = 120, /* x, y and the follower's multipliers */
    MOST_ROWS = 240,
    MOST_PROGRAM_ROWS = 2 * MOST_ROWS
};

typedef struct dense_rows {
    model *model;
    variables seeds; /* one for each source */
    bool is_current;
    int x_size, y_size, size;
    int constraints, count;  /* the follower's rows, and all of them */
    int source[MOST_ROWS];   /* among the probes' elements, which include infinite bounds */
    int opposite[MOST_ROWS]; /* the source of an inequality that made the row an equality, or 0 */
    double scale[MOST_ROWS];
    bool is_equality[MOST_ROWS];
    bool is_affine[MOST_ROWS]; /* by source */
    double start[MOST_DENSE_SIZE];
    /* The bounds of x, and those of y that are fixed. */
    double low[MOST_DENSE_SIZE], high[MOST_DENSE_SIZE];
    double far; /* a point beyond this counts as having run off */
} dense_rows;

/* Why a problem does not suit dense rows, as a clause; or NULL. */
const char *why_not_dense(const model *of);

/* Lists and presolves them around the model's x, which lies within these bounds, and the start of
 * y. They start as zeros. */
bl_status rows_update(dense_rows *rows, model *of, const double *low, const double *high);
bl_status rows_list(dense_rows *made, model *of, const double *low, const double *high);
void rows_free(dense_rows *made);

/* The multiplier of each of a set's elements, from those of its level's rows. */
void unscale_multipliers(const dense_rows *rows, const constraint_set *set, const double *by_row,
                         double *multipliers);

/* Which of the upper constraints' elements a row is. */
int upper_element(const dense_rows *rows, int row);

/* Moves the model to z, for the calls after it too. `values` is by row. */
bl_status rows_at(const dense_rows *rows, const double *z, double *values);

/* In z: the slope of one row; that of the follower's Lagrangian, f - u . c; and that of one
 * element of the latter's part in y. */
bl_status row_gradient(const dense_rows *rows, int row, double *gradient);
bl_status lagrangian_gradient(const dense_rows *rows, const double *u, double *gradient);
bl_status lagrangian_hessian_row(const dense_rows *rows, const double *u, int element,
                                 double *gradient);

/* The most by which a row from `first` to before `end` fails, and which. */
double rows_violation(const dense_rows *rows, const double *values, int first, int end, int *worst);

constraint_text describe_row(const dense_rows *rows, int row);

/* Redraws the elements of z from `first` on, around where they are and at any scale. */
void draw_point(const dense_rows *rows, int first, double spread, uint64_t *random, double *z);

#endif
