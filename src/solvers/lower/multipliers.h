/* The method of multipliers: constraints are met by solving with a term for them, again and again.
 */
#ifndef BILEVEL_SOLVERS_LOWER_MULTIPLIERS_H
#define BILEVEL_SOLVERS_LOWER_MULTIPLIERS_H

#include "solvers/lower/newton.h"

/* Measures the slack of one of the model's sets at y. */
bl_status measure_slack(lower_level *lower, constraint_set *set, const double *y);

/* Chooses the weights of both sets, from seeded points around the model's x and the start of y. */
bl_status weigh_constraints(lower_level *lower);

/* Stores the multipliers that the slack calls for. */
void update_multipliers(constraint_set *set);

/* Multiplies the stiffness, and tells whether it could. */
bool stiffen(const lower_level *lower, constraint_set *set, double factor);

typedef bl_status lower_method(lower_solver *solver, bl_value objective, spot *at,
                               lower_ending *ending);

/* Runs a method until the lower constraints hold, from the multipliers that the model has. */
bl_status within_constraints(lower_solver *solver, lower_method *minimise, bl_value objective,
                             spot *at, lower_ending *ending);

#endif
