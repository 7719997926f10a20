/* The shortest vector in the convex hull of some points, plus the cone of some rays. */
#ifndef BILEVEL_SOLVERS_OUTER_HULL_H
#define BILEVEL_SOLVERS_OUTER_HULL_H

#include <stdbool.h>
#include <stdint.h>

enum {
    MOST_CORNERS = 64
};

typedef struct hull {
    int64_t size;
    int count;
    double *corners[MOST_CORNERS];
    bool is_ray[MOST_CORNERS];
    double weights[MOST_CORNERS]; /* of the shortest vector */
    double *work;                 /* for (size + MOST_CORNERS) * (MOST_CORNERS + 1) numbers */
} hull;

/* Measures each element in its `scale`, which is 0 to leave one out. */
void find_shortest(hull *of, const double *scale);

#endif
