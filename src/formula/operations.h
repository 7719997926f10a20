/* The operators and the functions of the language. */
#ifndef BILEVEL_FORMULA_OPERATIONS_H
#define BILEVEL_FORMULA_OPERATIONS_H

#include "formula/parser.h"

/* The operator "-" with one operand negates. The arguments go in, and the result comes out in the
 * first of them. `at` is where the operator or the function's name stands. */
bl_status apply_operation(parser *p, span name, const char *at, int32_t count, operand *arguments);

bool is_function(span name);

/* Fails for a name that is called but is no function. */
bl_status refuse_function(parser *p, span name);

#endif
