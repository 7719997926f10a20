/* The branch-and-bound driver, for a follower that is a linear or convex quadratic programme. */
#ifndef BILEVEL_SOLVERS_DRIVERS_BRANCH_BRANCH_H
#define BILEVEL_SOLVERS_DRIVERS_BRANCH_BRANCH_H

#include "solvers/complementarity/reader.h"
#include "solvers/complementarity/search.h"
#include "solvers/drivers/nested/nested.h"

typedef struct brancher {
    nested local; /* first, so that its driver's functions take this state too */
    lpcc_reader reader;
    search *blocks; /* NULL until a solve needs them */
    int count;
    int64_t next; /* whose turn it is */
    double debt;  /* of work, by turns that were longer than an iteration */
    hull room;
} brancher;

#define FOR_SEARCHES(one, self) \
    for (search * (one) = (self)->blocks; (one) && (one) < (self)->blocks + (self)->count; (one)++)

/* suits.c */
const char *why_not_branch(job *work);

/* results.c: the best points of all blocks, as the job's results. */

bool has_answers(const brancher *self);

/* Tells each block what the others and the constant add to F. */
void share_total(const brancher *self);

/* Whether the job's x is theirs. */
bool holds_best(const brancher *self);
bl_status adopt_best(brancher *self);
bl_status evaluate_best(brancher *self);

/* Each ends a solve: with what has been proved of a block, or for want of any answer. */
bl_status fail_as_proved(brancher *self, const search *block);
bl_status fail_without_answer(brancher *self);

bl_status explain_best(brancher *self, diagnosis *found);

#endif
