/* The leader's problem, with the follower's optimality conditions in place of the follower.
 *
 * They admit any stationary y. A cut excludes those that a known response beats: f(x, y) is at most
 * the follower's Lagrangian at that response, which follows its value as x moves. */
#ifndef BILEVEL_SOLVERS_DRIVERS_MPCC_KKT_H
#define BILEVEL_SOLVERS_DRIVERS_MPCC_KKT_H

#include "solvers/lower/best_response.h"

enum {
    MOST_CUTS = 16
};

typedef struct kkt_program {
    const dense_rows *rows;
    response cuts[MOST_CUTS];
    int cut_count;
    double relaxation; /* the most for a multiplier times its slack; 0 to go by `is_active` */

    bool is_active[MOST_ROWS]; /* by the follower's constraint */
} kkt_program;

/* Lowers the relaxation from `first` to 0, and finishes on the active set. `is_stationary`
 * tells that the conditions hold, and that solving once more gains nothing. */
bl_status scholtes_relaxation(kkt_program *problem, double first, response *point,
                              bool *is_stationary);

/* Goes on from a solution past kinks, where a slack and its multiplier are both 0, while F falls.
 */
bl_status cross_biactive(kkt_program *problem, response *point, bool *is_stationary);

/* Those of the upper constraints, in the rows' scale, right after a solve. */
bl_status upper_multipliers_at(kkt_program *problem, const response *point, double *multipliers);

#endif
