/* The length of (a, b). It is an op of its own, since the squares may be out of range. */
#include "ops/ops.h"

static void plan_hypot(op_site *site)
{
    split_all(site, ROWS_MAP);
}

static void run_hypot(const op_call *call)
{
    const bl_dtype real = call->kernels->real;
    for (int64_t i = share_of(call, shape_size(&call->site->out)) - 1; i >= 0; i--)
        store_element(real, call->out, i,
                      hypot(element_at(real, call->in[0], i), element_at(real, call->in[1], i)));
}

static bl_value hypot_vjp(bl_graph *graph, const vjp_args *args)
{
    const bl_value length = bl_where(graph, args->output, args->output, bl_scalar(graph, 1));
    return chain(graph, args->cotangent, bl_div(graph, args->operand[args->which], length));
}

static facts hypot_structure(const structure_args *args)
{
    facts made = facts_within(0, INFINITY);
    made.is_convex = args->in[0].degree <= AFFINE && args->in[1].degree <= AFFINE;
    made.is_positive = args->in[0].is_positive || args->in[1].is_positive;
    made.is_smooth = made.is_positive && args->in[0].is_smooth && args->in[1].is_smooth;
    return made;
}

const op_def op_hypot = {.name = "hypot",
                         .vjp = hypot_vjp,
                         .structure = hypot_structure,
                         .plan = plan_hypot,
                         .run = run_hypot};

bl_value bl_hypot(bl_graph *graph, bl_value a, bl_value b)
{
    a = broadcast_with(graph, a, b, op_hypot.name);
    b = broadcast_with(graph, b, a, op_hypot.name);
    const node *first = graph_require(graph, a, op_hypot.name);
    if (!first || !graph_require(graph, b, op_hypot.name))
        return BL_NONE;
    return graph_add(graph, &(node){.op = &op_hypot,
                                    .arity = 2,
                                    .operand = {id_of(a), id_of(b)},
                                    .shape = first->shape});
}
