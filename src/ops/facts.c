/* The calculus of facts. */
#include "ops/facts.h"

facts facts_constant(double low, double high)
{
    facts made = facts_within(low, high);
    made.degree = CONSTANT;
    made.rises = made.falls = made.is_convex = made.is_concave = made.is_smooth = true;
    made.has_convex_root = made.has_convex_log = low >= 0;
    return made;
}

facts facts_composed(curve function, facts a)
{
    facts made = facts_within(function.low, function.high);
    const bool is_affine = a.degree <= AFFINE;
    const int way = function.slope * function.bend;
    const bool keeps_bend = way > 0 ? a.is_convex : way < 0 && a.is_concave;
    made.is_positive |= function.is_positive;
    made.rises = function.slope > 0 ? a.rises : function.slope < 0 && a.falls;
    made.falls = function.slope > 0 ? a.falls : function.slope < 0 && a.rises;
    made.is_convex = function.bend > 0 && (is_affine || keeps_bend);
    made.is_concave = function.bend < 0 && (is_affine || keeps_bend);
    made.is_smooth = a.is_smooth && !function.has_kink;
    if ((made.is_convex || made.is_concave) && !function.has_kink)
        made.strict = is_affine ? a.determined : a.strict;
    return made;
}

facts facts_negated(facts a)
{
    facts made = facts_within(-a.high, -a.low);
    made.degree = a.degree;
    made.rises = a.falls;
    made.falls = a.rises;
    made.is_convex = a.is_concave;
    made.is_concave = a.is_convex;
    made.is_smooth = a.is_smooth;
    made.determined = a.determined;
    made.strict = a.strict;
    return made;
}

facts facts_either(facts a, facts b)
{
    const bool is_convex = a.is_convex && b.is_convex;
    const bool is_concave = a.is_concave && b.is_concave;
    const degree most = a.degree > b.degree ? a.degree : b.degree;
    return (facts){fmin(a.low, b.low),
                   fmax(a.high, b.high),
                   a.is_positive && b.is_positive,
                   most,
                   a.rises && b.rises,
                   a.falls && b.falls,
                   is_convex,
                   is_concave,
                   a.is_smooth && b.is_smooth,
                   a.has_convex_root && b.has_convex_root,
                   a.has_convex_log && b.has_convex_log,
                   most <= AFFINE ? a.determined | b.determined : 0,
                   is_convex || is_concave ? a.strict | b.strict : 0,
                   false};
}

facts facts_sum(facts a, facts b)
{
    facts made = facts_either(a, b);
    const facts range = facts_within(a.low + b.low, a.high + b.high);
    made.low = range.low;
    made.high = range.high;
    made.is_positive =
        made.low > 0 || (fmin(a.low, b.low) >= 0 && (a.is_positive || b.is_positive));
    made.determined = a.degree == CONSTANT || b.degree == CONSTANT ? made.determined : 0;
    return made;
}

/* An infinite end is never reached, so 0 times it is 0. */
static double times(double a, double b)
{
    return a == 0 || b == 0 ? 0 : a * b;
}

facts facts_product(facts a, facts b)
{
    const double ends[] = {times(a.low, b.low), times(a.low, b.high), times(a.high, b.low),
                           times(a.high, b.high)};
    const facts factor = a.degree == CONSTANT ? a : b;
    const facts other = a.degree == CONSTANT ? b : a;
    const bool is_nonzero = factor.is_positive || factor.high < 0;
    facts made = {.degree = (degree)fmin(a.degree + b.degree, ANY_DEGREE)};
    if (factor.degree == CONSTANT && side_of(factor) != 0)
        made = side_of(factor) > 0 ? other : facts_negated(other);
    made.low = fmin(fmin(ends[0], ends[1]), fmin(ends[2], ends[3]));
    made.high = fmax(fmax(ends[0], ends[1]), fmax(ends[2], ends[3]));
    made.is_positive = made.low > 0 || (a.is_positive && b.is_positive);
    made.is_convex |= made.degree <= AFFINE;
    made.is_concave |= made.degree <= AFFINE;
    made.is_smooth = a.is_smooth && b.is_smooth;
    made.determined = is_nonzero ? made.determined : 0;
    made.strict = is_nonzero ? made.strict : 0;
    made.is_run = false;
    return made;
}

facts facts_total(facts a, double count)
{
    a.low = times(a.low, count);
    a.high = times(a.high, count);
    a.determined = 0;
    a.is_run = false;
    return a;
}

facts facts_picked(facts a)
{
    a.determined = a.strict = 0;
    a.is_run = false;
    return a;
}

facts moved_structure(const structure_args *args)
{
    facts made = args->in[0];
    made.is_run &= args->node->op->is_view;
    return made;
}

facts picked_structure(const structure_args *args)
{
    return args->in[1].degree == CONSTANT ? facts_picked(args->in[0])
                                          : facts_within(args->in[0].low, args->in[0].high);
}

/* Any number of terms may be added, and none. */
facts bilinear_structure(const structure_args *args)
{
    const facts terms = facts_picked(facts_product(args->in[0], args->in[1]));
    return facts_total(facts_either(terms, facts_constant(0, 0)), INFINITY);
}
