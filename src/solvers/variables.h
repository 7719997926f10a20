/* A list of input tensors that the solver treats as one flat vector of doubles. */
#ifndef BILEVEL_SOLVERS_VARIABLES_H
#define BILEVEL_SOLVERS_VARIABLES_H

#include "compile/program.h"

typedef struct variables {
    const bl_graph *graph;
    value_array values;
    int64_t size;
    char *reals; /* the vector in the graph's type, for programs to read */
} variables;

/* The graph's inputs of one role, in order of declaration. */
bl_status variables_find(variables *found, bl_graph *graph, input_role role);

/* New inputs, in the shapes of others. */
bl_status variables_like(variables *made, bl_graph *graph, const variables *others,
                         const char *name);

/* New scalar inputs. */
bl_status variables_scalars(variables *made, bl_graph *graph, int count, const char *name);

void variables_free(variables *owned);

/* Where a tensor starts in the vector, or -1 when it is not in the list. */
int64_t variables_offset(const variables *list, bl_value value);

void variables_store(variables *list, const double *numbers);
void variables_feed(const variables *list, workspace *space);

#endif
