/* One decision tree, grown by Gini's impurity on features that were cut into bins. */
#ifndef BILEVEL_LABELS_TREE_H
#define BILEVEL_LABELS_TREE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    TREE_BINS = 256
};

typedef struct binned_sample {
    int64_t count, width;
    int32_t classes;
    int32_t *labels;
    uint8_t *bins; /* by column */
    double *cuts;  /* by column, TREE_BINS each: where a bin ends */
    double *odds;  /* of each column to be tried, summed up to it */
} binned_sample;

/* A fork's children lie side by side. A leaf has votes in their place. */
typedef struct tree_node {
    double cut;
    int32_t column; /* -1 in a leaf */
    int32_t first, end;
} tree_node;

typedef struct tree_vote {
    int32_t label;
    float share;
} tree_vote;

/* Both arrays are for free(), also after a failure. */
typedef struct tree {
    tree_node *nodes;
    tree_vote *votes;
} tree;

/* On some rows of the sample, which it reorders. Returns false without memory. */
bool tree_grow(tree *self, const binned_sample *sample, int32_t *rows, int32_t count,
               uint64_t seed);

/* Adds the shares of the classes in the row's leaf. */
void tree_add_votes(const tree *self, const double *row, double *shares);

#endif
