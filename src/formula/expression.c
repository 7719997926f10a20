/* Parses expressions by operator precedence. What waits for its operands is kept on the heap, so
 * nesting takes no room on the C stack. */
#include "formula/expression.h"

#include "core/memory.h"
#include "formula/arrays.h"
#include "formula/operations.h"
#include "formula/penalty.h"
#include "formula/spelling.h"

#include <bilevel/problem.h>

#include <stdlib.h>

enum {
    MAX_NESTING = 1000
};

/* Brackets, and then operators from the loosest to the tightest. */
typedef enum role {
    GROUP,
    CALL,
    LIST,
    SUBSCRIPT,
    COMPARISON,
    SUM,
    PRODUCT,
    NEGATION,
    POWER
} role;

/* An open bracket, or an operator that lacks its right operand. */
typedef struct pending {
    role role;
    char sign;        /* the operator or the bracket */
    const char *at;   /* where that stands */
    span name;        /* of the function called, or the comparison */
    int32_t base;     /* the operands that were there before it */
    int32_t chain;    /* the operators that wait in a row, up to this one */
    subscript part;   /* the subscript being read */
    bool names_axis;  /* its last argument follows "axis=" */
    bool lacks_begin; /* it starts with ":" */
} pending;

typedef struct expression {
    parser *p;
    operand *operands;
    pending *waiting;
    int32_t operand_count, operand_capacity, waiting_count, waiting_capacity;
    int32_t depth;
    bool wants_operand, finished;
} expression;

static pending *innermost(const expression *e)
{
    return e->waiting_count ? &e->waiting[e->waiting_count - 1] : NULL;
}

static bl_status push_operand(expression *e, const operand *pushed)
{
    operand *all = grow(e->operands, &e->operand_capacity, e->operand_count + 1, sizeof *all);
    if (!all)
        return refuse_memory(e->p->in);
    e->operands = all;
    all[e->operand_count++] = *pushed;
    e->wants_operand = false;
    return BL_OK;
}

/* Makes the next token wait, and passes over it. */
static bl_status push_pending(expression *e, role kind, span name)
{
    const token *next = &e->p->tokens.next;
    pending pushed = {.role = kind,
                      .sign = (char)next->kind,
                      .at = next->text.start,
                      .name = name,
                      .base = e->operand_count};
    if (kind < COMPARISON)
        e->depth++;
    else
        pushed.chain = e->waiting_count ? innermost(e)->chain + 1 : 1;
    if (larger(e->depth, pushed.chain) > MAX_NESTING)
        return refuse_as(BL_TOO_LARGE, e->p->in, pushed.at,
                         "nesting is limited to %d levels; name inner parts with let", MAX_NESTING);
    pending *all = grow(e->waiting, &e->waiting_capacity, e->waiting_count + 1, sizeof *all);
    if (!all)
        return refuse_memory(e->p->in);
    e->waiting = all;
    all[e->waiting_count++] = pushed;
    e->wants_operand = true;
    return lexer_advance(&e->p->tokens);
}

/* Applies the waiting operators that bind at least as tightly as `loosest`. */
static bl_status reduce(expression *e, role loosest)
{
    while (e->waiting_count && innermost(e)->role >= loosest) {
        const pending *op = &e->waiting[--e->waiting_count];
        const int32_t count = op->role == NEGATION ? 1 : 2;
        e->operand_count -= count - 1;
        TRY(apply_tracking_penalties(e->p, op->role == COMPARISON ? op->name : (span){&op->sign, 1},
                                     op->at, count, &e->operands[e->operand_count - 1]));
    }
    return BL_OK;
}

static bl_status refuse_among(parser *p, const name_table *names, span name, const char *what,
                              const char *advice)
{
    guess spelling = {.typed = name};
    for (int32_t i = 0; i < names->slot_count; i++)
        if (names->slots[i].name)
            guess_offer(&spelling, names->slots[i].name);
    return guess_refuse(&spelling, p->in, what, advice);
}

static bl_status refuse_name(parser *p, span name)
{
    if (is_function(name))
        return refuse(p->in, name.start, "%.*s is a function; write %.*s(...)", name.length,
                      name.start, name.length, name.start);
    return refuse_among(p, p->names, name, "name", p->name_advice);
}

