/* Formulas in the step number, for the options that take them. */
#ifndef BILEVEL_FORMULA_FORMULA_H
#define BILEVEL_FORMULA_FORMULA_H

#include "core/fault.h"

#include <bilevel/graph.h>

/* Builds `text`, such as "0.5/k", with `k` standing for the name k. A fault in the text is
 * BL_BAD_OPTION, with the column and a hint, and leaves the graph without an error. */
bl_status formula_in_k(bl_graph *graph, const char *text, bl_value k, bl_value *formula,
                       fault *failure);

#endif
