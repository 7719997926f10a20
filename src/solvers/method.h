/* A method: one inner step as a graph, and how many of the steps are replayed. */
#ifndef BILEVEL_SOLVERS_METHOD_H
#define BILEVEL_SOLVERS_METHOD_H

#include "tape/stages.h"

/* What a step is built from. */
typedef struct inner_step {
    bl_graph *graph;
    const options *options;
    bl_value F, f;
    bl_value schedule[SCHEDULE_COUNT];
    recurrence *loop;
} inner_step;

typedef struct method {
    const char *name;
    bl_value (*step)(inner_step *at, bl_value y); /* the next value of one tensor of y */
    int64_t (*replayed)(const options *settings);
    bool reads_upper; /* the step uses F, and so s_u and alpha */
} method;

extern const method method_rhg, method_trhg, method_bda;

/* y after a step on the lower level alone. */
bl_value lower_update(inner_step *at, bl_value y);

/* Adds one tensor to the state that the steps carry. */
void carry(inner_step *at, bl_value state, bl_value start, bl_value next);

static inline int64_t replay_all(const options *settings)
{
    return settings->steps;
}

#endif
