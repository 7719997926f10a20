/* Running the inner steps of every task. */
#ifndef BILEVEL_SOLVERS_HYPERGRADIENT_BATCH_H
#define BILEVEL_SOLVERS_HYPERGRADIENT_BATCH_H

#include "solvers/hypergradient/hypergradient.h"
#include "solvers/hypergradient/unroll.h"

bl_status run_batch(unroll *steps_of, int64_t steps, bool differentiate, outcome *results);

/* Runs the first task on the unroll's own tape, and takes in none of its results. */
bl_status run_first_task(unroll *steps_of, bool differentiate);

#endif
