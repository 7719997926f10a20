/* Parses a problem file line by line, and checks that it declares a whole problem. */
#include "formula/statements.h"

#include "formula/constraints.h"
#include "formula/declarations.h"
#include "formula/expression.h"
#include "formula/penalty.h"
#include "formula/spelling.h"
#include "graph/graph.h"

#include <bilevel/problem.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bl_status parse_objective(parser *p, contents *parsed)
{
    (void)parsed;
    const span name = p->tokens.next.text;
    operand objective;
    TRY(parser_require_new(p, name));
    TRY(lexer_advance(&p->tokens));
    TRY(lexer_expect(&p->tokens, '=', "\"=\", as in F = (x - y)^2"));
    TRY(parse_expression(p, &objective));
    const shape size = operand_shape(p, &objective);
    if (shape_size(&size) != 1)
        return refuse(p->in, objective.at, "%c must be one number, but has shape %s; use sum(...)",
                      *name.start, shape_print(&size).text);
    if (!span_is(name, "F") && objective.value &&
        graph_find(p->graph, objective.value)->roles & ROLE_MULTIPLIER)
        return refuse(p->in, objective.at,
                      "%c may not use a multiplier, since that follows from it", *name.start);
    if (span_is(name, "g"))
        TRY(declare_penalties(p, &objective));
    return parser_define(p, name, &objective);
}

/* "minimize" only says what is so anyway. */
static bl_status parse_sense(parser *p, contents *parsed)
{
    const bool maximizes = p->tokens.next.text.start[1] == 'a';
    TRY(lexer_advance(&p->tokens));
    const bool is_upper = span_is(p->tokens.next.text, "F");
    if (!is_upper && !span_is(p->tokens.next.text, "f"))
        return lexer_refuse(&p->tokens, "F or f, as in: maximize F = x*y");
    p->maximizes_lower |= maximizes && !is_upper;
    if (maximizes)
        bl_maximize(p->graph, is_upper ? BL_UPPER_LEVEL : BL_LOWER_LEVEL);
    return parse_objective(p, parsed);
}

/* Text in quotes, such as a path, is kept as it is written. */
static char *copy_option_text(span text)
{
    const char first = text.start[0];
    if (text.length > 1 && (first == '"' || first == '\'') && text.start[text.length - 1] == first)
        return span_copy((span){text.start + 1, text.length - 2});
    return plain_copy(text);
}

static char *print_place(source *in, const char *at)
{
    const place where = source_place(in, at);
    const size_t room = strlen(in->name) + sizeof ":2147483647:2147483647";
    char *text = malloc(room);
    if (text)
        (void)snprintf(text, room, "%s:%d:%d", in->name, where.line, where.column);
    return text;
}

static bl_status parse_option(parser *p, contents *parsed)
{
    span name;
    span text = {0};
    TRY(lexer_take_text(&p->tokens, '=', &name));
    if (p->tokens.next.kind == '=')
        TRY(lexer_take_text(&p->tokens, '#', &text));
    if (name.length == 0 || text.length == 0)
        return refuse(p->in, name.start,
                      "expected a name, \"=\" and a value, as in option K = 100");
    TRY(contents_append(parsed, p->in, OPTION_NAMES, plain_copy(name)));
    TRY(contents_append(parsed, p->in, OPTION_TEXTS, copy_option_text(text)));
    return contents_append(parsed, p->in, OPTION_PLACES, print_place(p->in, text.start));
}

static const struct statement {
    const char *word;
    bl_status (*parse)(parser *p, contents *parsed);
} statements[] = {
    {"upper", parse_upper},    {"lower", parse_lower},
    {"data", parse_data},      {"let", parse_let},
    {"report", parse_report},  {"F", parse_objective},
    {"f", parse_objective},    {"g", parse_objective},
    {"option", parse_option},  {"maximize", parse_sense},
    {"maximise", parse_sense}, {"minimize", parse_sense},
    {"minimise", parse_sense}, {NULL, NULL},
};

