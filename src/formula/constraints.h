/* The lines that state a constraint. */
#ifndef BILEVEL_FORMULA_CONSTRAINTS_H
#define BILEVEL_FORMULA_CONSTRAINTS_H

#include "formula/parser.h"

/* Whether the line that starts at the next token, "upper" or "lower", goes on with "subject to". */
bool starts_constraint(const parser *p);
bl_status parse_constraint(parser *p);

#endif
