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

/* Solves the lower level at the current x; or if K is set to a number, runs so many inner steps.
 * Like every read outside a solve, it fails with BL_UNSOLVED unless y passes its check. */
bl_status bl_solver_evaluate(bl_solver *solver);

/* The same, with the hypergradient. */
bl_status bl_solver_hypergradient(bl_solver *solver);

/* Takes one outer step; y, F, f and the hypergradient then belong to the new x. Returns BL_OK, or
 * without moving a status that ends a solve. After BL_DIVERGED, x is the last good one.
 *
 * In a loop that binds new data before each step, a step of gd or adam costs one hypergradient: the
 * results at the new x are computed only if you ask for them, from the data bound then, and it is
 * the next step that reports if they diverge. */
bl_status bl_solver_step(bl_solver *solver);

/* Called by bl_solver_solve at the start and after each step. It may read from the solver.
 * A result other than 0 stops the solve. */
typedef int (*bl_callback)(bl_solver *solver, void *user);

/* Takes "iters" steps, less those of a run that was just restored, or ends sooner. Returns the
 * positive status that tells why, or a failure. `callback` may be NULL. */
bl_status bl_solver_solve(bl_solver *solver, bl_callback callback, void *user);

/* Has long calls on the solver ask `poll` about ten times a second, on the calling thread. It must
 * not use the solver. A result other than 0 fails the call with BL_INTERRUPTED, and x stays where
 * the last whole step left it. NULL removes it. It does not suit several processes. */
bl_status bl_solver_set_poll(bl_solver *solver, int (*poll)(void *user), void *user);

/* Copies a value of the graph, at the current x and its y_K: a variable, or a prediction on test
 * data, say, but nothing that uses a state or a mini-batch. It runs the inner steps first if it
 * needs them. `count` is the number of elements. */
bl_status bl_solver_read(bl_solver *solver, bl_value value, double *numbers, int64_t count);

/* Copies one upper variable's part of the hypergradient at the current x, computing it if needed.
 */
bl_status bl_solver_read_hypergradient(bl_solver *solver, bl_value upper, double *numbers,
                                       int64_t count);

/* The two calls above, into an array of BL_F32 or BL_F64. */
bl_status bl_solver_read_as(bl_solver *solver, bl_value value, bl_dtype type, void *elements,
                            int64_t count);
bl_status bl_solver_read_hypergradient_as(bl_solver *solver, bl_value upper, bl_dtype type,
                                          void *elements, int64_t count);

/* Copies a constraint's slack and multiplier at the current x and y; either array may be NULL. The
 * slack is the left side less the right, or for BL_AT_MOST the right less the left, so it is
 * negative where an inequality fails. The multiplier is the rate at which its level's objective
 * gets better as the slack is allowed below 0. */
bl_status bl_solver_read_constraint(bl_solver *solver, int index, double *slack, double *multiplier,
                                    int64_t count);

/* Moves an upper variable, for callers who own the outer loop. It is not projected onto X
 * until the solver takes a step. */
bl_status bl_solver_write(bl_solver *solver, bl_value upper, const double *numbers, int64_t count);

/* Makes a lower variable start from these numbers in this solver, in place of its declared start or
 * a warm one. The first call for a variable compiles again. Like data, it is not saved. */
bl_status bl_solver_write_start(bl_solver *solver, bl_value lower, const double *numbers,
                                int64_t count);

/* Makes the solver as new but for its options and its loader: x and y start as declared, and no
 * step has been taken. */
bl_status bl_solver_reset(bl_solver *solver);

/* A solver's state, as flat arrays of numbers. */
typedef enum bl_part {
    BL_PART_X = 0, /* the upper variables in order of declaration, then Meta-SGD's step sizes */
    BL_PART_PROGRESS = 1 /* the rest: a format version, the iterations, the optimiser's memory */
} bl_part;

/* The count of numbers in a part, or a negative status. It depends on the options, and changes
 * during a solve, so ask just before you save. Store the count that you saved with, and restore
 * with it. */
int64_t bl_solver_part_size(bl_solver *solver, bl_part part);

/* A solver with the same problem and options that restores both parts goes on to the same bits. x
 * alone also fits another graph with the same variables, such as one for new tasks. */
