/* The hypergradient of phi_K, by reverse mode through K inner steps. */
#ifndef BILEVEL_SOLVERS_HYPERGRADIENT_UNROLLED_H
#define BILEVEL_SOLVERS_HYPERGRADIENT_UNROLLED_H

#include "solvers/hypergradient/unroll.h"
#include "solvers/lower/solve.h"

#include <stdio.h>

enum {
    MAX_HALVINGS = 30 /* of a step size: nine powers of ten */
};

/* How those of s_l, s_u and alpha that are automatic were chosen. */
typedef struct choice {
    bool is_made;
    bool is_carried_over; /* from earlier data */
    int64_t steps;        /* the option K, then */
    curvatures sampled;
    double least_lower; /* the lowest curvature of f in any choice so far */
    int64_t halvings;   /* of the steps, because the inner steps failed with them */
    double *x;          /* where it was made */
} choice;

typedef struct unrolled {
    hypergradient phi;
    unroll unroll;
    choice choice;
    lower_solver adjoint; /* for implicit methods under constraints; set up when first needed */
} unrolled;

/* It closes the model. Free it even when this fails. */
bl_status unrolled_build(unrolled *built, hypergradient phi);
void unrolled_free(unrolled *built);

/* step_sizes.c: those that choose overwrite the results. */
bl_status choose_step_sizes(unrolled *of);

/* Whether x has moved far from where the steps were chosen, or with `however_near` at all. */
bool has_left_step_sizes(const unrolled *of, bool however_near);

/* Chooses again, and keeps the steps as they were unless they change by much. */
bl_status choose_again(unrolled *of, bool *changed);

/* After new data: withdraws the choice, unless x is being trained and the steps still fit. */
bl_status carry_over(unrolled *of);

void explain_step_sizes(const unrolled *of, sentences *notes);

/* inner_run.c: runs the inner steps with the schedules as they are set. */
bl_status run_inner_steps(unrolled *of, int64_t steps, knowledge wanted);

/* Whether the latest y_K is worse for the lower level than it should be. */
bl_status fails_to_descend(unrolled *of, bool *fails);

/* profile.c: times one hypergradient of the first task. */
bl_status profile_tape(unroll *built, FILE *text);

#endif
