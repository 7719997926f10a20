/* The nonsmooth part of the lower level: g, its proximal map, and the bounds on y. */
#ifndef BILEVEL_SOLVERS_PROBLEM_PROX_H
#define BILEVEL_SOLVERS_PROBLEM_PROX_H

#include "graph/values.h"

/* Each takes a lower variable. One without such a part adds 0 to g, and leaves a point as it is. */
bl_value penalty_term(bl_graph *graph, bl_value y);
bl_value curved_penalties(bl_graph *graph, bl_value y); /* the squares and the groups alone */
bl_value proximal_map(bl_graph *graph, bl_value y, bl_value point, bl_value step);
bl_value within_bounds(bl_graph *graph, bl_value y, bl_value point);

/* Appends the bounds of any variables in their full shapes, infinite where there are none. */
void push_bounds(bl_graph *graph, value_list variables, value_array *low, value_array *high);

/* The same for the weights of one kind of penalty. Each element of a group has the group's. */
void push_weights(bl_graph *graph, value_list variables, bl_penalty kind, value_array *weights);

/* A copy, since building may move the graph's inputs. */
static inline graph_input declaration_of(const bl_graph *graph, bl_value variable)
{
    return *input_of(graph, graph_find(graph, variable));
}

#endif
