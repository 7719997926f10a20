/* The parts that ops' structure rules are made of: those of disciplined convex programming (Grant,
 * Boyd and Ye, 2006), with intervals in place of signs. */
#ifndef BILEVEL_OPS_FACTS_H
#define BILEVEL_OPS_FACTS_H

#include "graph/graph.h"

#include <math.h>

/* A function of one number, over the interval of its operand. */
typedef struct curve {
    double low, high;
    int slope, bend; /* the signs of its first two derivatives, or 0 where they are not known */
    bool is_positive;
    bool has_kink; /* and is straight beside it, so that nothing is strict */
} curve;

static inline facts facts_within(double low, double high)
{
    return (facts){isnan(low) ? -INFINITY : low, isnan(high) ? INFINITY : high, low > 0,
                   .degree = ANY_DEGREE};
}

facts facts_constant(double low, double high);

/* The sign of the slope of |a|. */
static inline int side_of(facts a)
{
    return a.low >= 0 ? 1 : a.high <= 0 ? -1 : 0;
}

facts facts_composed(curve function, facts a);
facts facts_negated(facts a);
facts facts_sum(facts a, facts b);
facts facts_product(facts a, facts b);

/* Of a value whose elements are each one of a's, or one of b's. */
facts facts_either(facts a, facts b);

/* Of sums of so many of a's elements each, which use them all. */
facts facts_total(facts a, double count);

/* Of only some of a's elements. */
facts facts_picked(facts a);

/* Rules that several ops share: for one that keeps every element, for one that picks some by fixed
 * indices, and for one that is linear in each of two operands. */
structure_rule moved_structure, picked_structure, bilinear_structure;

#endif
