/* The inside of a solver, which only the files of this folder see. */
#ifndef BILEVEL_SOLVERS_SOLVER_H
#define BILEVEL_SOLVERS_SOLVER_H

#include "solvers/diagnosis/diagnose.h"
#include "solvers/methods/choose.h"
#include "solvers/search/starts.h"

#include <bilevel/solver.h>

#include <string.h>

/* How a solve has gone so far. It is all doubles, so that it can be saved. */
typedef struct course {
    double has_begun, first_upper, first_slope;
    double slope_goal;       /* at which to test for an end, where `tol` is automatic */
    double last_fall, rises; /* of F in the last step, and in how many steps in a row */
} course;

/* What the end of a solve rests on. */
typedef struct conclusion {
    double error; /* in F, or NaN */
    bool is_level, is_in_doubt;
    bool is_at_rest; /* a single loop has converged */
    int obstacle;    /* that the last failed trial met, if any */
    fault doubt;     /* why x may not be the answer, should the solve stall */
} conclusion;

struct bl_solver {
    request asked;
    poller poll;
    fault failure;

    /* These outlast a change of method. */
    double *x;
    int64_t size, declared_size; /* of x, with and without what the method adds */
    int64_t iterations;
    bool is_iters_given;
    bool is_auto_given, has_solved; /* either makes K = auto mean the limit */

    bool is_built;
    uint64_t problem_revision, data_revision; /* of the graph, as last seen */
    phi phi;
    choice choice;
    feasible_set set;
    vector_space space; /* of x */
    optimizer optimizer;

    const char *no_limit;  /* why there is none to solve for, or NULL */
    const char *not_dense; /* why it does not suit a search, or NULL */
    int gave_up;           /* the obstacle for which the limit was given up, or 0 */
    bool is_trying;        /* x is a trial, which may fail */
    course course;
    conclusion conclusion;

    struct {
        double last_miss;    /* of the upper constraints, when their multipliers last changed */
        double is_searching; /* BDA has had its turn */
        search_record record;
    } quest; /* all doubles, to be saved */

    knowledge knows;
    double bare_upper;       /* F, where upper constraints have added to it */
    bool is_written;         /* x is, by the user, since the last step */
    bool has_new_data;       /* since the last step */
    const double *came_from; /* while the results of the last step are put off: the x before it */
    diagnosis diagnosis;
    char *profile;
};

static inline bool is_single_loop(const bl_solver *solver)
{
    return solver->phi.loop.rules != NULL;
}

/* Whether runs solve the lower level, and do not unroll K steps. */
static inline bool takes_limit(const bl_solver *solver)
{
    return solver->asked.options.steps == 0 && (solver->is_auto_given || solver->has_solved) &&
           !solver->no_limit && !solver->gave_up;
}

/* Why a solve by method auto does not search, as a clause; or NULL. */
static inline const char *why_no_search(const bl_solver *solver)
{
    return solver->asked.options.steps > 0 ? "K is given"
           : solver->no_limit              ? solver->no_limit
                                           : solver->not_dense;
}

static inline bool may_search(const bl_solver *solver)
{
    return solver->phi.unroll.method->searches && !why_no_search(solver);
}

/* Whether x is the best answer of a search, which then also says what y is. */
static inline bool holds_answer(const bl_solver *solver)
{
    return solver->quest.record.has_best != 0 && memcmp(solver->x, solver->quest.record.best.z,
                                                        (size_t)solver->size * sizeof(double)) == 0;
}

/* Whether there is a diagnosis, and the graph has not changed since. */
static inline bool diagnosis_holds(const bl_solver *solver)
{
    return solver->diagnosis.is_made &&
           solver->data_revision == solver->asked.graph->data_revision &&
           solver->problem_revision == solver->asked.graph->problem_revision;
}

/* Compiles if need be, and notices new data. */
bl_status solver_ready(bl_solver *solver);

/* Runs the inner steps at x, unless as much is known already. */
bl_status solver_learn(bl_solver *solver, knowledge wanted);

/* Call after changing x, or after changing anything else that the results depend on. */
void solver_moved(bl_solver *solver);
void solver_forget_results(bl_solver *solver);

void solver_forget_search(bl_solver *solver);

/* Call when phi has become another function. */
void solver_renew(bl_solver *solver);

/* Before x changes: with a warm start, lets the next run begin where the last one ended. */
void solver_keep_warm(bl_solver *solver);

/* Has the next run compile again. */
void solver_forget_model(bl_solver *solver);

const optimizer_rules *pick_optimizer(const bl_solver *solver, bool in_limit);
bl_status solver_start_optimizer(bl_solver *solver);

/* The function that optimisers see. A point where it fails is noted as a doubt. */
objective solver_objective(bl_solver *solver);

/* Runs `work` with the model at the declared start of x. */
bl_status solver_at_start(bl_solver *solver, bl_status (*work)(bl_solver *, void *), void *context);

bl_status solver_rows(bl_solver *solver, dense_rows *rows);

/* Goes on with unrolled steps. */
void solver_give_up(bl_solver *solver, int obstacle);

#endif
