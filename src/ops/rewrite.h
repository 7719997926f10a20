/* Building a value again with some of its parts changed. */
#ifndef BILEVEL_OPS_REWRITE_H
#define BILEVEL_OPS_REWRITE_H

#include "graph/values.h"

/* Gives what is to stand for a node, from its copy on the rewritten operands. */
typedef bl_value rewrite_rule(bl_graph *graph, const node *original, bl_value copy, void *context);

/* `root` with each of `from` replaced by its twin in `to`, and the rule, if any, applied to all
 * else. */
bl_value rewrite(bl_graph *graph, bl_value root, value_list from, const bl_value *to,
                 rewrite_rule *rule, void *context);

/* The same for several roots, whose images it appends. */
void rewrite_all(bl_graph *graph, value_list roots, value_list from, const bl_value *to,
                 value_array *images);

/* Some rows of `a`, computed from just those rows of what it is made of. Unless `sources` is NULL,
 * it gets the roles of the values whose rows are picked in the end. */
bl_value gather_early(bl_graph *graph, bl_value a, bl_value rows, unsigned *sources);

#endif
