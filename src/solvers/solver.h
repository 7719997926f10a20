/* The inside of a solver. */
#ifndef BILEVEL_SOLVERS_SOLVER_H
#define BILEVEL_SOLVERS_SOLVER_H

#include "solvers/krylov.h"
#include "solvers/model.h"

/* How much is known at the current x; each includes those before it. */
typedef enum knowledge {
    KNOWS_NOTHING,
    KNOWS_VALUES,
    KNOWS_GRADIENT
} knowledge;

/* The ends of the spectra of the Hessians in y, over all the points sampled. */
typedef struct curvatures {
    spectrum lower, upper;
} curvatures;

/* How the solver chose the automatic steps. */
typedef struct choice {
    bool is_made;
    curvatures sampled;
    double least_lower; /* the lowest curvature of f in any choice so far */
    int halvings;       /* of the steps, because the inner steps failed with them */
} choice;

enum {
    MAX_SENTENCES = 12
};

typedef struct sentences {
    int count;
    char text[MAX_SENTENCES][320];
} sentences;

typedef struct diagnosis {
    bool is_made;
    double singleton, rhg_biased, residual, distance, upper_change;
    sentences notes, warnings;
} diagnosis;

typedef struct optimizer {
    int64_t (*memory_size)(int64_t size); /* in doubles, which start as zeros */
    /* Finds the hypergradient known at x, and leaves it known at the next. */
    bl_status (*step)(bl_solver *solver, double *memory);
    bool searches; /* along a line, so phi_K must stay the function that it knows */
} optimizer;

extern const optimizer optimizer_gd, optimizer_adam, optimizer_lbfgs, optimizer_reptile;

/* A thread's share of a batch of tasks. */
typedef struct worker {
    tape tape;
    bl_task task;
} worker;

typedef struct reader {
    bl_value value;
    evaluator evaluator;
} reader;

struct bl_solver {
    const bl_graph *source;
    uint64_t problem_revision, data_revision; /* of the source, as last seen */
    options options;
    fault failure;

    model model;
    bool is_built;
    choice choice;
    diagnosis diagnosis;
    char *profile;

    int64_t declared_size; /* of x, when it was last laid out */
    int64_t size;          /* of x, and of each vector on the next line */
    double *x, *gradient, *low, *high, *last_good, *chosen_at;
    double *y;
    double *spare; /* vectors of y's size, for the solver's own computations */
    knowledge knows;
    double upper, lower, schedule[SCHEDULE_COUNT];

    int64_t iterations;
    double *optimizer_memory;

    task_source tasks;
    worker *workers;
    int worker_count;

    reader *readers;
    int32_t reader_count, reader_capacity;
};

/* Compiles if need be, and notices new data. */
bl_status solver_ready(bl_solver *solver);

/* Runs the inner steps at x, unless as much is known already. */
bl_status solver_learn(bl_solver *solver, knowledge wanted);

/* Call after changing x, or anything else that the results depend on. */
void solver_moved(bl_solver *solver);

/* Whether there is a diagnosis, and the graph has not changed since. */
bool diagnosis_holds(const bl_solver *solver);

/* Before x changes: with a warm start, lets the next run begin where the last one ended. */
void solver_keep_warm(bl_solver *solver);

/* Runs the tape with the steps as they are chosen, and leaves `knows` at nothing. */
bl_status solver_run(bl_solver *solver, int64_t steps, knowledge wanted);

/* The spare vectors, once reserved. A probe's result may run past one into the next. */
enum {
    SPARE_VECTORS = 12
};
bl_status reserve_spare(bl_solver *solver);

static inline double *spare_vector(const bl_solver *solver, int index)
{
    return solver->spare + (KRYLOV_VECTORS + index) * solver->model.y.size;
}

static inline bl_status probe(bl_solver *solver, probe_id which, const double *y, const double *v,
                              double *result)
{
    return model_probe(&solver->model, which, y, v, result, &solver->failure);
}

/* A probe that is linear in v, as a matrix at the stored y. `context` must outlive it. */
typedef struct probe_context {
    bl_solver *solver;
    probe_id which;
} probe_context;

linear_operator probe_operator(probe_context *context);

/* Widens `sampled` by the curvature at `centre` and at seeded points around it. Uses spare 0. */
bl_status sample_curvature(bl_solver *solver, const double *centre, bool with_upper,
                           curvatures *sampled);

static inline double steepness(spectrum ends)
{
    return -ends.lowest > ends.highest ? -ends.lowest : ends.highest;
}

/* Chooses those of s_l, s_u and alpha that are automatic, at the current x. */
bl_status choose_steps(bl_solver *solver);

/* Chooses again if x has moved far, or with `however_near` at all, and tells if the steps changed.
 */
bl_status revisit_steps(bl_solver *solver, bool however_near, bool *changed);

/* Whether the last run's y_K is worse for the lower level than it should be. Uses spares 0 to 2. */
bl_status fails_to_descend(bl_solver *solver, bool *fails);

/* Moves a point to the nearest one in X. */
void project_onto_x(const bl_solver *solver, double *point);
bool x_is_a_box(const bl_solver *solver);

/* Moves x by `distance` times `direction`, projects it, and finds the hypergradient there. */
bl_status solver_try(bl_solver *solver, const double *from, double distance,
                     const double *direction);

const optimizer *pick_optimizer(const bl_solver *solver);
bl_status reserve_optimizer(bl_solver *solver);
bool has_automatic_steps(const model *compiled);

/* The tasks in one run: 1 unless there is a loader and x is being trained. */
int64_t task_count(const bl_solver *solver);

/* Runs every task on a tape, and adds up F, f and, if any steps are differentiated, the gradient.
 */
bl_status run_batch(bl_solver *solver, int64_t steps, bool differentiate);

/* Runs the first task on the model's tape, and takes in none of its results. */
bl_status run_first_task(bl_solver *solver, bool differentiate);

void forget_workers(bl_solver *solver);
void forget_optimizer(bl_solver *solver);
void forget_readers(bl_solver *solver);

#endif
