/* The inside of a solver, which only the files of this folder see. */
#ifndef BILEVEL_SOLVERS_SOLVER_H
#define BILEVEL_SOLVERS_SOLVER_H

#include "solvers/diagnosis/diagnose.h"
#include "solvers/methods/choose.h"

#include <bilevel/solver.h>

struct bl_solver {
    request asked;
    fault failure;

    /* These outlast a change of method. */
    double *x;
    int64_t size, declared_size; /* of x, with and without what the method adds */
    int64_t iterations;

    bool is_built;
    uint64_t problem_revision, data_revision; /* of the graph, as last seen */
    phi phi;
    choice choice;
    feasible_set set;
    vector_space space; /* of x */
    optimizer optimizer;

    knowledge knows;
    bool has_new_data;       /* since the last step */
    const double *came_from; /* while the results of the last step are put off: the x before it */
    diagnosis diagnosis;
    char *profile;
};

/* Compiles if need be, and notices new data. */
bl_status solver_ready(bl_solver *solver);

/* Runs the inner steps at x, unless as much is known already. */
bl_status solver_learn(bl_solver *solver, knowledge wanted);

/* Call after changing x, or after changing anything else that the results depend on. */
void solver_moved(bl_solver *solver);
void solver_forget_results(bl_solver *solver);

/* Before x changes: with a warm start, lets the next run begin where the last one ended. */
void solver_keep_warm(bl_solver *solver);

/* Has the next run compile again. */
void solver_forget_model(bl_solver *solver);

bl_status solver_start_optimizer(bl_solver *solver);

#endif
