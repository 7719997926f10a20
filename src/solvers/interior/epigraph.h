/* The lower level without its kinks: min f(w) over w = (y, extra), with rows c(w) in cones. */
#ifndef BILEVEL_SOLVERS_INTERIOR_EPIGRAPH_H
#define BILEVEL_SOLVERS_INTERIOR_EPIGRAPH_H

#include "solvers/problem/model.h"

/* It starts as zeros. */
typedef struct epigraph {
    bool is_whole; /* every kink has been taken out */
    bool has_kinks;
    bl_value objective;
    variables extra; /* for each kink, and for each wide sum that something nonlinear uses */
    variables tilt; /* a weight on all kinks, below rounding, so that one of weight 0 has a slope */
    variables shifts;          /* of the lower constraints, to pick among multipliers that F uses */
    value_array meaning;       /* what each of those stands for, in y */
    value_array rows;          /* the lower constraints first */
    int32_t *widths, capacity; /* for each: 0 for equalities, else the size of its cones */
    int32_t bound_count;       /* of those after the constraints, which are bounds of y */
} epigraph;

/* It is the same problem if the lower level is convex by the structure's rules. */
bl_status epigraph_build(epigraph *made, model *of);
void epigraph_free(epigraph *made);

#endif
