/* The table of operators and functions, each with its op and its rule for known numbers. */
#include "formula/operations.h"

#include "formula/spelling.h"
#include "kernels/kernels.h"

#include <stdio.h>
#include <string.h>

static bl_value flatten(bl_graph *graph, bl_value a)
{
    return bl_reshape(graph, a, 1, (const int64_t[]){-1});
}

static bl_value least(bl_graph *graph, bl_value a)
{
    return bl_min_along(graph, flatten(graph, a), 0);
}

static bl_value greatest(bl_graph *graph, bl_value a)
{
    return bl_max_along(graph, flatten(graph, a), 0);
}

static bl_value l1(bl_graph *graph, bl_value a)
{
    return bl_sum(graph, bl_abs(graph, a));
}

static bl_value sumsq(bl_graph *graph, bl_value a)
{
    return bl_sum(graph, bl_square(graph, a));
}

static bl_value group_l2(bl_graph *graph, bl_value a)
{
    return bl_sum(graph, bl_sqrt(graph, bl_sum_along(graph, bl_square(graph, a), -1)));
}

typedef struct operation {
    const char *name;
    bl_value (*unary)(bl_graph *graph, bl_value a);
    bl_value (*binary)(bl_graph *graph, bl_value a, bl_value b);
    map_id fold_unary, fold_binary; /* MAP_COPY where numbers are not folded */
    const char *hint;               /* for operands that do not fit */
} operation;

enum {
    OPERATOR_COUNT = 6 /* they come first */
};

static const operation operations[] = {
    {"+", .binary = bl_add, .fold_binary = MAP_ADD},
    {"-", .unary = bl_neg, .fold_unary = MAP_NEG, .binary = bl_sub, .fold_binary = MAP_SUB},
    {"*", .binary = bl_mul, .fold_binary = MAP_MUL,
     .hint = "; * works element by element, and @ multiplies matrices"},
    {"/", .binary = bl_div, .fold_binary = MAP_DIV},
    {"^", .binary = bl_pow, .fold_binary = MAP_POW},
    {"@", .binary = bl_matmul},
    {"sum", .unary = bl_sum},
    {"mean", .unary = bl_mean},
    {"dot", .binary = bl_dot},
    {"exp", .unary = bl_exp, .fold_unary = MAP_EXP},
    {"log", .unary = bl_log, .fold_unary = MAP_LOG},
    {"sqrt", .unary = bl_sqrt, .fold_unary = MAP_SQRT},
    {"abs", .unary = bl_abs, .fold_unary = MAP_ABS},
    {"sin", .unary = bl_sin, .fold_unary = MAP_SIN},
    {"cos", .unary = bl_cos, .fold_unary = MAP_COS},
    {"tanh", .unary = bl_tanh, .fold_unary = MAP_TANH},
    {"sigmoid", .unary = bl_sigmoid, .fold_unary = MAP_SIGMOID},
    {"softplus", .unary = bl_softplus, .fold_unary = MAP_SOFTPLUS},
    {"relu", .unary = bl_relu, .fold_unary = MAP_RELU},
    {"min", .unary = least, .binary = bl_minimum, .fold_binary = MAP_MINIMUM},
    {"max", .unary = greatest, .binary = bl_maximum, .fold_binary = MAP_MAXIMUM},
    {"softmax", .unary = bl_softmax},
    {"logsumexp", .unary = bl_logsumexp},
    {"transpose", .unary = bl_transpose},
    {"l1", .unary = l1},
    {"sumsq", .unary = sumsq},
    {"group_l2", .unary = group_l2},
    {.name = NULL},
};

static const operation *find_operation(span name)
{
    const operation *found = operations;
    while (found->name && !span_is(name, found->name))
        found++;
    return found;
}

bool is_function(span name)
{
    return find_operation(name)->name != NULL;
}

bl_status refuse_function(parser *p, span name)
{
    char advice[256] = "the functions are";
    guess spelling = {.typed = name};
    for (const operation *each = operations + OPERATOR_COUNT; each->name; each++) {
        size_t used = strlen(advice);
        (void)snprintf(advice + used, sizeof advice - used, " %s", each->name);
        guess_offer(&spelling, each->name);
    }
    return guess_refuse(&spelling, p->in, "function", advice);
}

/* Works the result out when the text fixes the operands, which for one operand are the same. */
static bl_status fold(parser *p, const operation *op, const char *at, const operand *a,
                      const operand *b, double *number)
{
    const map_id function = a == b ? op->fold_unary : op->fold_binary;
    if (isnan(a->number) || isnan(b->number) || function == MAP_COPY)
        return BL_OK;
    *number = map_scalar(function, a->number, b->number, 0);
    if (isnan(*number) || (isinf(*number) && isfinite(a->number) && isfinite(b->number)))
        return refuse(p->in, at, "this \"%s\" gives %s; check its operands", op->name,
                      isnan(*number) ? "no real number" : "an infinite number");
    return BL_OK;
}

bl_status apply_operation(parser *p, span name, const char *at, int32_t count, operand *arguments)
{
    const operation *op = find_operation(name);
    if (!(count == 1 && op->unary) && !(count == 2 && op->binary))
        return refuse(p->in, at, "%s takes %s, not %d", op->name,
                      !op->binary ? "1 argument"
                      : op->unary ? "1 or 2 arguments"
                                  : "2 arguments",
                      count);
    operand *a = arguments;
    operand *b = arguments + count - 1;
    operand result = value_operand(BL_NONE, at < a->at ? at : a->at);
    result.uses = a->uses | b->uses;
    TRY(fold(p, op, at, a, b, &result.number));
    /* Data may be bound again, so what depends on it is built even when its number is known. */
    if (isnan(result.number) || a->value != BL_NONE || b->value != BL_NONE) {
        bl_value first = operand_value(p, a);
        result.value = count == 1 ? op->unary(p->graph, first)
                                  : op->binary(p->graph, first, operand_value(p, b));
    }
    *a = result;
    return parser_check(p, at, op->hint ? op->hint : "");
}
