/* Comparisons, and the functions that choose between branches. */
#include "ops/ops.h"

static facts truth_structure(const structure_args *args)
{
    (void)args;
    return facts_within(0, 1);
}

bl_value bl_less(bl_graph *graph, bl_value a, bl_value b)
{
    static const op_def op = ELEMENTWISE_OP("less", MAP_LESS, NULL, truth_structure);
    return elementwise(graph, &op, 2, (const bl_value[]){a, b});
}

bl_value bl_equal(bl_graph *graph, bl_value a, bl_value b)
{
    static const op_def op = ELEMENTWISE_OP("equal", MAP_EQUAL, NULL, truth_structure);
    return elementwise(graph, &op, 2, (const bl_value[]){a, b});
}

bl_value bl_less_equal(bl_graph *graph, bl_value a, bl_value b)
{
    return bl_add(graph, bl_less(graph, a, b), bl_equal(graph, a, b));
}

static bl_value where_vjp(bl_graph *graph, const vjp_args *args)
{
    if (args->which == 0)
        return BL_NONE;
    bl_value zero = bl_scalar(graph, 0);
    bl_value taken = args->which == 1 ? args->cotangent : zero;
    bl_value other = args->which == 1 ? zero : args->cotangent;
    return to_operand(graph, args, bl_where(graph, args->operand[0], taken, other));
}

static facts where_structure(const structure_args *args)
{
    const facts made = facts_picked(facts_either(args->in[1], args->in[2]));
    return args->in[0].degree == CONSTANT ? made : facts_within(made.low, made.high);
}

bl_value bl_where(bl_graph *graph, bl_value condition, bl_value a, bl_value b)
{
    static const op_def op = ELEMENTWISE_OP("where", MAP_WHERE, where_vjp, where_structure);
    return elementwise(graph, &op, 3, (const bl_value[]){condition, a, b});
}

static bl_value abs_vjp(bl_graph *graph, const vjp_args *args)
{
    static const op_def op_sign = ELEMENTWISE_OP("sign", MAP_SIGN, NULL, NULL);
    return chain(graph, args->cotangent, elementwise(graph, &op_sign, 1, args->operand));
}

static facts abs_structure(const structure_args *args)
{
    const facts a = args->in[0];
    if (side_of(a) != 0)
        return side_of(a) > 0 ? a : facts_negated(a);
    return facts_composed((curve){0, fmax(-a.low, a.high), .bend = 1, .has_kink = true}, a);
}

bl_value bl_abs(bl_graph *graph, bl_value a)
{
    static const op_def op = ELEMENTWISE_OP("abs", MAP_ABS, abs_vjp, abs_structure);
    return elementwise(graph, &op, 1, &a);
}

static bl_value relu_vjp(bl_graph *graph, const vjp_args *args)
{
    return bl_where(graph, args->output, args->cotangent, bl_scalar(graph, 0));
}

static facts relu_structure(const structure_args *args)
{
    const facts a = args->in[0];
    return facts_composed((curve){fmax(a.low, 0), fmax(a.high, 0), 1, 1, .has_kink = true}, a);
}

const op_def op_relu = ELEMENTWISE_OP("relu", MAP_RELU, relu_vjp, relu_structure);

bl_value bl_relu(bl_graph *graph, bl_value a)
{
    return elementwise(graph, &op_relu, 1, &a);
}

/* An operand gets all where it is the result, and half where the other is too. */
static bl_value extreme_vjp(bl_graph *graph, const vjp_args *args)
{
    bl_value chosen = bl_equal(graph, args->operand[args->which], args->output);
    bl_value tied = bl_equal(graph, args->operand[0], args->operand[1]);
    bl_value share = bl_sub(graph, chosen, bl_scale(graph, 0.5, tied));
    return to_operand(graph, args, chain(graph, args->cotangent, share));
}

static facts larger_of(facts a, facts b)
{
    facts made = facts_picked(facts_either(a, b));
    made.low = fmax(a.low, b.low);
    made.is_positive = a.is_positive || b.is_positive;
    made.degree = ANY_DEGREE;
    made.is_concave = made.is_smooth = false;
    return made;
}

static facts maximum_structure(const structure_args *args)
{
    return larger_of(args->in[0], args->in[1]);
}

static facts minimum_structure(const structure_args *args)
{
    return facts_negated(larger_of(facts_negated(args->in[0]), facts_negated(args->in[1])));
}

bl_value bl_minimum(bl_graph *graph, bl_value a, bl_value b)
{
    static const op_def op = ELEMENTWISE_OP("minimum", MAP_MINIMUM, extreme_vjp, minimum_structure);
    return elementwise(graph, &op, 2, (const bl_value[]){a, b});
}

bl_value bl_maximum(bl_graph *graph, bl_value a, bl_value b)
{
    static const op_def op = ELEMENTWISE_OP("maximum", MAP_MAXIMUM, extreme_vjp, maximum_structure);
    return elementwise(graph, &op, 2, (const bl_value[]){a, b});
}

bl_value bl_clip(bl_graph *graph, bl_value a, bl_value low, bl_value high)
{
    return bl_minimum(graph, bl_maximum(graph, a, low), high);
}
