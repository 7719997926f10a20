/* A line search along a path that is projected onto X. */
#ifndef BILEVEL_SOLVERS_OUTER_LINE_SEARCH_H
#define BILEVEL_SOLVERS_OUTER_LINE_SEARCH_H

#include "solvers/outer/optimizer.h"

/* Where a search starts. */
typedef struct search_start {
    const double *x, *gradient;
    double value;
    bool is_strict; /* the slope must flatten even after a trial went too far, as it must past a
                       kink */
} search_start;

/* Leaves the function evaluated at a better point, or returns BL_STALLED and
 * leaves it anywhere. A trial that diverges only shortens the step. */
bl_status line_search(const objective *function, const search_start *from, const double *direction,
                      double distance);

#endif
