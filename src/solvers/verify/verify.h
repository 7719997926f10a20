/* Whether a point is an answer, in the user's units. It knows no driver. */
#ifndef BILEVEL_SOLVERS_VERIFY_VERIFY_H
#define BILEVEL_SOLVERS_VERIFY_VERIFY_H

#include "solvers/lower/solve.h"
#include "solvers/outer/optimizer.h"

/* What is claimed of the model's x, and the evidence that is at hand already. */
typedef struct claim {
    const double *y;
    double upper;
    bool is_optimal;   /* or only that y and F belong to x */
    bool is_global;    /* y is a best response, and not just a minimiser */
    bool is_solved;    /* Newton's method has ended at y */
    bool is_searched;  /* or another solver has, to a tolerance in f */
    bool is_certified; /* gradient sampling has found no way down */
    const feasible_set *set;
} claim;

typedef enum finding {
    PASSES,
    MISSES_CONSTRAINT,
    IS_NO_SOLUTION,
    HAS_BETTER_RESPONSE,
    HAS_LOWER_NEIGHBOUR
} finding;

typedef struct verdict {
    finding finding;
    fault why;
    double *x, *y; /* to go on from; they last until the next verdict */
} verdict;

/* It sets the solver up only if it needs one, and may leave the model at another x. */
bl_status verify(lower_level *lower, lower_solver *solver, const claim *stated, verdict *found);

/* feasibility.c: sets the finding if a constraint is missed at the model's x. */
bl_status verify_constraints(lower_level *lower, constraint_set *set, const double *y,
                             verdict *found);

/* response.c */

typedef enum response_kind {
    RESPONSE_EXACT,       /* y is now the solution, to rounding */
    RESPONSE_TIED,        /* f is straight on the way there, so y is as good as it was */
    RESPONSE_UNSOLVED,    /* Newton's method did not end, and y is as it was */
    RESPONSE_UNDETERMINED /* there is one solution, but rounding hides where */
} response_kind;

/* Moves a y that meets a tolerance in f on to the solution, since a leader would use the room. */
bl_status finish_response(lower_solver *solver, double *y, response_kind *kind);

#endif
