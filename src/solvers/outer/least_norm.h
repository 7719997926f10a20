/* The shortest vector in the convex hull of some points, plus the cone of some rays. */
#ifndef BILEVEL_SOLVERS_OUTER_LEAST_NORM_H
#define BILEVEL_SOLVERS_OUTER_LEAST_NORM_H

#include <stdbool.h>
#include <stdint.h>

enum {
    MOST_GENERATORS = 64
};

typedef struct hull {
    int64_t size;
    int count;
    double *generators[MOST_GENERATORS];
    bool is_ray[MOST_GENERATORS];
    double weights[MOST_GENERATORS]; /* of the shortest vector */
    double *work;                    /* for (size + MOST_CORNERS) * (MOST_CORNERS + 1) numbers */
} hull;

/* Measures each element in its `scale`, which is 0 to leave one out. */
void least_norm_point(hull *of, const double *scale);

#endif
