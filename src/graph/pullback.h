/* Reverse-mode differentiation, as a transform that adds nodes to a graph. */
#ifndef BILEVEL_GRAPH_PULLBACK_H
#define BILEVEL_GRAPH_PULLBACK_H

#include "graph/values.h"

/* Marks the roots and all that they depend on, looking past no node that `stop` marks. Both arrays
 * have an entry for each node; `stop` may be NULL. */
void graph_mark(const bl_graph *graph, value_list roots, const bool *stop, bool *marked);

/* Pulls a seed for each output back to the targets, which count as independent of each other. A
 * seed may be BL_NONE for zero, and so is the cotangent of a target that nothing reaches. Appends
 * one cotangent for each target. */
bl_status graph_pullback(bl_graph *graph, value_list outputs, const bl_value *seeds,
                         value_list targets, value_array *cotangents);

/* Around a pullback, for values that all processes have alike; see across.c. */
bl_value share_of_seed(bl_graph *graph, bl_value seed);
bl_value sum_of_shares(bl_graph *graph, bl_value share);

/* `cotangent`, or zeros in the shape of `of` when it is BL_NONE. */
bl_value or_zeros(bl_graph *graph, bl_value cotangent, bl_value of);

#endif
