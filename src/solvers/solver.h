/* The inside of a solver. */
#ifndef BILEVEL_SOLVERS_SOLVER_H
#define BILEVEL_SOLVERS_SOLVER_H

#include "solvers/lanczos.h"
#include "solvers/model.h"

#include <bilevel/solver.h>

/* How much is known at the current x; each includes those before it. */
typedef enum knowledge {
    KNOWS_NOTHING,
    KNOWS_VALUES,
    KNOWS_GRADIENT
} knowledge;

/* The steps that the solver chose, and what from. */
typedef struct choice {
    bool is_made;
    double setting[SETTING_COUNT];
    spectrum lower, upper; /* of the Hessians in y */
    double *at;            /* the x that they were chosen at */
    double *room;
} choice;

typedef struct optimizer {
    const char *name;
    int64_t (*memory_size)(int64_t size); /* in doubles, which start as zeros */
    /* Finds the hypergradient known at x, and leaves it known at the next. */
    bl_status (*step)(bl_solver *solver, double *memory);
} optimizer;

extern const optimizer optimizer_gd, optimizer_adam, optimizer_lbfgs;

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

    int64_t size; /* of x, and of the next four */
    double *x, *gradient, *low, *high, *last_good;
    double *y;
    knowledge knows;
    double upper, lower, schedule[SCHEDULE_COUNT];

    int64_t iterations;
    const optimizer *optimizer;
    double *optimizer_memory;

    reader *readers;
    int32_t reader_count, reader_capacity;
};

/* Compiles if need be, and notices new data. */
bl_status solver_ready(bl_solver *solver);

/* Runs the inner steps at x, unless as much is known already. */
bl_status solver_learn(bl_solver *solver, knowledge wanted);

/* Call after changing x. */
void solver_moved(bl_solver *solver);

/* Runs the tape with the steps as they are chosen. */
bl_status solver_run(bl_solver *solver, int64_t steps, knowledge wanted);

/* Chooses those of s_l, s_u and alpha that are automatic, at the current x. */
bl_status choose_steps(bl_solver *solver);

/* Chooses again if x has moved far, and then makes the optimiser forget if the steps changed. */
bl_status revisit_steps(bl_solver *solver, bool however_near);

/* Moves a point to the nearest one in X. */
bl_status solver_project(bl_solver *solver, double *point);

/* Moves x by `distance` times `direction`, projects it, and finds the hypergradient there. */
bl_status solver_try(bl_solver *solver, const double *from, double distance,
                     const double *direction);

void forget_optimizer(bl_solver *solver);
void forget_readers(bl_solver *solver);

#endif
