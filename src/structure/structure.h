/* Reads what a value is from its graph, in one pass over the nodes. */
#ifndef BILEVEL_STRUCTURE_STRUCTURE_H
#define BILEVEL_STRUCTURE_STRUCTURE_H

#include "graph/values.h"

/* It starts as zeros. It scans the data once for each time that it is bound. */
typedef struct structure {
    facts *by_node;
    struct interval *data; /* by input */
    int32_t input_count;
    uint64_t data_revision; /* plus one */
    bool ignores_bounds;    /* set it for facts that hold everywhere */
    bool trusts_smooth;     /* set it to take all that is smooth for both convex and concave */
    variable_set all; /* the variables of the last pass; 0 if they are too many to tell apart */
} structure;

void structure_free(structure *self);

/* Values whose least and greatest elements are known, in pairs. */
typedef struct known_ranges {
    value_list values; /* in the order of the graph */
    const double *ends;
} known_ranges;

/* Finds the facts of the roots and all below them, as functions of the inputs with these roles.
 * Variables lie within their bounds. `known` may be NULL. */
bl_status structure_read(structure *self, const bl_graph *graph, value_list roots, unsigned roles,
                         const known_ranges *known, fault *failure);

static inline facts facts_of(const structure *self, bl_value value)
{
    return self->by_node[id_of(value)];
}

/* blocks.c: the elements of x and then y, in independent blocks. With one block there is no more
 * than the count. */
typedef struct split {
    int32_t count;
    int32_t *of_element; /* its block, or -1 */
    value_array terms;   /* that the sums are linear in */
    int64_t term_size;
    int32_t *of_term;    /* for each element of those, its block or -1 */
    double *term_values; /* room for them */
} split;

/* Each of the `sums` is then a sum of terms in one block each, and each element of the `rows` is in
 * one block. Only inputs with these roles count. Free it even when this fails. */
bl_status structure_split(bl_graph *graph, value_list sums, value_list rows, unsigned roles,
                          split *made, fault *failure);
void split_free(split *made);

#endif
