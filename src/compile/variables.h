/* A list of input tensors that the solver treats as one flat vector of doubles. */
#ifndef BILEVEL_COMPILE_VARIABLES_H
#define BILEVEL_COMPILE_VARIABLES_H

#include "compile/program.h"
#include "core/archive.h"

typedef struct variables {
    const bl_graph *graph;
    value_array values;
    int64_t size;
    void *block; /* that holds the next two */
    double *numbers;
    void *reals;       /* the same in the graph's type, for programs to read */
    uint64_t *changes; /* counts the stores that changed them; may be NULL */
} variables;

/* The graph's inputs of one role, in order of declaration. Programs must be fed these. */
bl_status variables_find(variables *found, bl_graph *graph, input_role role);
void variables_feed(const variables *list, workspace *space);

/* New inputs, in the shapes of others or as scalars. Programs find these by themselves. */
bl_status variables_like(variables *made, bl_graph *graph, value_list others, input_role role,
                         const char *name);
bl_status variables_scalars(variables *made, bl_graph *graph, int count, const char *name);

/* The same for inputs that the caller has added and listed. */
bl_status variables_bind(variables *list, bl_graph *graph);

void variables_free(variables *owned);

/* Stores all the numbers, or `count` of them from `offset` on. */
void variables_store(variables *list, const double *numbers);
void variables_store_part(variables *list, int64_t offset, const double *numbers, int64_t count);

void variables_clear(variables *list);
void archive_variables(archive *stored, const char *name, variables *list);

typedef struct direction_text {
    char text[112];
} direction_text;

/* Names the largest element of a far-off x or y, as in "y[2] goes to -inf". */
direction_text describe_direction(const variables *list, const double *numbers);

#endif
