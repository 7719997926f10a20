/* Solvers: the hypergradient, one outer step, or a whole solve. */
#ifndef BILEVEL_SOLVER_H
#define BILEVEL_SOLVER_H

#include <bilevel/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One method at work on the problem that a graph declares. A solver owns its x and y, so several
 * can share a graph. It compiles at its first run, and again only after a change to an option that
 * shapes the inner step or to the problem's declarations. It reads the graph's data at each run. */
typedef struct bl_solver bl_solver;

/* Returns NULL when memory runs out or the graph is null; the first run reports all other faults,
 * the graph's sticky error among them. The graph must outlive the solver. */
bl_solver *bl_solver_create(const bl_graph *graph);
void bl_solver_destroy(bl_solver *solver);

/* The message of the last failure, valid until the next call on the solver. */
const char *bl_solver_error(const bl_solver *solver);

/* Sets an option (see docs/options.md) at any time. A refused value keeps the earlier one. */
bl_status bl_solver_set(bl_solver *solver, const char *option, const char *text);
bl_status bl_solver_set_number(bl_solver *solver, const char *option, double number);

/* Runs the K inner steps at the current x, and records nothing. */
bl_status bl_solver_evaluate(bl_solver *solver);

/* Runs the K inner steps at the current x and replays them for the hypergradient. */
bl_status bl_solver_hypergradient(bl_solver *solver);

/* Takes one outer step; y, F, f and the hypergradient then belong to the new x. Returns BL_OK, or
 * BL_CONVERGED or BL_STALLED without moving. After BL_DIVERGED, x is the last good one. */
bl_status bl_solver_step(bl_solver *solver);

/* Called by bl_solver_solve at the start and after each step. It may read from the solver.
 * A result other than 0 stops the solve. */
typedef int (*bl_callback)(bl_solver *solver, void *user);

/* Steps until the solver has taken "iters" steps in all, or ends sooner. Returns the positive
 * status that tells why, or a failure. `callback` may be NULL. */
bl_status bl_solver_solve(bl_solver *solver, bl_callback callback, void *user);

/* Copies any value of the graph, at the current x and its y_K: a variable, or a prediction on test
 * data, say. It runs the inner steps first if it needs them. `count` is the number of elements. */
bl_status bl_solver_read(bl_solver *solver, bl_value value, double *numbers, int64_t count);

/* Copies one upper variable's part of the hypergradient at the current x, computing it if needed.
 */
bl_status bl_solver_read_gradient(bl_solver *solver, bl_value upper, double *numbers,
                                  int64_t count);

/* Moves an upper variable, for callers who own the outer loop. */
bl_status bl_solver_write(bl_solver *solver, bl_value upper, const double *numbers, int64_t count);

typedef enum bl_stat {
    BL_STAT_ITERATIONS = 0,    /* outer steps taken */
    BL_STAT_UPPER = 1,         /* F(x, y_K) */
    BL_STAT_LOWER = 2,         /* f(x, y_K) */
    BL_STAT_GRADIENT_NORM = 3, /* the 2-norm of the hypergradient */
    BL_STAT_LOWER_STEP = 4,    /* s_l, s_u and alpha in step K, as given or as chosen */
    BL_STAT_UPPER_STEP = 5,
    BL_STAT_ALPHA = 6,
    BL_STAT_TAPE_BYTES = 7 /* the memory that holds recorded steps */
} bl_stat;

/* A figure from the last run; NaN when there is none. */
double bl_solver_stat(const bl_solver *solver, bl_stat which);

#ifdef __cplusplus
}
#endif

#endif
