/* The augmented Lagrangian method: constraints are met by solving with a term for them, again and
 * again. */
#ifndef BILEVEL_SOLVERS_LOWER_AUGMENTED_LAGRANGIAN_H
#define BILEVEL_SOLVERS_LOWER_AUGMENTED_LAGRANGIAN_H

#include "solvers/lower/newton.h"

enum {
    FIRST_PENALTY = 10 /* of a solve: a constraint then outweighs the objective at once */
};

/* Measures the slack of one of the model's sets at y, and updates from it. */
bl_status measure_slack(lower_level *lower, constraint_set *set, const double *y);

/* Chooses the weights of both sets, from seeded points around the model's x and the start of y. */
bl_status scale_constraints(lower_level *lower);

/* Multiplies the penalty by a power of ten, and tells whether it could. */
bool raise_penalty(const lower_level *lower, constraint_set *set, int decades);

/* The loop that serves the constraints of both levels, and their adjoint:
 *
 *     solve; while (!has_met_constraints(...) && next_round(...)) solve; */
typedef struct multiplier_method {
    constraint_set *set;
    variables *multipliers;
    const double *updated; /* their values for the next round */
    double goal;           /* for the violation */
    double acceptable;     /* one that will do, once it falls no further */
    double last_violation;
} multiplier_method;

multiplier_method multiplier_method_on(constraint_set *set, double goal);
bool has_met_constraints(const multiplier_method *rounds, double violation);

/* Takes the updated multipliers, and raises the penalty if need be. False if neither helps. */
bool next_round(multiplier_method *rounds, const lower_level *lower, double violation);

typedef bl_status lower_method(lower_solver *solver, bl_value objective, lower_iterate *at,
                               lower_ending *ending);

/* Runs a method until the lower constraints hold, from the multipliers that the model has. */
bl_status augmented_lagrangian(lower_solver *solver, lower_method *minimise, bl_value objective,
                               lower_iterate *at, lower_ending *ending);

#endif
