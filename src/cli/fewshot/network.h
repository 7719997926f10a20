/* One few-shot task as a graph: four blocks of convolution, batch norm and ReLU, and a head. */
#ifndef CLI_FEWSHOT_NETWORK_H
#define CLI_FEWSHOT_NETWORK_H

#include <bilevel/bilevel.h>

#include <stdbool.h>

typedef struct network_spec {
    bl_dtype dtype;
    bool adapts_all; /* y is the whole network and x its start; else y is the head and x the rest */
    bool transductive; /* the queries take their own batch statistics, not the support set's */
    bool is_plain;     /* a stored shape, with no pooling, normalised features or decay */
    int ways;
    int learned_outputs; /* of a head whose start is in x, at least `ways`; 0 starts it at zero */
    int64_t support_rows, query_rows;
    int64_t batch_rows; /* of the support set in each inner step; 0 for all */
    int64_t steps;      /* K */
    uint64_t seed;      /* of the starting weights and the batches */
    bool is_shared;     /* the processes share its tasks */
} network_spec;

typedef struct network {
    network_spec spec;
    bl_graph *graph;
    bl_value support, support_labels, queries, query_labels;
    bl_value logits; /* of the queries */
} network;

/* A fault shows as the graph's error. */
network network_create(const network_spec *spec);
void network_destroy(network *self);

#endif
