/* Sums, differences, products, quotients and powers. */
#include "ops/ops.h"

#include <math.h>

enum {
    MOST_FACTORS = 3 /* in the weight of a square */
};

/* In a fixed order, so that a + b and b + a are one node. */
static bl_value commutative(bl_graph *graph, const op_def *op, bl_value a, bl_value b)
{
    return elementwise(graph, op, 2, (const bl_value[]){a < b ? a : b, a < b ? b : a});
}

static bl_value neg_vjp(bl_graph *graph, const vjp_args *args)
{
    return bl_neg(graph, args->cotangent);
}

static facts neg_structure(const structure_args *args)
{
    return facts_negated(args->in[0]);
}

static const op_def op_neg = ELEMENTWISE_OP("neg", MAP_NEG, neg_vjp, neg_structure);

bl_value bl_neg(bl_graph *graph, bl_value a)
{
    const node *operand = graph_require(graph, a, "neg");
    if (operand && operand->op == &op_neg)
        return operand_of(graph, operand, 0);
    return elementwise(graph, &op_neg, 1, &a);
}

static bl_value add_vjp(bl_graph *graph, const vjp_args *args)
{
    return to_operand(graph, args, args->cotangent);
}

static facts add_structure(const structure_args *args)
{
    return facts_sum(args->in[0], args->in[1]);
}

static const op_def op_add = ELEMENTWISE_OP("add", MAP_ADD, add_vjp, add_structure);

bl_value bl_add(bl_graph *graph, bl_value a, bl_value b)
{
    if (is_all(graph, a, 0))
        return broadcast_with(graph, b, a, "add");
    if (is_all(graph, b, 0))
        return broadcast_with(graph, a, b, "add");
    return commutative(graph, &op_add, a, b);
}

static bl_value sub_vjp(bl_graph *graph, const vjp_args *args)
{
    bl_value summed = to_operand(graph, args, args->cotangent);
    return args->which == 0 ? summed : bl_neg(graph, summed);
}

static facts sub_structure(const structure_args *args)
{
    return facts_sum(args->in[0], facts_negated(args->in[1]));
}

static const op_def op_sub = ELEMENTWISE_OP("sub", MAP_SUB, sub_vjp, sub_structure);

bl_value bl_sub(bl_graph *graph, bl_value a, bl_value b)
{
    if (is_all(graph, b, 0))
        return broadcast_with(graph, a, b, "sub");
    return elementwise(graph, &op_sub, 2, (const bl_value[]){a, b});
}

static bl_value mul_vjp(bl_graph *graph, const vjp_args *args)
{
    /* A square gets one term. Doubling is cheapest on the cotangent, which is often a broadcast. */
    if (args->operand[0] == args->operand[1])
        return args->which ? BL_NONE
                           : chain(graph, bl_scale(graph, 2, args->cotangent), args->operand[0]);
    return to_operand(graph, args, chain(graph, args->cotangent, args->operand[1 - args->which]));
}

/* Of a to a constant power. Only a whole one takes a negative base. */
static facts power_of(facts a, double exponent)
{
    const bool is_even = fmod(exponent, 2) == 0;
    const int side = exponent == floor(exponent) ? side_of(a) : 1;
    if (exponent == 0 || (side == 0 && !(is_even && exponent > 0)) || (side < 0 && !is_even))
        return (facts){-INFINITY, INFINITY, .degree = ANY_DEGREE, .is_smooth = a.is_smooth};
    const double ends[] = {pow(side > 0   ? fmax(a.low, 0)
                               : side < 0 ? fabs(a.high)
                                          : 0,
                               exponent),
                           pow(side > 0 ? fmax(a.high, 0) : fmax(-a.low, a.high), exponent)};
    facts made = facts_composed(
        (curve){fmin(ends[0], ends[1]), fmax(ends[0], ends[1]), exponent > 0 ? side : -side,
                exponent > 1 || exponent < 0 ? 1 : -1, a.is_positive || exponent < 0, false},
        a);
    /* A power above 1 rises only on its domain, and so is convex only of a base that stays in it.
     */
    made.is_convex &= exponent < 0 || a.degree <= AFFINE || side_of(a) != 0;
    made.is_smooth &= exponent > 1 || a.is_positive || a.high < 0;
    made.has_convex_root = made.is_convex && exponent >= 2;
    made.degree = exponent == 2 && a.degree == AFFINE ? QUADRATIC : made.degree;
    return made;
}

static bool is_log_of(const structure_args *args, int which)
{
    const node *logarithm = node_at(args->graph, args->node->operand[which]);
    return logarithm->op->is_elementwise && logarithm->op->function == MAP_LOG &&
           logarithm->operand[0] == args->node->operand[1 - which];
}

static facts mul_structure(const structure_args *args)
{
    if (args->node->operand[0] == args->node->operand[1])
        return power_of(args->in[0], 2);
    for (int which = 0; which < 2; which++)
        if (is_log_of(args, which) && args->in[1 - which].degree == AFFINE)
            return facts_composed((curve){-exp(-1), INFINITY, .bend = 1}, args->in[1 - which]);
    return facts_product(args->in[0], args->in[1]);
}

static const op_def op_mul = ELEMENTWISE_OP("mul", MAP_MUL, mul_vjp, mul_structure);
static const op_def op_chain = ELEMENTWISE_OP("chain", MAP_CHAIN, mul_vjp, mul_structure);

// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
static bl_value weight_within(bl_graph *graph, bl_value scaled, bl_value a, int depth)
{
    const node *found = graph_find(graph, scaled);
    const bool divides = found->op->function == MAP_DIV;
    if (scaled == a)
        return bl_scalar(graph, 1);
    if (depth == 0 || found->is_sparse || (found->op != &op_mul && !divides))
        return BL_NONE;
    for (int which = 0; which < 2 - divides; which++) {
        const bl_value factor = operand_of(graph, found, 1 - which);
        const bl_value rest =
            graph_find(graph, factor)->roles & graph_find(graph, a)->roles &
                    (ROLE_UPPER | ROLE_LOWER)
                ? BL_NONE
                : weight_within(graph, operand_of(graph, found, which), a, depth - 1);
        if (rest)
            return (divides ? bl_div : bl_mul)(graph, rest, factor);
    }
    return BL_NONE;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
bl_value as_weighted_square(bl_graph *graph, bl_value a, bl_value b)
{
    const bl_value plain = id_of(a) < id_of(b) ? a : b;
    const node *found = graph_find(graph, plain);
    if (a == b || !graph_find(graph, a) || !graph_find(graph, b) || !(found->roles & ROLE_LOWER))
        return BL_NONE;
    const bl_value weight = weight_within(graph, plain == a ? b : a, plain, MOST_FACTORS);
    return weight ? bl_mul(graph, weight, bl_square(graph, plain)) : BL_NONE;
}

bl_value bl_mul(bl_graph *graph, bl_value a, bl_value b) // NOLINT(misc-no-recursion)
{
    const bl_value square = as_weighted_square(graph, a, b);
    if (square)
        return square;
    if (is_all(graph, a, 1))
        return broadcast_with(graph, b, a, "mul");
    if (is_all(graph, b, 1))
        return broadcast_with(graph, a, b, "mul");
    return commutative(graph, &op_mul, a, b);
}

bl_value chain(bl_graph *graph, bl_value a, bl_value b)
{
    double factor;
    bool has_constant = is_uniform(graph, a, &factor) || is_uniform(graph, b, &factor);
    if (has_constant && factor != 0 && isfinite(factor))
        return bl_mul(graph, a, b);
    return commutative(graph, &op_chain, a, b);
}

bl_value bl_scale(bl_graph *graph, double factor, bl_value a)
{
    return bl_mul(graph, bl_scalar(graph, factor), a);
}

bl_value bl_square(bl_graph *graph, bl_value a) // NOLINT(misc-no-recursion)
{
    return bl_mul(graph, a, a);
}

static bl_value div_vjp(bl_graph *graph, const vjp_args *args)
{
    bl_value inverse = bl_div(graph, bl_scalar(graph, 1), args->operand[1]);
    bl_value term = chain(graph, args->cotangent, inverse);
    if (args->which == 0)
        return to_operand(graph, args, term);
    return bl_neg(graph, to_operand(graph, args, chain(graph, term, args->output)));
}

static facts div_structure(const structure_args *args)
{
    const facts b = args->in[1];
    facts inverse = b.low < 0 ? facts_negated(power_of(facts_negated(b), -1)) : power_of(b, -1);
    if (b.degree == CONSTANT) {
        inverse = facts_constant(inverse.low, inverse.high);
        inverse.is_positive |= b.is_positive;
    }
    return facts_product(args->in[0], inverse);
}

static const op_def op_div = ELEMENTWISE_OP("div", MAP_DIV, div_vjp, div_structure);

bl_value bl_div(bl_graph *graph, bl_value a, bl_value b)
{
    if (is_all(graph, b, 1))
        return broadcast_with(graph, a, b, "div");
    return elementwise(graph, &op_div, 2, (const bl_value[]){a, b});
}

static bl_value pow_vjp(bl_graph *graph, const vjp_args *args)
{
    bl_value base = args->operand[0];
    bl_value exponent = args->operand[1];
    bl_value slope;
    if (args->which == 0)
        slope = chain(graph, exponent,
                      bl_pow(graph, base, bl_sub(graph, exponent, bl_scalar(graph, 1))));
    else
        slope = chain(graph, args->output, bl_log(graph, base));
    return to_operand(graph, args, chain(graph, args->cotangent, slope));
}

static facts pow_structure(const structure_args *args)
{
    const facts exponent = args->in[1];
    return exponent.degree == CONSTANT && exponent.low == exponent.high && exponent.low != 1
               ? power_of(args->in[0], exponent.low)
           : args->in[0].low > 0 ? (facts){0, INFINITY, true, .degree = ANY_DEGREE}
                                 : facts_within(NAN, NAN);
}

static const op_def op_pow = ELEMENTWISE_OP("pow", MAP_POW, pow_vjp, pow_structure);

bl_value bl_pow(bl_graph *graph, bl_value base, bl_value exponent)
{
    if (is_all(graph, exponent, 1))
        return broadcast_with(graph, base, exponent, "pow");
    if (is_all(graph, exponent, 2))
        return bl_square(graph, broadcast_with(graph, base, exponent, "pow"));
    return elementwise(graph, &op_pow, 2, (const bl_value[]){base, exponent});
}
