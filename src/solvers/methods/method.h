/* A method: one inner step as a graph, and how the hypergradient follows from the steps. */
#ifndef BILEVEL_SOLVERS_METHODS_METHOD_H
#define BILEVEL_SOLVERS_METHODS_METHOD_H

#include "solvers/lower/lower.h"
#include "solvers/methods/joint_step.h"
#include "solvers/outer/optimizer.h"
#include "tape/stages.h"

/* What a step is built from. */
typedef struct inner_step {
    bl_graph *graph;
    bl_value F, f;
    bl_value schedule[SCHEDULE_COUNT];
    const model *model;
    recurrence *loop;
} inner_step;

typedef struct method {
    bl_value (*step)(inner_step *at, bl_value y); /* the next value of one tensor of y */
    int64_t (*replayed)(const options *settings);
    /* The hypergradient from y_K, in place of a replay. */
    bl_status (*implicit)(const linearised *at, double *gradient);
    /* What it takes for the hypergradient as K grows, if not the true one. */
    bl_status (*at_solution)(const linearised *at, double *gradient);
    /* What the tape differentiates in place of F. */
    bl_value (*surrogate)(inner_step *at);
    const option_def *const *options; /* its own, up to a NULL; read them with own_option */
    const optimizer_rules *optimizer; /* its own outer step, if it has one */
    const joint_rules *single;        /* of a single-loop method, which has none of the above */
    bool learns_start;                /* y_0 must depend on x */
    bool alters_descent;              /* so it cannot take the user's own step in its place */
    bool is_approximate;              /* its hypergradient is the gradient of nothing */
    bool searches;                    /* a solve goes on from other starts, if it can */
    bool reads_upper;                 /* the step uses F, and so s_u and alpha */
} method;

#define SINGLE_LOOP(...)                                                    \
    {                                                                       \
        .single = &(const joint_rules){__VA_ARGS__}, .is_approximate = true \
    }

typedef struct named_method {
    const char *name;
    const method *rules;
} named_method;

/* y after a step on the lower level alone. */
bl_value lower_update(inner_step *at, bl_value y);

/* The same, with another step size or another gradient of f. */
bl_value lower_update_by(inner_step *at, bl_value y, bl_value step, bl_value gradient);

/* What an inner optimiser steps against. It carries any moments, which start at 0. */
bl_value inner_direction(inner_step *at, inner_id inner, bl_value gradient);

/* Adds one tensor to the state that the steps carry. */
void carry(inner_step *at, bl_value state, bl_value start, bl_value next);

static inline int64_t replay_none(const options *settings)
{
    (void)settings;
    return 0;
}

static inline int64_t replay_all(const options *settings)
{
    return unrolled_steps(settings);
}

#endif
