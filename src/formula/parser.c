/* A parser's life, and the questions that its parts ask about operands. */
#include "formula/parser.h"

#include "core/number.h"

#include <stdlib.h>

#define PI 3.14159265358979323846

bl_status parser_start(parser *p, source *in, bl_graph *graph, name_table *names,
                       const char *name_advice)
{
    static const struct {
        const char *name;
        double number;
    } constants[] = {{"pi", PI}, {"π", PI}, {"inf", INFINITY}, {"∞", INFINITY}};
    *p = (parser){.in = in, .graph = graph, .names = names, .name_advice = name_advice};
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++) {
        const operand constant = number_operand(constants[i].number, NULL);
        if (!names_add(names, span_of(constants[i].name), &constant))
            return refuse_memory(in);
    }
    return lexer_start(&p->tokens, in);
}

void parser_release(parser *p)
{
    for (literal *each = p->newest_literal, *older; each; each = older) {
        older = each->older;
        free(each);
    }
    free(p->terms);
    names_release(&p->constraints);
}

int parser_peek(const parser *p, int distance, const char *text)
{
    source quiet = *p->in;
    lexer ahead = p->tokens;
    ahead.in = &quiet;
    for (; distance > 0; distance--)
        if (lexer_advance(&ahead) != BL_OK)
            return TOKEN_END;
    return !text || span_is(ahead.next.text, text) ? ahead.next.kind : TOKEN_END;
}

bl_status parser_require_new(parser *p, span name)
{
    const operand *earlier = names_find(p->names, name);
    if (!earlier)
        return BL_OK;
    if (!earlier->at)
        return refuse(p->in, name.start, "%s is a constant; choose another name",
                      span_print(name).text);
    return refuse(p->in, name.start, "%s is already defined on line %d", span_print(name).text,
                  source_place(p->in, earlier->at).line);
}

bl_status parser_define(parser *p, span name, operand *meaning)
{
    meaning->at = name.start;
    operand_value(p, meaning);
    TRY(parser_check(p, name.start, ""));
    return names_add(p->names, name, meaning) ? BL_OK : refuse_memory(p->in);
}

bl_status parser_check(parser *p, const char *at, const char *hint)
{
    switch (bl_graph_status(p->graph)) {
    case BL_OK:
        return BL_OK;
    case BL_NO_MEMORY:
        return refuse_memory(p->in);
    case BL_TOO_LARGE:
        return refuse_as(BL_TOO_LARGE, p->in, at, "%s", bl_graph_error(p->graph));
    default:
        return refuse(p->in, at, "%s%s", bl_graph_error(p->graph), hint);
    }
}

bl_value operand_value(parser *p, operand *of)
{
    const literal *array = of->literal;
    if (of->value == BL_NONE)
        of->value = array
                        ? bl_constant(p->graph, array->shape.rank, array->shape.dim, array->numbers)
                        : bl_scalar(p->graph, of->number);
    return of->value;
}

shape operand_shape(const parser *p, const operand *of)
{
    if (of->value == BL_NONE)
        return of->literal ? of->literal->shape : (shape){0};
    shape result = {.rank = bl_rank(p->graph, of->value)};
    for (int axis = 0; axis < result.rank; axis++)
        result.dim[axis] = bl_dim(p->graph, of->value, axis);
    return result;
}

bl_status operand_whole_number(parser *p, const operand *of, const char *what, int64_t *number)
{
    if (isnan(of->number))
        return refuse(p->in, of->at, "%s must be one constant number, such as 3 or n - 1", what);
    if (of->number != floor(of->number))
        return refuse(p->in, of->at, "%s must be a whole number, not %s", what,
                      number_print(of->number).text);
    if (fabs(of->number) > 1e18)
        return refuse_as(BL_TOO_LARGE, p->in, of->at, "%s is too large for %s",
                         number_print(of->number).text, what);
    *number = (int64_t)of->number;
    return BL_OK;
}
