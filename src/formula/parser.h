/* The state of one parse, and the help that all its parts need with operands. */
#ifndef BILEVEL_FORMULA_PARSER_H
#define BILEVEL_FORMULA_PARSER_H

#include "formula/lexer.h"
#include "formula/names.h"

#include <bilevel/ops.h>

#include <math.h>

typedef struct parser {
    source *in;
    lexer tokens;
    bl_graph *graph;
    name_table *names;
    name_table constraints; /* those that are named, each with its index as a number */
    int constraint_count;
    const char *name_advice; /* for an unknown name that is near no known one */
    literal *newest_literal;
    struct term *terms;
    int32_t term_count, term_capacity;
    bool maximizes_lower;
} parser;

/* Defines the constants and reads the first token. Release the parser even after a failure. */
bl_status parser_start(parser *p, source *in, bl_graph *graph, name_table *names,
                       const char *name_advice);
void parser_release(parser *p);

/* The kind of the token so far past the next, if it has this text or that is NULL; else TOKEN_END.
 */
int parser_peek(const parser *p, int distance, const char *text);

/* Fails when the name is taken. */
bl_status parser_require_new(parser *p, span name);

/* Defines a name that stands in the text, and puts its meaning into the graph. */
bl_status parser_define(parser *p, span name, operand *meaning);

/* Turns the graph's sticky error, if it has one, into a fault at `at` that ends with `hint`. */
bl_status parser_check(parser *p, const char *at, const char *hint);

static inline operand number_operand(double number, const char *at)
{
    return (operand){.number = number, .at = at};
}

static inline operand value_operand(bl_value value, const char *at)
{
    return (operand){.value = value, .number = NAN, .at = at};
}

/* Puts the operand into the graph, unless it is there. */
bl_value operand_value(parser *p, operand *of);

shape operand_shape(const parser *p, const operand *of);

/* Reads a length or an index. `what` names it in messages. */
bl_status operand_whole_number(parser *p, const operand *of, const char *what, int64_t *number);

#endif
