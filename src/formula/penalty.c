/* Finds the weight of each penalty in g, however the sum is spelt. Expressions record how they
 * scale and add penalties; the weights then flow from g back to the penalties in one pass. */
#include "formula/penalty.h"

#include "core/memory.h"
#include "core/number.h"
#include "formula/operations.h"

#include <bilevel/problem.h>

static const char *const penalty_names[] = {
    [BL_L1] = "l1", [BL_SUMSQ] = "sumsq", [BL_GROUP_L2] = "group_l2"};

/* One penalty on a variable, or an operator on earlier terms. Terms are numbered from 1. */
typedef struct term {
    bl_value variable;
    bl_penalty kind;
    char sign;           /* the operator: + - * or / */
    int32_t left, right; /* negation has no left, and scaling has no right */
    operand factor;      /* what * or / scales by */
    operand weight;      /* in g, once `in_g` */
    bool in_g;
    const char *at;
} term;

static bool is_weight(const parser *p, const operand *of)
{
    const shape size = operand_shape(p, of);
    return !(of->uses & USES_Y) && shape_size(&size) == 1;
}

static bool recognise(const parser *p, span name, int32_t count, const operand *arguments,
                      term *found)
{
    const operand *a = arguments;
    const operand *b = arguments + count - 1;
    for (bl_penalty kind = BL_L1; a->is_lower && kind <= BL_GROUP_L2; kind++)
        if (span_is(name, penalty_names[kind])) {
            *found = (term){.variable = a->value, .kind = kind};
            return true;
        }
    const char sign = name.start[0];
    if ((sign == '+' || sign == '-') && a->term && b->term)
        *found = (term){.sign = sign, .left = count == 2 ? a->term : 0, .right = b->term};
    else if ((sign == '*' || sign == '/') && a->term && is_weight(p, b))
        *found = (term){.sign = sign, .left = a->term, .factor = *b};
    else if (sign == '*' && b->term && is_weight(p, a))
        *found = (term){.sign = sign, .left = b->term, .factor = *a};
    else
        return false;
    return true;
}

bl_status apply_tracking_penalties(parser *p, span name, const char *at, int32_t count,
                                   operand *arguments)
{
    term found;
    bool is_term = recognise(p, name, count, arguments, &found);
    TRY(apply_operation(p, name, at, count, arguments));
    if (!is_term)
        return BL_OK;
    term *terms = grow(p->terms, &p->term_capacity, p->term_count + 2, sizeof *terms);
    if (!terms)
        return refuse_memory(p->in);
    p->terms = terms;
    found.at = at;
    arguments->term = ++p->term_count;
    terms[p->term_count] = found;
    return BL_OK;
}

static bl_status combine(parser *p, char sign, const char *at, operand *a, const operand *b)
{
    operand pair[] = {*a, *b};
    TRY(apply_operation(p, (span){&sign, 1}, at, 2, pair));
    *a = pair[0];
    return BL_OK;
}

/* A term that `let` has named may be used more than once, and its weights add up. */
static bl_status add_weight(parser *p, int32_t index, char sign, const operand *weight)
{
    if (index == 0)
        return BL_OK;
    term *to = &p->terms[index];
    if (!to->in_g)
        to->weight = number_operand(0, to->at);
    to->in_g = true;
    return combine(p, sign, to->at, &to->weight, weight);
}

static bl_status pass_weight_on(parser *p, term *from)
{
    if (from->sign == '*' || from->sign == '/')
        TRY(combine(p, from->sign, from->at, &from->weight, &from->factor));
    TRY(add_weight(p, from->left, '+', &from->weight));
    return add_weight(p, from->right, from->sign, &from->weight);
}

static bl_status declare_penalty(parser *p, term *penalty)
{
    const double weight = penalty->weight.number;
    if (weight < 0 || isinf(weight))
        return refuse(p->in, penalty->at,
                      "the weight on %s is %s, but in g it must be finite and not negative",
                      penalty_names[penalty->kind], number_print(weight).text);
    bl_add_penalty(p->graph, penalty->variable, penalty->kind, operand_value(p, &penalty->weight));
    return parser_check(p, penalty->at, "");
}

bl_status declare_penalties(parser *p, const operand *g)
{
    const operand one = number_operand(1, g->at);
    TRY(add_weight(p, g->term, '+', &one));
    for (int32_t i = g->term; i > 0; i--) {
        term *each = &p->terms[i];
        if (each->in_g)
            TRY(each->sign ? pass_weight_on(p, each) : declare_penalty(p, each));
    }
    return BL_OK;
}