/* From the bracket after "multiplier". */
static bl_status read_multiplier(expression *e, const char *at)
{
    parser *p = e->p;
    TRY(lexer_advance(&p->tokens));
    const token name = p->tokens.next;
    if (name.kind != TOKEN_NAME)
        return lexer_refuse(&p->tokens, "the name of a lower constraint");
    const operand *index = names_find(&p->constraints, name.text);
    if (!index)
        return refuse_among(
            p, &p->constraints, name.text, "constraint",
            "name it on an earlier line, as in: lower subject to balance: sum(y) == 1");
    operand made = value_operand(bl_multiplier(p->graph, (int)index->number), at);
    made.uses = USES_Y;
    TRY(parser_check(p, at, ""));
    TRY(lexer_advance(&p->tokens));
    TRY(lexer_expect(&p->tokens, ')', "\")\" after the constraint's name"));
    return push_operand(e, &made);
}

static bl_status read_name(expression *e)
{
    parser *p = e->p;
    const span name = p->tokens.next.text;
    TRY(lexer_advance(&p->tokens));
    const bool called = p->tokens.next.kind == '(';
    if (called && span_is(name, "multiplier"))
        return read_multiplier(e, name.start);
    if (called && is_function(name))
        return push_pending(e, CALL, name);
    if (p->tokens.next.kind == '=' && span_is(name, "axis") && e->waiting_count &&
        innermost(e)->role == CALL) {
        innermost(e)->names_axis = true;
        return lexer_advance(&p->tokens);
    }
    const operand *meaning = names_find(p->names, name);
    if (!meaning)
        return called ? refuse_function(p, name) : refuse_name(p, name);
    operand use = *meaning;
    use.at = name.start;
    return push_operand(e, &use);
}

static bl_status refuse_unclosed(expression *e, const pending *bracket)
{
    return refuse(e->p->in, bracket->at, "this \"%c\" is never closed; add \"%c\"", bracket->sign,
                  bracket->sign == '(' ? ')' : ']');
}

static bl_status end_subscript(expression *e, pending *bracket)
{
    operand *array = &e->operands[bracket->base - 1];
    const int32_t given = e->operand_count - bracket->base;
    subscript *part = &bracket->part;
    part->begin = bracket->lacks_begin ? NULL : array + 1;
    part->end = given > !bracket->lacks_begin ? array + given : NULL;
    part->whole = (span){array->at, (int32_t)(bracket->at - array->at)};
    part->at = given ? array[1].at : bracket->at;
    TRY(take_part(e->p, part, array));
    *part = (subscript){.axis = part->axis + part->is_range};
    bracket->lacks_begin = false;
    e->operand_count = bracket->base;
    return BL_OK;
}

static bl_status close_bracket(expression *e, pending *bracket)
{
    operand *first = &e->operands[bracket->base];
    const int32_t count = e->operand_count - bracket->base;
    if (bracket->role == CALL)
        first[count - 1].is_axis = bracket->names_axis;
    if (bracket->role == SUBSCRIPT)
        TRY(end_subscript(e, bracket));
    else if (bracket->role == LIST)
        TRY(join_list(e->p, bracket->at, count, first));
    else if (bracket->role == CALL)
        TRY(apply_tracking_penalties(e->p, bracket->name, bracket->name.start, count, first));
    else
        first->at = bracket->at;
    e->operand_count = bracket->base + (bracket->role != SUBSCRIPT);
    e->waiting_count--;
    e->depth--;
    return BL_OK;
}

/* Reads what ends an item in brackets: a comma, a colon or the closing bracket. */
static bl_status read_separator(expression *e, pending *bracket)
{
    lexer *tokens = &e->p->tokens;
    const int kind = tokens->next.kind;
    const bool round = bracket->sign == '(';
    if (kind == (round ? ')' : ']')) {
        TRY(close_bracket(e, bracket));
    } else if (kind == ',' && bracket->role != GROUP && !bracket->names_axis) {
        if (bracket->role == SUBSCRIPT)
            TRY(end_subscript(e, bracket));
    } else if (kind == ':' && bracket->role == SUBSCRIPT && !bracket->part.is_range) {
        bracket->part.is_range = true;
        bracket->lacks_begin = e->wants_operand;
    } else if (kind == TOKEN_END || kind == '=') {
        return refuse_unclosed(e, bracket);
    } else {
        return lexer_refuse(tokens, round ? "an operator or \")\"" : "an operator, \",\" or \"]\"");
    }
    e->wants_operand = kind == ',' || kind == ':';
    return lexer_advance(tokens);
}

