/* Parses the upper, lower, data and let lines: names, shapes, starts and bounds. */
#include "formula/declarations.h"

#include "core/memory.h"
#include "core/number.h"
#include "formula/expression.h"
#include "ops/sparse.h"

#include <bilevel/problem.h>
#include <stdlib.h>

enum {
    MAX_DECLARED_ELEMENTS = 1000000000
};

typedef struct declaration {
    span name;
    excerpt label;
    shape shape;
    bool has_shape;
} declaration;

static bl_status read_new_name(parser *p, declaration *made)
{
    TRY(lexer_advance(&p->tokens));
    if (p->tokens.next.kind != TOKEN_NAME)
        return lexer_refuse(&p->tokens, "a name");
    const span name = p->tokens.next.text;
    *made = (declaration){.name = name, .label = span_print(name)};
    if (span_is(name, "F") || span_is(name, "f") || span_is(name, "g"))
        return refuse(p->in, name.start, "F, f and g are the objectives; choose another name");
    TRY(parser_require_new(p, name));
    return lexer_advance(&p->tokens);
}

static bl_status refuse_size(parser *p, const declaration *made, const char *at)
{
    return refuse_as(BL_TOO_LARGE, p->in, at,
                     "%s is too large: the limits are %d axes and %d elements", made->label.text,
                     BL_MAX_RANK, MAX_DECLARED_ELEMENTS);
}

/* A matrix that may be sparse is held to the limit on each axis alone. */
static bl_status read_shape(parser *p, declaration *made, bool may_be_sparse)
{
    made->has_shape = p->tokens.next.kind == '[';
    if (!made->has_shape)
        return BL_OK;
    do {
        operand written;
        int64_t length;
        TRY(lexer_advance(&p->tokens));
        TRY(parse_expression(p, &written));
        TRY(operand_whole_number(p, &written, "a length", &length));
        if (length < 1)
            return refuse(p->in, written.at, "a length must be at least 1");
        const int64_t so_far =
            may_be_sparse && made->shape.rank == 1 ? 1 : shape_size(&made->shape);
        if (made->shape.rank == BL_MAX_RANK || length > MAX_DECLARED_ELEMENTS / so_far)
            return refuse_size(p, made, written.at);
        made->shape.dim[made->shape.rank++] = length;
    } while (p->tokens.next.kind == ',');
    return lexer_expect(&p->tokens, ']', "\",\" or \"]\"");
}

/* Reads a start, a bound or data. The first of them gives the shape when none was written. */
static bl_status read_filling(parser *p, declaration *of, const char *what, unsigned allowed,
                              operand *filling)
{
    TRY(parse_expression(p, filling));
    const unsigned others = filling->uses & ~allowed;
    if (others)
        return refuse(p->in, filling->at, "%s of %s may not depend on %s variable", what,
                      of->label.text, others & USES_Y ? "a lower" : "an upper");
    const shape given = operand_shape(p, filling);
    if (!of->has_shape)
        of->shape = given;
    of->has_shape = true;
    if (given.rank > 0 && !shape_equal(&given, &of->shape))
        return refuse(p->in, filling->at,
                      "%s has shape %s, but %s has %s; give one number, or that shape", what,
                      shape_print(&given).text, of->label.text, shape_print(&of->shape).text);
    return BL_OK;
}

static bl_value fill_shape(parser *p, const declaration *of, operand *filling)
{
    return bl_broadcast(p->graph, operand_value(p, filling), of->shape.rank, of->shape.dim);
}

static int64_t known_count(const operand *of)
{
    return of->literal ? shape_size(&of->literal->shape) : 1;
}

/* NaN, which fails every comparison, when the text does not fix the element. */
static double known_element(const operand *of, int64_t index)
{
    return of->literal ? of->literal->numbers[index] : of->number;
}

static bl_status read_start(parser *p, declaration *of, unsigned allowed, operand *start)
{
    *start = number_operand(0, of->name.start);
    if (p->tokens.next.kind == TOKEN_IN || token_ends_line(&p->tokens.next)) {
        of->has_shape = true;
        return BL_OK;
    }
    TRY(lexer_expect(&p->tokens, '=', "\"=\" and a start, as in y[2] = 0"));
    TRY(read_filling(p, of, "the start", allowed, start));
    for (int64_t i = 0; i < known_count(start); i++)
        if (isinf(known_element(start, i)))
            return refuse(p->in, start->at, "the start of %s must be finite", of->label.text);
    return BL_OK;
}

static bl_status read_bounds(parser *p, declaration *of, unsigned allowed, bl_value variable)
{
    operand low;
    operand high;
    TRY(lexer_advance(&p->tokens));
    TRY(lexer_expect(&p->tokens, '[', "bounds in square brackets, such as [0, inf]"));
    TRY(read_filling(p, of, "a bound", allowed, &low));
    TRY(lexer_expect(&p->tokens, ',', "\",\" and an upper bound, which may be inf"));
    TRY(read_filling(p, of, "a bound", allowed, &high));
    for (int64_t i = 0; i < larger(known_count(&low), known_count(&high)); i++) {
        const double from = known_element(&low, i);
        const double to = known_element(&high, i);
        if (from > to || from == INFINITY || to == -INFINITY)
            return refuse(p->in, low.at, "no number lies in [%s, %s]; the lower bound comes first",
                          number_print(from).text, number_print(to).text);
    }
    bl_value least = low.number == -INFINITY ? BL_NONE : operand_value(p, &low);
    bl_value most = high.number == INFINITY ? BL_NONE : operand_value(p, &high);
    bl_set_bounds(p->graph, variable, least, most);
    TRY(parser_check(p, low.at, ""));
    return lexer_expect(&p->tokens, ']', "\"]\" after the two bounds");
}

