/* The table of operators and functions, each with its op and its rule for known numbers. */
#include "formula/operations.h"

#include "core/memory.h"
#include "formula/arrays.h"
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

static bl_value greater(bl_graph *graph, bl_value a, bl_value b)
{
    return bl_less(graph, b, a);
}

static bl_value greater_equal(bl_graph *graph, bl_value a, bl_value b)
{
    return bl_less_equal(graph, b, a);
}

static bl_value norm_along(bl_graph *graph, bl_value a, int axis)
{
    return bl_sqrt(graph, bl_sum_along(graph, bl_square(graph, a), axis));
}

static bl_value cross_entropy(bl_graph *graph, bl_value logits, bl_value labels)
{
    return bl_cross_entropy(graph, logits,
                            bl_as_labels(graph, labels, larger(bl_dim(graph, logits, -1), 1)));
}

typedef struct operation {
    const char *name;
    bl_value (*unary)(bl_graph *graph, bl_value a);
    bl_value (*binary)(bl_graph *graph, bl_value a, bl_value b);
    bl_value (*ternary)(bl_graph *graph, bl_value a, bl_value b, bl_value c);
    bl_value (*along)(bl_graph *graph, bl_value a, int axis);
    bl_status (*arrange)(parser *p, int32_t count, operand *arguments, bl_value *result);
    map_id fold_unary, fold_binary; /* MAP_COPY where numbers are not folded */
    const char *hint;               /* for operands that do not fit */
} operation;

enum {
    OPERATOR_COUNT = 11 /* they come first */
};

static const operation operations[] = {
    {"+", .binary = bl_add, .fold_binary = MAP_ADD},
    {"-", .unary = bl_neg, .fold_unary = MAP_NEG, .binary = bl_sub, .fold_binary = MAP_SUB},
    {"*", .binary = bl_mul, .fold_binary = MAP_MUL,
     .hint = "; * works element by element, and @ multiplies matrices"},
    {"/", .binary = bl_div, .fold_binary = MAP_DIV},
    {"^", .binary = bl_pow, .fold_binary = MAP_POW},
    {"@", .binary = bl_matmul},
    {"<", .binary = bl_less},
    {">", .binary = greater},
    {"<=", .binary = bl_less_equal},
    {">=", .binary = greater_equal},
    {"==", .binary = bl_equal},
    {"sum", .unary = bl_sum, .along = bl_sum_along},
    {"mean", .unary = bl_mean, .along = bl_mean_along},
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
    {"min", .unary = least, .binary = bl_minimum, .along = bl_min_along,
     .fold_binary = MAP_MINIMUM},
    {"max", .unary = greatest, .binary = bl_maximum, .along = bl_max_along,
     .fold_binary = MAP_MAXIMUM},
    {"softmax", .unary = bl_softmax},
    {"logsumexp", .unary = bl_logsumexp},
    {"transpose", .unary = bl_transpose},
    {"hypot", .binary = bl_hypot},
    {"l1", .unary = l1},
    {"sumsq", .unary = sumsq},
    {"group_l2", .unary = group_l2},
    {"expm1", .unary = bl_expm1, .fold_unary = MAP_EXPM1},
    {"log1p", .unary = bl_log1p, .fold_unary = MAP_LOG1P},
    {"clip", .ternary = bl_clip},
    {"where", .ternary = bl_where},
    {"norm", .unary = bl_norm, .along = norm_along},
    {"log_softmax", .unary = bl_log_softmax},
    {"cross_entropy", .binary = cross_entropy},
    {"argmax", .unary = bl_argmax},
    {"diag", .unary = bl_diag},
    {"trace", .unary = bl_trace},
    {"solve", .binary = bl_solve},
    {"cholesky", .unary = bl_cholesky},
    {"logdet", .unary = bl_logdet},
    {"tan", .unary = bl_tan, .fold_unary = MAP_TAN},
    {"arctan", .unary = bl_arctan, .fold_unary = MAP_ARCTAN},
    {"arctan2", .binary = bl_arctan2, .fold_binary = MAP_ARCTAN2},
    {"erf", .unary = bl_erf, .fold_unary = MAP_ERF},
    {"erfc", .unary = bl_erfc, .fold_unary = MAP_ERFC},
    {"lgamma", .unary = bl_lgamma, .fold_unary = MAP_LGAMMA},
    {"kron", .binary = bl_kron},
    {"conv1d", .arrange = convolve_arrays},
    {"pad", .arrange = pad_array},
    {"reshape", .arrange = reshape_array},
    {"concat", .arrange = concat_arrays},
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
    char advice[384] = "the functions are";
    guess spelling = {.typed = name};
    guess_offer(&spelling, "multiplier");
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

static bl_status build_plainly(parser *p, const operation *op, const char *at, int32_t count,
                               operand *arguments, operand *result)
{
    if (!(count == 1 && op->unary) && !(count == 2 && op->binary) && !(count == 3 && op->ternary))
        return refuse(p->in, at, "%s takes %s, not %d", op->name,
                      op->ternary   ? "3 arguments"
                      : !op->binary ? "1 argument"
                      : op->unary   ? "1 or 2 arguments"
                                    : "2 arguments",
                      count);
    operand *a = arguments;
    operand *b = arguments + count - 1;
    TRY(fold(p, op, at, a, b, &result->number));
    /* Data may be bound again, so what depends on it is built even when its number is known. */
    if (!isnan(result->number) && a->value == BL_NONE && b->value == BL_NONE)
        return BL_OK;
    for (int32_t i = 0; i < count; i++)
        operand_value(p, &arguments[i]);
    result->value = count == 1   ? op->unary(p->graph, a->value)
                    : count == 2 ? op->binary(p->graph, a->value, b->value)
                                 : op->ternary(p->graph, a->value, a[1].value, b->value);
    return BL_OK;
}

bl_status apply_operation(parser *p, span name, const char *at, int32_t count, operand *arguments)
{
    const operation *op = find_operation(name);
    const operand *last = arguments + count - 1;
    operand result = value_operand(BL_NONE, at < arguments->at ? at : arguments->at);
    int axis;
    for (int32_t i = 0; i < count; i++)
        result.uses |= arguments[i].uses;
    if (op->arrange) {
        TRY(op->arrange(p, count, arguments, &result.value));
    } else if (op->along && count == 2 && (last->is_axis || !op->binary)) {
        TRY(read_axis(p, last, &axis));
        result.value = op->along(p->graph, operand_value(p, arguments), axis);
    } else if (last->is_axis) {
        return refuse(p->in, last->at, "%s takes no axis here", op->name);
    } else {
        TRY(build_plainly(p, op, at, count, arguments, &result));
    }
    *arguments = result;
    return parser_check(p, at, op->hint ? op->hint : "");
}
