/* What is known of every element of a value, as a function of some variables within their bounds.
 * A false flag only means "not known". A function counts as infinite outside its domain. */
#ifndef BILEVEL_GRAPH_FACTS_H
#define BILEVEL_GRAPH_FACTS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum degree {
    CONSTANT,
    AFFINE,
    QUADRATIC,
    ANY_DEGREE
} degree;

/* A bit for each element of the variables; or where they are many, for each variable. */
typedef uint64_t variable_set;

typedef struct facts {
    double low, high;
    bool is_positive; /* even if `low` is 0, as for exp */
    degree degree;
    bool rises, falls; /* or stays, with each element of the variables */
    bool is_convex, is_concave;
    bool is_smooth;
    bool has_convex_root, has_convex_log; /* as a sum of squares has, and one of exponentials */
    variable_set determined; /* which follow from the whole value, where that is affine */
    variable_set strict;     /* in which the sum of its elements is strictly convex or concave */
    bool is_run;             /* it is those of `determined` themselves, element by element */
} facts;

#endif
