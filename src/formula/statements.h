/* Parsing a whole problem file. */
#ifndef BILEVEL_FORMULA_STATEMENTS_H
#define BILEVEL_FORMULA_STATEMENTS_H

#include "formula/contents.h"

/* Fills `parsed`, which holds an empty graph. Release it even after a failure. */
bl_status parse_statements(source *in, contents *parsed);

#endif
