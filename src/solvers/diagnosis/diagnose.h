/* The diagnosis: what a result rests on. It sees the lower level, and plain facts about a run. */
#ifndef BILEVEL_SOLVERS_DIAGNOSIS_DIAGNOSE_H
#define BILEVEL_SOLVERS_DIAGNOSIS_DIAGNOSE_H

#include "core/sentences.h"
#include "solvers/lower/lower.h"
#include "solvers/lower/reduced_hessian.h"
#include "solvers/outer/optimizer.h"
#include "solvers/problem/rows.h"

typedef struct run_facts {
    const char *method;
    bool reads_upper, needs_one_solution;
    bool stops_early;           /* on purpose */
    bool is_steps_auto;         /* the option K is, whatever ran */
    bool is_searched;           /* other starts of y have been tried */
    int64_t steps;              /* K, or 0 for a solved lower level */
    const double *y, *schedule; /* in step K */
    const double *gradient;     /* or NULL */
    const double *low, *high;   /* the bounds of x */
    double upper;
    bool is_examined, has_many, is_tied; /* by the solver of the lower level, which found these */
    bool fails_to_descend;
    double least_curvature; /* of f, anywhere along the solve */
    bl_status doubled;      /* how twice the steps ended, and at which F */
    double doubled_upper;
    int64_t allowance; /* about how many gradients it may spend, or 0 for all that it needs */
    const curvatures *sampled;    /* by the run, to go by when there is an allowance; or NULL */
    const system_solver *systems; /* of the run, to start from; or NULL */
} run_facts;

typedef struct diagnosis {
    bool is_made;
    double singleton, rhg_biased, residual, distance, upper_change, solved_upper;
    sentences notes, warnings;
    bool is_interior; /* so Newton's method would stick, or crawl */
} diagnosis;

static inline diagnosis empty_diagnosis(void)
{
    return (diagnosis){true, NAN, NAN, NAN, NAN, NAN, NAN, .notes = {0}};
}

/* Each adds to the sentences that `found` holds. */
bl_status diagnose(lower_level *lower, const run_facts *run, diagnosis *found);

/* responses.c, at the model's x: whether y meets the constraints, whether it is the best response
 * of a small problem, and whether RHG's y would give the same F. */
bl_status judge_constraints(lower_level *lower, const double *y, diagnosis *found);
bl_status challenge_response(const dense_rows *rows, const double *y, bool is_auto,
                             diagnosis *found);
bl_status compare_with_rhg(lower_level *lower, double upper, diagnosis *found);

/* isolation.c, for an optimum at which the lower level has many solutions. It moves the model's x.
 */
bl_status judge_isolation(lower_level *lower, const feasible_set *set, const double *x,
                          const double *y, double upper, diagnosis *found);

#endif