/* Either end of a range may be left out, and a list may end with a comma. */
static bool may_omit_operand(const expression *e, const pending *bracket, int next)
{
    if (bracket->role == LIST)
        return next == ']' && e->operand_count > bracket->base;
    return bracket->role == SUBSCRIPT &&
           (bracket->part.is_range ? next == ',' || next == ']' : next == ':');
}

static bl_status read_operand(expression *e)
{
    lexer *tokens = &e->p->tokens;
    const token next = tokens->next;
    const operand number = number_operand(next.number, next.text.start);
    switch (next.kind) {
    case TOKEN_NUMBER:
        TRY(push_operand(e, &number));
        return lexer_advance(tokens);
    case TOKEN_NAME:
        return read_name(e);
    case '+':
        return lexer_advance(tokens);
    case '-':
        return push_pending(e, NEGATION, next.text);
    case '(':
        return push_pending(e, GROUP, next.text);
    case '[':
        return push_pending(e, LIST, next.text);
    default:
        if (e->waiting_count && may_omit_operand(e, innermost(e), next.kind))
            return read_separator(e, innermost(e));
        return lexer_refuse(tokens, "a number, a name or an opening bracket");
    }
}

/* Explains two operands in a row. */
static bl_status refuse_neighbour(expression *e)
{
    source *in = e->p->in;
    const token *next = &e->p->tokens.next;
    const pending *bracket = innermost(e);
    if (bracket && source_place(in, bracket->at).line != source_place(in, next->text.start).line) {
        /* An unclosed bracket runs on into the next statement, such as "f =" or "let r". */
        lexer ahead = e->p->tokens;
        if (lexer_advance(&ahead) == BL_OK &&
            (ahead.next.kind == '=' || ahead.next.kind == TOKEN_NAME))
            return refuse_unclosed(e, bracket);
    }
    const char *hint = "write a product with *, as in 2*x";
    if (bracket && bracket->role == LIST)
        hint = "put commas between items, and write a product with *";
    else if (next->kind == '(')
        hint = "write a product as x*(...), and an element as y[0]";
    return refuse(in, next->text.start, "an operator is missing before \"%s\"; %s",
                  span_print(next->text).text, hint);
}

/* Outside brackets, a comparison ends the expression, as in a constraint. */
static const char *comparison_at(const expression *e)
{
    const int kind = e->depth > 0 ? e->p->tokens.next.kind : TOKEN_END;
    return kind == '<'              ? "<"
           : kind == '>'            ? ">"
           : kind == TOKEN_AT_MOST  ? "<="
           : kind == TOKEN_AT_LEAST ? ">="
           : kind == TOKEN_EQUAL_TO ? "=="
                                    : NULL;
}

static bl_status read_comparison(expression *e, const char *sign)
{
    TRY(reduce(e, SUM));
    if (innermost(e)->role == COMPARISON)
        return refuse(e->p->in, e->p->tokens.next.text.start,
                      "comparisons do not chain here; write (a < b)*(b < c)");
    return push_pending(e, COMPARISON, span_of(sign));
}

static bl_status read_operator(expression *e)
{
    const token next = e->p->tokens.next;
    if (comparison_at(e))
        return read_comparison(e, comparison_at(e));
    switch (next.kind) {
    case '[':
        return push_pending(e, SUBSCRIPT, next.text);
    case '^': /* it groups to the right, so nothing is ready yet */
        return push_pending(e, POWER, next.text);
    case '*':
    case '/':
    case '@':
        TRY(reduce(e, PRODUCT));
        return push_pending(e, PRODUCT, next.text);
    case '+':
    case '-':
        TRY(reduce(e, SUM));
        return push_pending(e, SUM, next.text);
    default:
        TRY(reduce(e, COMPARISON));
        if (next.kind == TOKEN_NAME || next.kind == TOKEN_NUMBER || next.kind == '(')
            return refuse_neighbour(e);
        e->finished = e->waiting_count == 0;
        return e->finished ? BL_OK : read_separator(e, innermost(e));
    }
}

bl_status parse_expression(parser *p, operand *result)
{
    expression e = {.p = p, .wants_operand = true};
    bl_status status = BL_OK;
    while (status == BL_OK && !e.finished)
        status = e.wants_operand ? read_operand(&e) : read_operator(&e);
    if (status == BL_OK)
        *result = e.operands[0];
    free(e.operands);
    free(e.waiting);
    return status;
}
