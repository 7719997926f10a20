/* The choice of those of s_l, s_u and alpha that are automatic. */
#ifndef BILEVEL_SOLVERS_METHODS_CHOOSE_H
#define BILEVEL_SOLVERS_METHODS_CHOOSE_H

#include "core/sentences.h"
#include "solvers/lower/curvature.h"
#include "solvers/methods/phi.h"

typedef struct choice {
    bool is_made;
    bool is_carried_over; /* from earlier data */
    curvatures sampled;
    double least_lower; /* the lowest curvature of f in any choice so far */
    int halvings;       /* of the steps, because the inner steps failed with them */
    double *x;          /* where it was made */
} choice;

/* These work at the model's x, and those that choose overwrite phi's results. */
bl_status choose_steps(choice *made, phi *of);

/* Whether x has moved far from where the steps were chosen, or with `however_near` at all. */
bool has_left_choice(const choice *made, const phi *of, bool however_near);

/* Chooses again, and keeps the steps as they were unless they change by much. */
bl_status choose_again(choice *made, phi *of, bool *changed);

/* After new data: withdraws the choice, unless x is being trained and the steps still fit. */
bl_status carry_over(choice *made, phi *of);

void explain_choice(const choice *made, const phi *of, sentences *notes);

#endif
