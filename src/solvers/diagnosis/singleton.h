/* The test of whether the lower level's solution is alone. */
#ifndef BILEVEL_SOLVERS_DIAGNOSIS_SINGLETON_H
#define BILEVEL_SOLVERS_DIAGNOSIS_SINGLETON_H

#include "solvers/lower/solve.h"

typedef struct singleton_verdict {
    enum {
        ONE_SOLUTION,
        MANY_SOLUTIONS,
        NOT_SOLVED,
        TOO_FLAT_TO_TELL
    } kind;
    double distance;   /* to another solution */
    double upper_fall; /* from descent's solution to a better one, or 0 */
} singleton_verdict;

/* Whether a solution has others beside it. Each solve that it makes gets `budget`. */
bl_status test_singleton(lower_solver *solver, const lower_iterate *solution, int64_t budget,
                         singleton_verdict *found);

#endif
