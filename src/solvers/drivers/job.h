/* A job: one problem, its x, what is known at that x, and the driver at work on it. */
#ifndef BILEVEL_SOLVERS_DRIVERS_JOB_H
#define BILEVEL_SOLVERS_DRIVERS_JOB_H

#include "solvers/drivers/driver.h"
#include "solvers/lower/solve.h"
#include "solvers/problem/rows.h"

struct job {
    request asked;
    poller poll;
    fault failure;
    void (*init)(job *made, const bl_graph *graph); /* makes another, with the default options */
    const driver *(*pick)(job *work);

    /* These outlast a change of driver. */
    double *x;
    int64_t size, declared_size; /* of x, with and without what the method adds */
    int64_t iterations;
    int64_t call_began_at; /* the iterations before this solve, or the one that is resumed */
    int64_t mends;         /* of answers to this problem that failed the verdict */
    bool is_resumed;       /* progress was restored since the last solve */
    bool is_written;       /* x is, by the user, and may lie outside X */
    bl_value last_written; /* the lower variable whose start was */
    bool is_solving;       /* so results between steps may be rough */
    bool is_stepping, has_begun;
    bool has_new_data; /* since the driver was picked */
    bool is_scouting;  /* an end needs no certificate, since it may only be compared */

    uint64_t problem_revision, data_revision; /* of the graph, as last seen */
    const named_method *method;
    model model;
    lower_level lower;
    feasible_set set;
    vector_space space;   /* of x */
    dense_rows rows;      /* see job_rows */
    const driver *driver; /* NULL until it is built */
    void *state;
    bool solves_lower;       /* K is auto, and the steps are not the model */
    lower_solver checker;    /* the verdict's own */
    const double *offered_y; /* during MEND_ASKED */
    fault why_unsolved;      /* while steps stand in for a solve */

    /* The results at x. */
    knowledge knows;
    bool is_put_off; /* they count as known, and are computed on request */
    outcome last;
    double upper; /* F, without the terms of upper constraints */
    struct {
        double error;   /* in F, or NaN */
        double scale;   /* of the changes in F that matter */
        double bound;   /* on F at any x, or NaN */
        bool is_proved; /* as the global optimum */
        bool has_converged;
        bool is_certified;          /* as stationary */
        bool is_checked, is_judged; /* the results may be read, and the solve may end */
        fault doubt;                /* why x may not be the answer */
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

/* Moves the model's x to the anchor or the declared start, until `job_return`. */
bl_status job_visit_start(job *self);
bl_status job_return(job *self, bl_status status);

/* Makes sure of `rows`, for a problem that suits them. */
bl_status job_rows(job *self);

/* Takes all scales around this point from now on. */
bl_status job_anchor(job *self, const double *x, const double *y);

/* As job_ready, and projects an x that the user wrote. */
bl_status job_enter_set(job *self);

/* Fails a call that needs a solved lower level. */
bl_status job_fail_unsolved(job *self, const char *why);

static inline bool is_trained(const job *self)
{
    return self->driver && self->driver->trains;
}

static inline int64_t iterations_in_call(const job *self)
{
    return self->iterations - self->call_began_at;
}

#endif