/* A variable may be called "integer", but then no name follows it. */
static bl_status parse_variable(parser *p, contents *parsed, bool is_lower)
{
    const unsigned allowed = is_lower ? USES_X : 0;
    declaration made = {0};
    operand start;
    const bool is_integer =
        parser_peek(p, 1, "integer") == TOKEN_NAME && parser_peek(p, 2, NULL) == TOKEN_NAME;
    if (is_integer)
        TRY(lexer_advance(&p->tokens));
    TRY(read_new_name(p, &made));
    TRY(read_shape(p, &made, false));
    TRY(read_start(p, &made, allowed, &start));
    operand variable = value_operand(
        (is_lower ? bl_lower : bl_upper)(p->graph, made.label.text, fill_shape(p, &made, &start)),
        made.name.start);
    variable.uses = is_lower ? USES_Y : USES_X;
    variable.is_lower = is_lower;
    if (is_integer)
        bl_set_integer(p->graph, variable.value, BL_NONE);
    TRY(parser_check(p, made.name.start, ""));
    if (p->tokens.next.kind == TOKEN_IN)
        TRY(read_bounds(p, &made, allowed, variable.value));
    TRY(contents_append(parsed, p->in, is_lower ? LOWER_NAMES : UPPER_NAMES, span_copy(made.name)));
    return parser_define(p, made.name, &variable);
}

bl_status parse_upper(parser *p, contents *parsed)
{
    return parse_variable(p, parsed, false);
}

bl_status parse_lower(parser *p, contents *parsed)
{
    return parse_variable(p, parsed, true);
}

/* A table cannot tell a vector from a matrix of one row or column, nor a sparse file its last
 * empty columns, so a written shape decides. */
static bl_status fit_loaded(parser *p, declaration *of, operand *data)
{
    if (of->shape.rank == 2)
        data->value = widen_sparse(p->graph, data->value, of->shape.dim[1]);
    TRY(parser_check(p, data->at, ""));
    const shape given = operand_shape(p, data);
    if (of->has_shape && given.rank == 1 && given.dim[0] == shape_size(&of->shape))
        data->value = bl_reshape(p->graph, data->value, of->shape.rank, of->shape.dim);
    else if (of->has_shape && !shape_equal(&given, &of->shape))
        return refuse(p->in, data->at, "the file has shape %s, but %s has %s",
                      shape_print(&given).text, of->label.text, shape_print(&of->shape).text);
    return BL_OK;
}

static bl_status load_data(parser *p, const data_loader *loader, declaration *of)
{
    operand data = value_operand(BL_NONE, p->tokens.next.text.start);
    span quoted;
    TRY(lexer_take_quoted(&p->tokens, &quoted));
    if (!loader->load)
        return refuse(p->in, data.at,
                      "this program has set no loader for data files; write the numbers out, as in "
                      "[[1, 2], [3, 4]]");
    char *path = span_copy(quoted);
    if (!path)
        return refuse_memory(p->in);
    const char *cause = loader->load(p->graph, of->label.text, path, &data.value, loader->user);
    const bl_status status = cause ? refuse(p->in, data.at, "%s", cause) : BL_OK;
    free(path);
    TRY(status);
    TRY(parser_check(p, data.at, ""));
    if (bl_rank(p->graph, data.value) < 0)
        return refuse(p->in, data.at, "the loader gave no value of this graph");
    TRY(fit_loaded(p, of, &data));
    return parser_define(p, of->name, &data);
}

/* Numbers that are written out become data of the graph, which a program can bind again. */
bl_status parse_data(parser *p, contents *parsed)
{
    declaration made = {0};
    operand data;
    TRY(read_new_name(p, &made));
    TRY(read_shape(p, &made, true));
    TRY(lexer_expect(&p->tokens, '=', "\"=\" and the numbers"));
    if (p->tokens.next.kind == TOKEN_QUOTE)
        return load_data(p, &parsed->loader, &made);
    if (shape_size(&made.shape) > MAX_DECLARED_ELEMENTS)
        return refuse_size(p, &made, made.name.start);
    TRY(read_filling(p, &made, "the value", 0, &data));
    const shape given = operand_shape(p, &data);
    if (data.value == BL_NONE) {
        data.value = bl_data(parsed->graph, made.label.text, given.rank, given.dim);
        bl_bind(parsed->graph, data.value, BL_F64,
                data.literal ? data.literal->numbers : &data.number, known_count(&data));
    }
    if (given.rank < made.shape.rank)
        data = value_operand(fill_shape(p, &made, &data), data.at);
    TRY(parser_check(p, data.at, ""));
    return parser_define(p, made.name, &data);
}

static bl_status parse_definition(parser *p, declaration *made)
{
    operand meaning;
    TRY(read_new_name(p, made));
    TRY(lexer_expect(&p->tokens, '=', "\"=\" and an expression"));
    TRY(parse_expression(p, &meaning));
    return parser_define(p, made->name, &meaning);
}

bl_status parse_let(parser *p, contents *parsed)
{
    (void)parsed;
    return parse_definition(p, &(declaration){0});
}

bl_status parse_report(parser *p, contents *parsed)
{
    declaration made = {0};
    TRY(parse_definition(p, &made));
    return contents_append(parsed, p->in, REPORT_NAMES, span_copy(made.name));
}
