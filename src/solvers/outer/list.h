/* The outer optimisers: for each, its word in the option "optimizer" and its rules. */
#ifndef BILEVEL_SOLVERS_OUTER_LIST_H
#define BILEVEL_SOLVERS_OUTER_LIST_H

#include "solvers/outer/optimizer.h"

#define OPTIMIZERS(ROW)         \
    ROW("gd", optimizer_gd)     \
    ROW("adam", optimizer_adam) \
    ROW("lbfgs", optimizer_lbfgs)

#define DECLARE(word, rules) extern const optimizer_rules rules;
OPTIMIZERS(DECLARE)
#undef DECLARE

/* L-BFGS for where evaluations are exact and dear. It remembers more, and finds its way along
 * kinks. */
extern const optimizer_rules optimizer_long_lbfgs;

/* For a function with `blocks`. */
extern const optimizer_rules optimizer_partitioned;

/* NULL for the option's first word, "auto". */
static inline const optimizer_rules *optimizer_at(int index)
{
#define ADDRESS(word, rules) &(rules),
    return (const optimizer_rules *[]){NULL, OPTIMIZERS(ADDRESS)}[index];
#undef ADDRESS
}

#endif
