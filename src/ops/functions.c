/* The elementary functions. */
#include "ops/ops.h"

#include <float.h>

static bl_value sqrt_vjp(bl_graph *graph, const vjp_args *args)
{
    bl_value slope = bl_div(graph, bl_scalar(graph, 0.5), args->output);
    return chain(graph, args->cotangent, slope);
}

static facts sqrt_structure(const structure_args *args)
{
    const facts a = args->in[0];
    facts made =
        facts_composed((curve){sqrt(fmax(a.low, 0)), sqrt(a.high), 1, -1, a.is_positive, false}, a);
    made.is_convex = a.has_convex_root;
    made.is_smooth &= a.is_positive;
    return made;
}

bl_value bl_sqrt(bl_graph *graph, bl_value a)
{
    static const op_def op = ELEMENTWISE_OP("sqrt", MAP_SQRT, sqrt_vjp, sqrt_structure);
    return elementwise(graph, &op, 1, &a);
}

static bl_value exp_vjp(bl_graph *graph, const vjp_args *args)
{
    return chain(graph, args->cotangent, args->output);
}

static facts exp_structure(const structure_args *args)
{
    const facts a = args->in[0];
    facts made = facts_composed((curve){exp(a.low), exp(a.high), 1, 1, true, false}, a);
    made.has_convex_root = made.has_convex_log = a.is_convex;
    return made;
}

bl_value bl_exp(bl_graph *graph, bl_value a)
{
    static const op_def op = ELEMENTWISE_OP("exp", MAP_EXP, exp_vjp, exp_structure);
    return elementwise(graph, &op, 1, &a);
}

static bl_value log_vjp(bl_graph *graph, const vjp_args *args)
{
    bl_value slope = bl_div(graph, bl_scalar(graph, 1), args->operand[0]);
    return chain(graph, args->cotangent, slope);
}

static facts logarithm_of(facts a)
{
    facts made = facts_composed((curve){log(fmax(a.low, 0)), log(a.high), 1, .bend = -1}, a);
    made.is_convex = a.has_convex_log;
    return made;
}

static facts log_structure(const structure_args *args)
{
    return logarithm_of(args->in[0]);
}

bl_value bl_log(bl_graph *graph, bl_value a)
{
    static const op_def op = ELEMENTWISE_OP("log", MAP_LOG, log_vjp, log_structure);
    return elementwise(graph, &op, 1, &a);
}

static bl_value expm1_vjp(bl_graph *graph, const vjp_args *args)
{
    return chain(graph, args->cotangent, bl_exp(graph, args->operand[0]));
}

static facts expm1_structure(const structure_args *args)
{
    const facts a = args->in[0];
    return facts_composed((curve){expm1(a.low), expm1(a.high), 1, .bend = 1}, a);
}

bl_value bl_expm1(bl_graph *graph, bl_value a)
{
    static const op_def op = ELEMENTWISE_OP("expm1", MAP_EXPM1, expm1_vjp, expm1_structure);
    return elementwise(graph, &op, 1, &a);
}

static bl_value log1p_vjp(bl_graph *graph, const vjp_args *args)
{
    const bl_value one = bl_scalar(graph, 1);
    return chain(graph, args->cotangent, bl_div(graph, one, bl_add(graph, one, args->operand[0])));
}

static facts log1p_structure(const structure_args *args)
{
    return logarithm_of(facts_sum(args->in[0], facts_constant(1, 1)));
}

bl_value bl_log1p(bl_graph *graph, bl_value a)
{
    static const op_def op = ELEMENTWISE_OP("log1p", MAP_LOG1P, log1p_vjp, log1p_structure);
    return elementwise(graph, &op, 1, &a);
}

static bl_value sin_vjp(bl_graph *graph, const vjp_args *args)
{
    return chain(graph, args->cotangent, bl_cos(graph, args->operand[0]));
}

static facts wave_structure(const structure_args *args)
{
    return facts_composed((curve){-1, .high = 1}, args->in[0]);
}

bl_value bl_sin(bl_graph *graph, bl_value a)
{
    static const op_def op = ELEMENTWISE_OP("sin", MAP_SIN, sin_vjp, wave_structure);
    return elementwise(graph, &op, 1, &a);
}

static bl_value cos_vjp(bl_graph *graph, const vjp_args *args)
{
    bl_value slope = bl_neg(graph, bl_sin(graph, args->operand[0]));
    return chain(graph, args->cotangent, slope);
}

bl_value bl_cos(bl_graph *graph, bl_value a)
{
    static const op_def op = ELEMENTWISE_OP("cos", MAP_COS, cos_vjp, wave_structure);
    return elementwise(graph, &op, 1, &a);
}

static const double half_pi = 1.5707963267948966;

static bl_value tan_vjp(bl_graph *graph, const vjp_args *args)
{
    bl_value slope = bl_add(graph, bl_scalar(graph, 1), bl_square(graph, args->output));
    return chain(graph, args->cotangent, slope);
}

