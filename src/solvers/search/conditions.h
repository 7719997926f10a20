/* The leader's problem, with the follower's optimality conditions in place of the follower.
 *
 * They admit any stationary y. A cut excludes those that a known response beats: f(x, y) is at most
 * the follower's Lagrangian at that response, which follows its value as x moves. */
#ifndef BILEVEL_SOLVERS_SEARCH_CONDITIONS_H
#define BILEVEL_SOLVERS_SEARCH_CONDITIONS_H

#include "solvers/search/response.h"

enum {
    MOST_CUTS = 16
};

typedef struct conditions {
    const dense_rows *rows;
    response cuts[MOST_CUTS];
    int cut_count;
    double relaxation; /* the most for a multiplier times its slack; 0 to go by `binds` */

    bool binds[MOST_ROWS]; /* by limit of the follower's */
} conditions;

/* Lowers the relaxation from `first` to 0, and finishes on the limits that bind. `is_settled` tells
 * that the conditions hold, and that solving once more gains nothing. */
bl_status solve_conditions(conditions *problem, double first, response *point, bool *is_settled);

/* Goes on from a solution past kinks, where a slack and its multiplier are both 0, while F falls.
 */
bl_status cross_kinks(conditions *problem, response *point, bool *is_settled);

/* Those of the upper constraints, in the rows' scale, right after a solve. */
bl_status leaders_multipliers(conditions *problem, const response *point, double *multipliers);

#endif
