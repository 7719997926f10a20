/* The nested driver: an outer optimiser on phi, each value of which runs or solves the lower level.
 */
#ifndef BILEVEL_SOLVERS_DRIVERS_NESTED_NESTED_H
#define BILEVEL_SOLVERS_DRIVERS_NESTED_NESTED_H

#include "solvers/drivers/job.h"
#include "solvers/hypergradient/implicit.h"
#include "solvers/hypergradient/unrolled.h"

/* How the minimisation of one function has gone so far. */
typedef struct convergence {
    bool has_begun;
    double first_upper, first_gradient;
    double gradient_goal;  /* at which to test for an end, where `tol` is automatic */
    double last_fall;      /* of F in the last step */
    int64_t rises;         /* of F, in a row */
    double last_violation; /* of the upper constraints, when their multipliers last changed */
} convergence;

typedef struct nested {
    job *job;
    unrolled steps;
    implicit solved;
    hypergradient *phi;       /* one of those two */
    const char *why_unrolled; /* from the outset, or NULL */
    int obstacle;             /* for which the implicit one was given up, or 0 */
    optimizer optimizer;
    convergence so_far;
    partition blocks; /* none, unless x has small independent ones */
    double *block_values;
    double *steepest, *units; /* for each element of x; the units are 0 until they are needed */

    bool is_trial;      /* x is one, which may fail */
    bool is_level;      /* the last test for an end saw no change in F */
    int trial_obstacle; /* that the last failed trial met, if any */
    fault doubt;        /* why x may not be the answer, should the solve stall */
    bool has_new_data;  /* since the last step */
} nested;

static inline bool is_implicit(const nested *self)
{
    return self->phi->rules->is_implicit;
}

extern const driver nested_driver;

/* objective.c: phi as optimisers see it. A point where it fails is noted as a doubt. */
objective nested_objective(nested *self);
bl_status nested_evaluate(void *state, knowledge wanted);
const optimizer_rules *pick_optimizer(const nested *self);

/* Goes on with unrolled steps, or with an obstacle of 0 starts on a new function. */
void nested_restart(nested *self, int obstacle);

/* For a driver that may hold results of its own at this x: checks BDA's hypergradient, and then has
 * those again. */
bl_status nested_check_apart(nested *self, bool holds_own, double *error);

/* partition.c */
bl_status find_partition(nested *self);
bl_status split_phi(void *context, double *values);

/* termination.c: takes note of the point that a step starts from, or has reached. The second may
 * fail the solve. */
bl_status note_departure(nested *self, bool *is_test_due);
bl_status note_arrival(nested *self, double earlier_upper);

/* Goes on in other units of x if a step in those gains much more, and else returns BL_STALLED. */
bl_status change_units(nested *self, double least_gain);

/* What a step need not pursue, since the test for an end will. */
double negligible_fall(const nested *self);

/* When the test is due, or no step improves x: the status to end with. It is BL_OK if the solve
 * should go on, which it does from a better x if that `may_move`. */
bl_status test_for_end(nested *self, bool is_test_due, bool may_move);

/* upper_constraints.c: given how a step ended, the same status if it stands, or BL_OK to go on. */
bl_status meet_upper_constraints(nested *self, bl_status ending, bool may_move);

/* explain.c. `is_searched` tells that other starts of y have been tried already. */
bl_status nested_explain(nested *self, bool is_searched, diagnosis *found);

#endif
