/* Parses "upper subject to" and "lower subject to". A constraint without a name goes by its text.
 */
#include "formula/constraints.h"

#include "core/number.h"
#include "formula/expression.h"

#include <bilevel/problem.h>

#include <string.h>

enum {
    LONGEST_NAME = 60
};

/* A variable may be called "subject", but then no name follows it. */
bool starts_constraint(const parser *p)
{
    return (span_is(p->tokens.next.text, "upper") || span_is(p->tokens.next.text, "lower")) &&
           parser_peek(p, 1, "subject") == TOKEN_NAME && parser_peek(p, 2, NULL) == TOKEN_NAME;
}

static bool is_relation(int kind)
{
    return kind >= TOKEN_AT_MOST && kind <= TOKEN_EQUAL_TO;
}

static bl_status refuse_relation(const parser *p)
{
    const token *found = &p->tokens.next;
    const char *at = found->text.start;
    if (found->kind == '=' && (at[1] == '<' || at[1] == '>'))
        return refuse(p->in, at, "write \"%c=\" here", at[1]);
    if (found->kind == '<' || found->kind == '>' || found->kind == '=')
        return refuse(p->in, found->text.start, "write \"%c=\" here%s", found->kind,
                      found->kind == '=' ? "" : "; a constraint cannot be strict");
    return lexer_refuse(&p->tokens, "\"<=\", \">=\" or \"==\"");
}

/* Up to a comment or the end of its first line, and cut between characters. */
static void write_name(char *name, size_t room, const char *start, const char *end)
{
    int length = 0;
    while (start + length < end && length < LONGEST_NAME && !strchr("#\r\n", start[length]))
        length += read_character(start + length, &(uint32_t){0});
    const bool is_cut = start + length < end;
    format_into(name, room, "%.*s%s", length, start, is_cut ? " ..." : "");
}

static bl_status declare_pair(parser *p, bl_level level, span given, operand *left, int kind,
                              operand *right)
{
    char name[LONGEST_NAME + 8];
    if (given.start)
        write_name(name, sizeof name, given.start, given.start + given.length);
    else
        write_name(name, sizeof name, left->at, p->tokens.last_end);
    p->constraint_count++;
    if (!(left->uses | right->uses))
        return refuse(p->in, left->at, "this constraint uses no variable");
    if (isinf(left->number) || isinf(right->number))
        return refuse(p->in, left->at, "a side is infinite; leave such a constraint out");
    bl_add_constraint(p->graph, level, name, operand_value(p, left),
                      (bl_relation)(BL_AT_MOST + kind - TOKEN_AT_MOST), operand_value(p, right));
    return parser_check(p, left->at, "; both sides need one shape, or one is a number");
}

static bl_status read_given_name(parser *p, span *name)
{
    *name = (span){0};
    if (p->tokens.next.kind != TOKEN_NAME || parser_peek(p, 1, NULL) != ':')
        return BL_OK;
    *name = p->tokens.next.text;
    const operand *earlier = names_find(&p->constraints, *name);
    if (earlier)
        return refuse(p->in, name->start, "the constraint on line %d is already called %s",
                      source_place(p->in, earlier->at).line, span_print(*name).text);
    const operand index = number_operand(p->constraint_count, name->start);
    if (!names_add(&p->constraints, *name, &index))
        return refuse_memory(p->in);
    TRY(lexer_advance(&p->tokens));
    return lexer_advance(&p->tokens);
}

/* A chain such as 0 <= y <= x is a constraint for each relation. */
bl_status parse_constraint(parser *p)
{
    const bl_level level = span_is(p->tokens.next.text, "upper") ? BL_UPPER_LEVEL : BL_LOWER_LEVEL;
    operand left;
    operand right;
    TRY(lexer_advance(&p->tokens));
    TRY(lexer_advance(&p->tokens));
    if (!span_is(p->tokens.next.text, "to"))
        return lexer_refuse(&p->tokens, "\"to\", as in: lower subject to y >= x");
    TRY(lexer_advance(&p->tokens));
    span name;
    TRY(read_given_name(p, &name));
    const char *start = p->tokens.next.text.start;
    TRY(parse_expression(p, &left));
    left.at = start;
    if (!is_relation(p->tokens.next.kind))
        return refuse_relation(p);
    for (int kind; is_relation(kind = p->tokens.next.kind); left = right) {
        TRY(lexer_advance(&p->tokens));
        start = p->tokens.next.text.start;
        TRY(parse_expression(p, &right));
        right.at = start;
        TRY(declare_pair(p, level, name, &left, kind, &right));
        if (name.start && is_relation(p->tokens.next.kind))
            return refuse(p->in, p->tokens.next.text.start,
                          "a name is for one relation; write the next on a line of its own");
    }
    const int after = p->tokens.next.kind;
    if (after == ',')
        return refuse(
            p->in, p->tokens.next.text.start,
            "unexpected \",\"; write each constraint on its own line, and a decimal as 0.5");
    return after == '<' || after == '>' ? refuse_relation(p) : BL_OK;
}
