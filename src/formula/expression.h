/* Parsing one expression into the graph. */
#ifndef BILEVEL_FORMULA_EXPRESSION_H
#define BILEVEL_FORMULA_EXPRESSION_H

#include "formula/parser.h"

/* Reads from the next token up to the first that cannot go on with the expression. */
bl_status parse_expression(parser *p, operand *result);

#endif
