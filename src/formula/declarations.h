/* The lines that define a name. Each function starts at the line's first word. */
#ifndef BILEVEL_FORMULA_DECLARATIONS_H
#define BILEVEL_FORMULA_DECLARATIONS_H

#include "formula/contents.h"
#include "formula/parser.h"

bl_status parse_upper(parser *p, contents *parsed);
bl_status parse_lower(parser *p, contents *parsed);
bl_status parse_data(parser *p, contents *parsed);
bl_status parse_let(parser *p, contents *parsed);
bl_status parse_report(parser *p, contents *parsed);

#endif
