/* The hypergradient of phi itself, which a method tends to as K grows. */
#ifndef BILEVEL_SOLVERS_HYPERGRADIENT_IMPLICIT_H
#define BILEVEL_SOLVERS_HYPERGRADIENT_IMPLICIT_H

#include "solvers/dual/dual_ascent.h"
#include "solvers/hypergradient/hypergradient.h"
#include "solvers/interior/interior_point.h"

/* Why it had to be given up for unrolled steps: a lower_ending, or one of these. */
enum {
    NO_DERIVATIVE = LOWER_UNFINISHED + 1,
    PATH_MATTERS, /* there are many solutions, and only descent itself tells which it reaches */
    STEP_TOO_LARGE,
    RESUMED_WITH_STEPS
};

/* The results at one x. */
typedef struct evaluation {
    struct evaluation_head {
        bool is_valid;
        double tolerance; /* 0 until there has been one */
        double upper, lower, error, rounding;
        int64_t iterations;
    } head;
    double *x, *gradient, *untruncated, *y, *adjoint, *multipliers;
    double *rival; /* another local solution, which may become the better one */
} evaluation;

typedef struct implicit {
    hypergradient phi;
    int obstacle; /* why the last evaluation failed, if unrolled steps might not; else 0 */

    /* These are set up when first needed. */
    lower_solver solver;
    interior_point interior;
    dual_ascent dual;
    evaluation accepted; /* where the outer loop stands; each other one starts from here */
    evaluation earlier;  /* where it stood before */
    evaluation latest;
    bool has_rival;
    bool is_dual;           /* the last solve was by dual ascent */
    bool is_unique;         /* Newton's method last found the only solution, and knew it */
    double tikhonov_weight; /* above 0 once F has differed among solutions */
} implicit;

implicit implicit_of(hypergradient phi);

/* It may be used again afterwards, and has then forgotten every solution. */
void implicit_forget(implicit *made);
void implicit_free(implicit *made);

/* After a change to the problem. The last solution stays, as a start. */
static inline void implicit_outdate(implicit *of)
{
    of->accepted.head.is_valid = of->latest.head.is_valid = of->interior.is_warm = false;
}

/* Has later evaluations start from this y too, and keep the better response. */
bl_status implicit_offer(implicit *of, const double *y);

/* Forgets earlier solutions, where a start from them might lead to another one. */
bl_status implicit_forget_path(implicit *of);

/* solve_at_x.c: fills `latest`, by the first solver that suits. */
bl_status solve_at_x(implicit *of);
bl_status explain_solve(hypergradient *phi, run_facts *run, sentences *notes);

/* Whether y is worth racing against the solver's own response. */
bl_status is_rival(implicit *of, const double *y, bool *is);

/* After an evaluation: has later ones smooth phi, if they are by an interior point and dear. */
bl_status implicit_smooth(implicit *of);

/* obstacles.c: why the steps tend to no solution, or why they are to be unrolled: a clause, or
 * NULL. */
const char *why_no_solution(const model *of, const method *used);

static inline const char *why_not_implicit(const model *of, const method *used)
{
    return of->options->steps > 0 ? "K is given" : why_no_solution(of, used);
}

const char *obstacle_text(int obstacle);

/* Each fails an evaluation: for an obstacle; unless the ending is a solution; or unless the method
 * has a way to choose among solutions, two of which `chord` joins if it is not NULL. */
bl_status give_up(implicit *of, int obstacle);
bl_status check_ending(implicit *of, lower_ending ending, const double *y);
bl_status allow_tie(implicit *of, const double *chord);

/* warm_start.c: of the declared start, the solutions that are known and a prediction, the one with
 * the least f + g; and its adjoint. */
bl_status pick_start(implicit *of, double *y, double *v);

/* Where there are several local solutions: solves from each that is known, and keeps the best. */
bl_status race_rivals(implicit *of, double *y, double *rival);

#endif
