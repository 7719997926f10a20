/* Data that is mostly zeros gets a sparse twin, which products use in its place. */
#ifndef BILEVEL_OPS_SPARSE_TWINS_H
#define BILEVEL_OPS_SPARSE_TWINS_H

#include "graph/values.h"

typedef struct sparse_twins {
    value_array dense, sparse;
    bool has_batches;  /* whose rows could not be picked from strips */
    uint64_t revision; /* of the data that the twins hold, plus one */
} sparse_twins;

/* Rewrites the objectives of a solver's copy of a graph. Failures stick to it. */
void twins_find(sparse_twins *found, bl_graph *graph);

/* Call when the data may have changed. */
bl_status twins_refresh(sparse_twins *twins, bl_graph *graph, fault *failure);

void twins_free(sparse_twins *owned);

#endif