bl_status bl_solver_save(bl_solver *solver, bl_part part, double *numbers, int64_t count);
bl_status bl_solver_restore(bl_solver *solver, bl_part part, const double *numbers, int64_t count);

/* Chooses the automatic steps again at the current x. bl_solver_step does so when x has moved far.
 * Any run does after new data, unless x has moved too, as in a training loop, and a quick test
 * finds the steps still fit. In a loop of your own they otherwise stay until you call this, between
 * line searches. */
bl_status bl_solver_choose_steps(bl_solver *solver);

/* Compares the hypergradient at the current x with central differences, along a few directions, of
 * the function that the method differentiates. `error` is relative to the hypergradient's norm, so
 * check away from a minimum. Expect under 1e-6 in double and 1e-2 in float, except at a kink. */
bl_status bl_solver_check(bl_solver *solver, double *error);

/* Tests, locally and numerically, what the result at the current x rests on: whether y_K solves the
 * lower level, whether phi_K has settled, and whether the lower level has one solution. It costs up
 * to a few dozen runs of the inner steps. Its findings last until x, the graph, or an option that
 * affects results changes.
 */
bl_status bl_solver_diagnose(bl_solver *solver);

/* The findings as sentences, by index from 0, and NULL past the last. Notes tell what was chosen
 * and measured; warnings tell why the result may be wrong. */
const char *bl_solver_note(const bl_solver *solver, int index);
const char *bl_solver_warning(const bl_solver *solver, int index);

/* A line on what was recognised in the problem, and which driver solves it. The text lasts until
 * the next such call. */
bl_status bl_solver_plan(bl_solver *solver, const char **text);

/* Times one hypergradient of the first task, and describes it for people to read: the tape, the
 * compiled programs, what was hoisted and fused, and each kernel's time. The text lasts until the
 * next such call. x, y and all results stay as they are. */
bl_status bl_solver_profile(bl_solver *solver, const char **text);

typedef enum bl_stat {
    BL_STAT_ITERATIONS = 0,         /* outer steps taken */
    BL_STAT_UPPER = 1,              /* F(x, y_K) */
    BL_STAT_LOWER = 2,              /* f(x, y_K), plus g if there is one */
    BL_STAT_HYPERGRADIENT_NORM = 3, /* the 2-norm of the hypergradient */
    BL_STAT_LOWER_STEP = 4,         /* s_l, s_u and alpha in step K, as given or as chosen */
    BL_STAT_UPPER_STEP = 5,
    BL_STAT_ALPHA = 6,
    BL_STAT_TAPE_BYTES = 7, /* the memory that holds one task's recorded steps */

    /* From bl_solver_diagnose. */
    BL_STAT_SINGLETON = 8,       /* 1 for one lower-level solution, 0 for many, NaN for unknown */
    BL_STAT_RHG_BIASED = 9,      /* 1 when another solution than descent's has a lower F, else 0 */
    BL_STAT_LOWER_RESIDUAL = 10, /* the norm of the lower level's (proximal) gradient at y_K */
    BL_STAT_LOWER_DISTANCE = 11, /* from y_K to the solution that descent reaches from it */
    BL_STAT_UPPER_CHANGE = 12,   /* phi_2K - phi_K */
    BL_STAT_SOLVED_UPPER = 13,   /* F at the solution of the lower level that is next to y_K */

    BL_STAT_UPPER_ERROR =
        14,             /* after a solve with K = auto: how far F may be from a local minimum */
    BL_STAT_STEPS = 15, /* K; with auto, the iterations of the last solve of the lower level */

    /* From branch and bound, also during a solve. */
    BL_STAT_UPPER_BOUND = 16, /* no x has a better F than this, which may be infinite */
    BL_STAT_GAP = 17,         /* from F to that bound, over the larger of their sizes */
    BL_STAT_PROVED = 18       /* 1 when x is proved to be the global optimum, else 0 */
} bl_stat;

/* A figure from the last run; NaN when there is none. */
double bl_solver_stat(const bl_solver *solver, bl_stat which);

#ifdef __cplusplus
}
#endif

#endif