static bl_status refuse_statement(parser *p)
{
    const token first = p->tokens.next;
    if (first.kind != TOKEN_NAME)
        return lexer_refuse(&p->tokens, "a statement (an expression goes on over lines only inside "
                                        "brackets)");
    if (span_is(first.text, "subject"))
        return refuse(p->in, first.text.start,
                      "say whose constraint this is: upper subject to, or lower subject to");
    if (lexer_advance(&p->tokens) == BL_OK && p->tokens.next.kind == '=')
        return refuse(p->in, first.text.start,
                      "\"%s\" is not F, f or g; to define it, put let, data, upper or lower first",
                      span_print(first.text).text);
    guess spelling = {.typed = first.text};
    for (const struct statement *each = statements; each->word; each++)
        guess_offer(&spelling, each->word);
    return guess_refuse(
        &spelling, p->in, "statement",
        "a line starts with upper, lower, data, let, F, f, g, maximize, report, option or #");
}

static bl_status require_line_end(const parser *p)
{
    const token *next = &p->tokens.next;
    if (next->kind == ',')
        return refuse(p->in, next->text.start,
                      "unexpected \",\"; write a decimal as 0.5, and a vector as [1, 2]");
    if (next->kind == ')' || next->kind == ']')
        return refuse(p->in, next->text.start, "this \"%c\" closes nothing", next->kind);
    if (next->kind == '<' || next->kind == '>' || next->kind >= TOKEN_AT_MOST)
        return refuse(p->in, next->text.start,
                      "unexpected \"%s\"; give bounds as in: upper x = 0 in [0, 1], or a "
                      "constraint as in: lower subject to y <= x",
                      span_print(next->text).text);
    return token_ends_line(next) ? BL_OK : lexer_refuse(&p->tokens, "the end of the line");
}

static bl_status parse_line(parser *p, contents *parsed)
{
    if (p->tokens.next.kind == TOKEN_LINE_END)
        return lexer_advance(&p->tokens);
    const struct statement *found = statements;
    while (found->word && !span_is(p->tokens.next.text, found->word))
        found++;
    TRY(starts_constraint(p) ? parse_constraint(p)
        : found->word        ? found->parse(p, parsed)
                             : refuse_statement(p));
    return require_line_end(p);
}

static bl_status finish_problem(parser *p, const contents *parsed)
{
    const char *end = p->tokens.next.text.start;
    const operand *upper = names_find(p->names, span_of("F"));
    const operand *lower = names_find(p->names, span_of("f"));
    if (parsed->lists[UPPER_NAMES].count == 0)
        return refuse(p->in, end, "there is no upper variable; add a line such as: upper x = 0");
    if (parsed->lists[LOWER_NAMES].count == 0)
        return refuse(p->in, end, "there is no lower variable; add a line such as: lower y = 0");
    if (!upper)
        return refuse(p->in, end, "there is no upper objective; add a line such as: F = x^2 + y^2");
    if (!lower)
        return refuse(p->in, end, "there is no lower objective; add a line such as: f = (y - x)^2");
    const operand *g = names_find(p->names, span_of("g"));
    bl_value f = lower->value;
    if (g && !g->term && g->number != 0)
        f = (p->maximizes_lower ? bl_sub : bl_add)(p->graph, f, g->value);
    bl_set_objectives(p->graph, upper->value, f);
    return parser_check(p, end, "");
}

bl_status parse_statements(source *in, contents *parsed)
{
    parser p;
    bl_status status = parser_start(&p, in, parsed->graph, &parsed->names,
                                    "define it on an earlier line, with upper, lower, data or let");
    while (status == BL_OK && p.tokens.next.kind != TOKEN_END)
        status = parse_line(&p, parsed);
    if (status == BL_OK)
        status = finish_problem(&p, parsed);
    parser_release(&p);
    return status;
}
