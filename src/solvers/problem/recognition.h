/* What a problem provably is, read from its graph and its data. A false flag means "not known". */
#ifndef BILEVEL_SOLVERS_PROBLEM_RECOGNITION_H
#define BILEVEL_SOLVERS_PROBLEM_RECOGNITION_H

#include "solvers/problem/blocks.h"

/* f + g and the lower constraints, as functions of y. */
typedef struct follower_kind {
    degree degree;
    bool has_convex_set;
    bool is_convex; /* so a local solution is a best response */
    bool is_strict; /* so there is only one */
    bool has_kink;  /* in f itself, or in a constraint */
} follower_kind;

/* It starts as zeros. */
typedef struct recognition {
    structure facts;
    value_array weights; /* what depends on x alone, and multiplies something in y */
    double *ends;        /* the range of each, at some x */
    bool is_made;
    follower_kind follower; /* at every x */
    bool is_convex_program; /* phi is convex, so a local optimum is the global one */
    double least_upper;     /* that F can be, or -infinity */
    split blocks[2];        /* by bl_level; see blocks_of */
} recognition;

void recognition_free(recognition *known);

/* Makes sure of the model's `known`, for the data that is bound now. */
bl_status recognise(struct model *of);

/* The follower at the model's x, of which more may be known than at every x. */
bl_status follower_at_x(struct model *of, follower_kind *kind);

/* Whether it would be convex there if its smooth parts were, such as y'Sy. */
bl_status has_convex_kinks(struct model *of, bool *has);

/* The follower wherever its weights are positive. The model need not be closed. */
bl_status follower_at_positive_weights(struct model *of, follower_kind *kind);

/* A sentence on what is known. */
bl_status describe_problem(struct model *of, char *text, size_t size);

#endif
