/* The least of a smooth function on the polyhedron of a linear programme. */
#ifndef BILEVEL_SOLVERS_COMPLEMENTARITY_DECOMPOSITION_H
#define BILEVEL_SOLVERS_COMPLEMENTARITY_DECOMPOSITION_H

#include "core/vector_space.h"
#include "solvers/complementarity/lpcc.h"
#include "solvers/linear/simplex.h"

/* The costs of a vector, plus these terms, plus the programme's curved F if it counts. */
typedef struct goal {
    const lpcc *of;
    const double *cost;
    entries terms;
    bool is_curved;
} goal;

typedef struct minimum {
    lp_ending ending;
    double value; /* at the point */
    double bound; /* on all values, if the goal is convex */
} minimum;

/* Room for programmes of up to the space's size in columns. It starts as zeros but for that. */
typedef struct hull {
    vector_space space;
    double *vertices, *numbers;
    int32_t vertex_room, number_room;
} hull;

void hull_free(hull *self);

/* It changes the programme's costs. `w` is a hint, or with `is_feasible` a start, and ends as the
 * minimiser, or where that is unbounded as a point far out. It may stop once the bound passes the
 * cutoff. The programme's reduced costs and duals then belong to w. */
bl_status minimise_on(hull *room, linear_program *lp, const goal *wanted, bool is_feasible,
                      double cutoff, double *w, minimum *found);

#endif
