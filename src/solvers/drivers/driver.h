/* A driver runs a whole solve. It owns its state, and shares only the job. */
#ifndef BILEVEL_SOLVERS_DRIVERS_DRIVER_H
#define BILEVEL_SOLVERS_DRIVERS_DRIVER_H

#include "solvers/hypergradient/hypergradient.h"

#include <stdio.h>

typedef struct job job;

/* What has happened between a driver's steps. */
typedef enum event {
    X_WILL_CHANGE, /* by the user's hand */
    START_CHANGED, /* of y */
    DATA_CHANGED,
    MEMBER_CHANGED,  /* of a batch, so nothing may carry over; only the nested driver is told */
    RESULTS_CHANGED, /* by an option, which outdates the optimiser too */
    MEND_ASKED,      /* by the verdict: x has moved, and the job offers a y */
    OPTIMIZER_CHANGED,
    THREADS_CHANGED,
    EVALUATION_ASKED, /* by the user, who gets no earlier or rough one */
    STEP_SIZES_ASKED
} event;

/* Each function takes the driver's state, which starts as zeros. */
typedef struct driver {
    const char *name;
    /* Why it does not suit a job whose model is open, as a clause; or NULL. */
    const char *(*why_not)(job *work);
    size_t state_size;
    int64_t usual_iterations;  /* unless the option is set; 0 for the option's default */
    bool evaluates_on_request; /* its steps leave F and y unknown */
    bool trains;               /* the lower level, which it never solves */
    bool reads_coefficients;   /* so it alone takes whole numbers, and new data may not suit it */

    /* Closes the model. It is released even when this fails. */
    bl_status (*build)(void *state, job *work);
    void (*release)(void *state);
    bl_status (*notice)(void *state, event what);

    /* Fills in the job's results at its x. */
    bl_status (*evaluate)(void *state, knowledge wanted);

    /* Before a solve's first callback; may be NULL. */
    bl_status (*begin)(void *state);

    /* Takes one iteration and returns BL_OK, or returns how the solve ends. Unless it `may_move`,
     * it only tests for an end. */
    bl_status (*step)(void *state, bool may_move);

    /* Saves or loads all that later steps depend on. */
    bl_status (*transfer)(void *state, archive *stored);

    bl_status (*explain)(void *state, diagnosis *found);
    bl_status (*check)(void *state, double *error); /* NULL if it has no hypergradient */
    bl_status (*profile)(void *state, FILE *text);

    /* What it knows of the problem, for the plan; NULL for what the rules of structure tell. */
    void (*describe)(void *state, char *text, size_t size);
} driver;

/* auto.c: the first driver that suits, or NULL and a failure. */
const driver *driver_for(job *work);

#endif
