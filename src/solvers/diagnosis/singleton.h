/* The test of whether the lower level's solution is alone. */
#ifndef BILEVEL_SOLVERS_DIAGNOSIS_SINGLETON_H
#define BILEVEL_SOLVERS_DIAGNOSIS_SINGLETON_H

#include "solvers/lower/descent.h"

typedef struct verdict {
    enum {
        ONE_SOLUTION,
        MANY_SOLUTIONS,
        NOT_SOLVED,
        TOO_FLAT_TO_TELL
    } kind;
    double distance;   /* to another solution */
    double upper_fall; /* from descent's solution to a better one, or 0 */
} verdict;

/* Whether the solution that descent reaches from y_0 has others beside it. */
bl_status test_singleton(lower_level *lower, const lower_goal *goal, verdict *found);

#endif
