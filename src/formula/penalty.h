/* Recognising weighted sums of l1, sumsq and group_l2, and declaring one of them as g. */
#ifndef BILEVEL_FORMULA_PENALTY_H
#define BILEVEL_FORMULA_PENALTY_H

#include "formula/parser.h"

/* As apply_operation, and sets the result's `term` when it is such a sum. */
bl_status apply_tracking_penalties(parser *p, span name, const char *at, int32_t count,
                                   operand *arguments);

/* Does nothing for a g that is no such sum, which belongs to f. */
bl_status declare_penalties(parser *p, const operand *g);

#endif
