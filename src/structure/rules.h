/* The facts of one node, from those of the nodes before it. */
#ifndef BILEVEL_STRUCTURE_RULES_H
#define BILEVEL_STRUCTURE_RULES_H

#include "graph/graph.h"

facts node_facts(const bl_graph *graph, const node *at, const facts *by_node, bool trusts_smooth);

#endif
