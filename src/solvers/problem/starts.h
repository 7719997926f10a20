/* The starts of x and y, and the bounds of x. */
#ifndef BILEVEL_SOLVERS_PROBLEM_STARTS_H
#define BILEVEL_SOLVERS_PROBLEM_STARTS_H

#include "solvers/problem/model.h"

bl_status lower_start(model *of, double *y);

/* Each fails on numbers that cannot be used. */
bl_status upper_start(model *of, double *x);
bl_status upper_bounds(model *of, double *low, double *high);

#endif
