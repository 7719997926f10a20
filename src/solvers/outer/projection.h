/* X, the set that x stays in: a box, and for some parts of x another convex set. */
#ifndef BILEVEL_SOLVERS_OUTER_PROJECTION_H
#define BILEVEL_SOLVERS_OUTER_PROJECTION_H

#include "graph/graph.h"

typedef struct set_part {
    int64_t offset, size;
    convex_set set;
} set_part;

typedef struct feasible_set {
    int64_t size;
    double *low, *high;
    set_part *parts; /* none, for a box */
    int32_t part_count;
} feasible_set;

/* With the sets that a graph declares, and bounds left to fill in. Free it even when this fails. */
bl_status set_init(feasible_set *made, const bl_graph *graph, fault *failure);
void set_free(feasible_set *made);

/* Moves a point to the nearest one in the set. */
void project(const feasible_set *onto, double *point);

/* The most that a unit step of projected gradient descent, which ends at `moved`, moves any
 * element. */
double projected_gradient_norm(const feasible_set *onto, const double *x, const double *gradient,
                               double *moved);

#endif
