/* The special functions: the error function, and the logarithm of the gamma function. */
#include "kernels/gamma.h"
#include "ops/ops.h"

/* erfc's slope is the opposite of erf's. */
static bl_value erf_vjp(bl_graph *graph, const vjp_args *args)
{
    const double peak = 1.1283791670955126; /* 2 / sqrt(pi) */
    const bl_value bell = bl_exp(graph, bl_neg(graph, bl_square(graph, args->operand[0])));
    const bl_value slope =
        bl_scale(graph, args->node->op->function == MAP_ERF ? peak : -peak, bell);
    return chain(graph, args->cotangent, slope);
}

static facts erf_structure(const structure_args *args)
{
    const facts a = args->in[0];
    return facts_composed((curve){erf(a.low), erf(a.high), 1, .bend = -side_of(a)}, a);
}

bl_value bl_erf(bl_graph *graph, bl_value a)
{
    static const op_def op = ELEMENTWISE_OP("erf", MAP_ERF, erf_vjp, erf_structure);
    return elementwise(graph, &op, 1, &a);
}

static facts erfc_structure(const structure_args *args)
{
    const facts a = args->in[0];
    return facts_composed((curve){erfc(a.high), erfc(a.low), -1, side_of(a), true, false}, a);
}

bl_value bl_erfc(bl_graph *graph, bl_value a)
{
    static const op_def op = ELEMENTWISE_OP("erfc", MAP_ERFC, erf_vjp, erfc_structure);
    return elementwise(graph, &op, 1, &a);
}

static bl_value polygamma_vjp(bl_graph *graph, const vjp_args *args);

/* Right of the poles, the derivatives alternate in sign. */
static facts polygamma_structure(const structure_args *args)
{
    const facts a = args->in[0];
    const int order = (int)args->in[1].low;
    if (a.low < 0)
        return facts_within(-INFINITY, INFINITY);
    const double left = polygamma(order, fabs(a.low));
    const double right = polygamma(order, a.high);
    const int slope = order % 2 ? -1 : 1;
    return facts_composed((curve){fmin(left, right), fmax(left, right), slope, .bend = -slope}, a);
}

static bl_value polygamma_of(bl_graph *graph, bl_value a, double order)
{
    static const op_def op =
        ELEMENTWISE_OP("polygamma", MAP_POLYGAMMA, polygamma_vjp, polygamma_structure);
    return elementwise(graph, &op, 2, (const bl_value[]){a, bl_scalar(graph, order)});
}

static bl_value polygamma_vjp(bl_graph *graph, const vjp_args *args)
{
    double order;
    if (args->which == 1 || !is_uniform(graph, args->operand[1], &order))
        return BL_NONE;
    return chain(graph, args->cotangent, polygamma_of(graph, args->operand[0], order + 1));
}

static bl_value lgamma_vjp(bl_graph *graph, const vjp_args *args)
{
    return chain(graph, args->cotangent, polygamma_of(graph, args->operand[0], 0));
}

static facts lgamma_structure(const structure_args *args)
{
    const double bottom = 1.4616321449683623; /* the positive root of digamma */
    const facts a = args->in[0];
    if (a.low < 0)
        return facts_within(-INFINITY, INFINITY);
    const double least = log_gamma(fmin(fmax(a.low, bottom), a.high));
    const double most = fmax(log_gamma(a.low), log_gamma(a.high));
    const int slope = a.low >= bottom ? 1 : a.high <= bottom ? -1 : 0;
    return facts_composed((curve){least, most, slope, .bend = 1}, a);
}

bl_value bl_lgamma(bl_graph *graph, bl_value a)
{
    static const op_def op = ELEMENTWISE_OP("lgamma", MAP_LGAMMA, lgamma_vjp, lgamma_structure);
    return elementwise(graph, &op, 1, &a);
}
