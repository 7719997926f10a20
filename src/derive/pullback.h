/* Reverse-mode differentiation, as a transform that adds nodes to a graph. */
#ifndef BILEVEL_DERIVE_PULLBACK_H
#define BILEVEL_DERIVE_PULLBACK_H

#include "graph/values.h"
#include "ops/ops.h"

/* Pulls a seed for each output back to the targets, which count as independent of each other. A
 * seed may be BL_NONE for zero, and so is the cotangent of a target that nothing reaches. Appends
 * one cotangent for each target. */
bl_status graph_pullback(bl_graph *graph, value_list outputs, const bl_value *seeds,
                         value_list targets, value_array *cotangents);

/* The same for one output, and one target that is an input or an anchor. */
bl_value pull_to_leaf(bl_graph *graph, bl_value output, bl_value seed, bl_value leaf);

/* Forward mode: appends each output's derivative along the directions, one for each input. */
bl_status graph_pushforward(bl_graph *graph, value_list outputs, value_list inputs,
                            const bl_value *directions, value_array *tangents);

/* `cotangent`, or zeros in the shape of `of` when it is BL_NONE. */
bl_value or_zeros(bl_graph *graph, bl_value cotangent, bl_value of);

#endif
