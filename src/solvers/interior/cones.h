/* The algebra of one second-order cone, u_0 >= |u_1|. That of size 1 is an inequality. */
#ifndef BILEVEL_SOLVERS_INTERIOR_CONES_H
#define BILEVEL_SOLVERS_INTERIOR_CONES_H

/* Rows from `first` on. */
typedef struct cone {
    int first, size;
} cone;

/* Nesterov and Todd's scaling W, for which W z = s / W = lambda. Each has an entry for each row. */
typedef struct scaling {
    double *point, *factor; /* the factor is at the cone's first row */
    double *lambda;
} scaling;

/* How far u lies inside. */
double cone_depth(cone one, const double *u);

/* The longest move along d that stays inside. */
double cone_reach(cone one, const double *u, const double *d);

void cone_scale(cone one, const double *s, const double *z, const scaling *made);

/* W u for a `power` of 1, and u / W for -1, in place. */
void cone_apply(cone one, const scaling *by, int power, double *u);

/* An entry of W squared. */
double cone_square(cone one, const scaling *by, int row, int column);

/* Jordan's product of u and v, which is added to `sum` with a factor; and its inverse, in place. */
void cone_add_product(cone one, double factor, const double *u, const double *v, double *sum);
void cone_divide(cone one, const double *by, double *u);

#endif