/* Between the first poles only. An end keeps clear of them, since a float may round past one. */
static facts tan_structure(const structure_args *args)
{
    const facts a = args->in[0];
    if (fmax(-a.low, a.high) > half_pi - FLT_EPSILON)
        return facts_within(-INFINITY, INFINITY);
    return facts_composed((curve){tan(a.low), tan(a.high), 1, .bend = side_of(a)}, a);
}

bl_value bl_tan(bl_graph *graph, bl_value a)
{
    static const op_def op = ELEMENTWISE_OP("tan", MAP_TAN, tan_vjp, tan_structure);
    return elementwise(graph, &op, 1, &a);
}

static bl_value arctan_vjp(bl_graph *graph, const vjp_args *args)
{
    const bl_value one = bl_scalar(graph, 1);
    const bl_value square = bl_square(graph, args->operand[0]);
    return chain(graph, args->cotangent, bl_div(graph, one, bl_add(graph, one, square)));
}

static facts arctan_structure(const structure_args *args)
{
    const facts a = args->in[0];
    return facts_composed((curve){atan(a.low), atan(a.high), 1, .bend = -side_of(a)}, a);
}

bl_value bl_arctan(bl_graph *graph, bl_value a)
{
    static const op_def op = ELEMENTWISE_OP("arctan", MAP_ARCTAN, arctan_vjp, arctan_structure);
    return elementwise(graph, &op, 1, &a);
}

/* Dividing twice by the radius keeps its square from leaving the range. */
static bl_value arctan2_vjp(bl_graph *graph, const vjp_args *args)
{
    const bl_value length = bl_hypot(graph, args->operand[0], args->operand[1]);
    const bl_value radius = bl_where(graph, length, length, bl_scalar(graph, 1));
    const bl_value other = args->which == 0 ? args->operand[1] : bl_neg(graph, args->operand[0]);
    const bl_value slope = bl_div(graph, bl_div(graph, other, radius), radius);
    return to_operand(graph, args, chain(graph, args->cotangent, slope));
}

/* It jumps where the first operand is 0 and the second is not positive. */
static facts arctan2_structure(const structure_args *args)
{
    const facts a = args->in[0];
    const facts b = args->in[1];
    facts made = facts_within(-2 * half_pi, 2 * half_pi);
    made.is_smooth = a.is_smooth && b.is_smooth && (b.is_positive || a.is_positive || a.high < 0);
    return made;
}

bl_value bl_arctan2(bl_graph *graph, bl_value a, bl_value b)
{
    static const op_def op = ELEMENTWISE_OP("arctan2", MAP_ARCTAN2, arctan2_vjp, arctan2_structure);
    return elementwise(graph, &op, 2, (const bl_value[]){a, b});
}

static bl_value tanh_vjp(bl_graph *graph, const vjp_args *args)
{
    bl_value slope = bl_sub(graph, bl_scalar(graph, 1), bl_square(graph, args->output));
    return chain(graph, args->cotangent, slope);
}

static facts tanh_structure(const structure_args *args)
{
    const facts a = args->in[0];
    return facts_composed((curve){tanh(a.low), tanh(a.high), 1, .bend = -side_of(a)}, a);
}

bl_value bl_tanh(bl_graph *graph, bl_value a)
{
    static const op_def op = ELEMENTWISE_OP("tanh", MAP_TANH, tanh_vjp, tanh_structure);
    return elementwise(graph, &op, 1, &a);
}

/* sigmoid(-a) keeps its digits where 1 - sigmoid(a) would round to 0. */
static bl_value sigmoid_vjp(bl_graph *graph, const vjp_args *args)
{
    bl_value slope =
        bl_mul(graph, args->output, bl_sigmoid(graph, bl_neg(graph, args->operand[0])));
    return chain(graph, args->cotangent, slope);
}

static facts sigmoid_structure(const structure_args *args)
{
    const facts a = args->in[0];
    return facts_composed(
        (curve){1 / (1 + exp(-a.low)), 1 / (1 + exp(-a.high)), 1, -side_of(a), true, false}, a);
}

bl_value bl_sigmoid(bl_graph *graph, bl_value a)
{
    static const op_def op = ELEMENTWISE_OP("sigmoid", MAP_SIGMOID, sigmoid_vjp, sigmoid_structure);
    return elementwise(graph, &op, 1, &a);
}

static bl_value softplus_vjp(bl_graph *graph, const vjp_args *args)
{
    return chain(graph, args->cotangent, bl_sigmoid(graph, args->operand[0]));
}

static facts softplus_structure(const structure_args *args)
{
    const facts a = args->in[0];
    return facts_composed((curve){fmax(a.low, 0), fmax(a.high, 0) + log(2), 1, 1, true, false}, a);
}

bl_value bl_softplus(bl_graph *graph, bl_value a)
{
    static const op_def op =
        ELEMENTWISE_OP("softplus", MAP_SOFTPLUS, softplus_vjp, softplus_structure);
    return elementwise(graph, &op, 1, &a);
}
