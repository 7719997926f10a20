/* A job: one problem, its x, what is known at that x, and the driver at work on it. */
#ifndef BILEVEL_SOLVERS_DRIVERS_JOB_H
#define BILEVEL_SOLVERS_DRIVERS_JOB_H

#include "solvers/drivers/driver.h"
#include "solvers/problem/rows.h"

struct job {
    request asked;
    poller poll;
    fault failure;
    void (*init)(job *made, const bl_graph *graph); /* makes another, with the default options */
    const driver *(*pick)(const job *work);

    /* These outlast a change of driver. */
    double *x;
    int64_t size, declared_size; /* of x, with and without what the method adds */
    int64_t iterations;
    bool is_written;       /* x is, by the user, and may lie outside X */
    bl_value last_written; /* the lower variable whose start was */
    bool is_solving;       /* so results between steps may be rough */

    uint64_t problem_revision, data_revision; /* of the graph, as last seen */
    const named_method *method;
    model model;
    lower_level lower;
    feasible_set set;
    vector_space space;   /* of x */
    dense_rows rows;      /* see job_rows */
    const driver *driver; /* NULL until it is built */
    void *state;

    /* The results at x. */
    knowledge knows;
    bool is_put_off; /* they count as known, and are computed on request */
    outcome last;
    double upper; /* F, without the terms of upper constraints */
    struct {
        double error; /* in F, or NaN */
        bool has_converged, is_in_doubt;
    } end;
    diagnosis diagnosis;
};

/* Compiles if need be, and notices new data. */
bl_status job_ready(job *self);

/* Tells the driver, if there is one. */
bl_status job_notify(job *self, event what);

/* Evaluates at x, unless as much is known already. */
bl_status job_evaluate(job *self, knowledge wanted);

/* Call after changing x, or anything else that the results depend on. */
void job_moved(job *self);
void job_forget_results(job *self);

/* The first has the next run compile again. The second also forgets x and the starts of y. */
void job_forget_driver(job *self);
void job_reset(job *self);

bl_status job_write_start(job *self, bl_value lower, const double *numbers);

/* Moves the model's x to the declared start, until `job_return`. */
bl_status job_visit_start(job *self);
bl_status job_return(job *self, bl_status status);

/* Makes sure of `rows`, for a problem that suits them. */
bl_status job_rows(job *self);

bl_status job_step(job *self);
bl_status job_solve(job *self, int (*callback)(void *user), void *user);

#endif
