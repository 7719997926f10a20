/* Pooling. Max pooling first chooses a pixel of each window and then picks it. Picking is linear,
 * and its adjoint needs only the choices, not the images. */
#include "ops/windows.h"

static void plan_pool(op_site *site)
{
    split_all(site, ROWS_MAP);
}

static const void *choices_of(const op_call *call)
{
    return call->site->arity > 1 ? call->in[1] : NULL;
}

static void run_choose(const op_call *call)
{
    windows over = windows_of(call, &call->site->in[0]);
    call->kernels->pool(POOL_CHOOSE, &over, call->in[0], NULL, call->out);
}

static void run_pick(const op_call *call)
{
    windows over = windows_of(call, &call->site->in[0]);
    call->kernels->pool(POOL_PICK, &over, call->in[0], choices_of(call), call->out);
}

static void run_spread(const op_call *call)
{
    windows over = windows_of(call, &call->site->out);
    clear_result(call);
    call->kernels->pool(POOL_SPREAD, &over, call->in[0], choices_of(call), call->out);
}

static bl_value pool_vjp(bl_graph *graph, const vjp_args *args);

static const op_def op_choose = {.name = "pool choose", .plan = plan_pool, .run = run_choose};
static const op_def op_pick = {
    .name = "pool pick", .vjp = pool_vjp, .plan = plan_pool, .run = run_pick};
static const op_def op_spread = {
    .name = "pool spread", .vjp = pool_vjp, .plan = plan_pool, .run = run_spread};

/* Nothing flows to the choices, so this is asked only about the first operand. */
static bl_value pool_vjp(bl_graph *graph, const vjp_args *args)
{
    return windowed(graph, args->node->op == &op_pick ? &op_spread : &op_pick,
                    args->node->attribute, args->cotangent, args->operand[1],
                    operand_shape(graph, args));
}

bl_value bl_max_pool(bl_graph *graph, bl_value images, int size, int stride)
{
    const int32_t window[] = {size, size, stride, 0};
    shape pooled;
    if (!windowed_shape(graph, images, window, "max_pool", &pooled))
        return BL_NONE;
    /* relu gives the same result after pooling, on fewer elements. */
    const node *operand = graph_find(graph, images);
    bool rectified = operand->op == &op_relu;
    if (rectified)
        images = operand_of(graph, operand, 0);
    bl_value choices = windowed(graph, &op_choose, window, images, BL_NONE, &pooled);
    bl_value maxima = windowed(graph, &op_pick, window, images, choices, &pooled);
    return rectified ? bl_relu(graph, maxima) : maxima;
}

bl_value bl_mean_pool(bl_graph *graph, bl_value images, int size, int stride)
{
    const int32_t window[] = {size, size, stride, 0};
    shape pooled;
    if (!windowed_shape(graph, images, window, "mean_pool", &pooled))
        return BL_NONE;
    return bl_scale(graph, 1 / ((double)size * size),
                    windowed(graph, &op_pick, window, images, BL_NONE, &pooled));
}
