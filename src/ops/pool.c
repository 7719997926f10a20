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

static const op_def op_choose = {.name = "pool choose", .plan = plan_pool, .run = run_choose};

static bl_value pool_vjp(bl_graph *graph, const vjp_args *args);

/* Picking by the operand's own choices is its maximum. */
static facts pick_structure(const structure_args *args)
{
    const node *at = args->node;
    const facts a = facts_picked(args->in[0]);
    if (at->arity == 1)
        return facts_total(a, (double)window_pixels(at->attribute));
    const node *choices = node_at(args->graph, at->operand[1]);
    if (choices->op == &op_choose && choices->operand[0] == at->operand[0])
        return facts_composed((curve){a.low, a.high, 1, 1, a.is_positive, true}, a);
    return picked_structure(args);
}

static facts spread_structure(const structure_args *args)
{
    const facts made = windows_structure(args);
    const bool is_linear = args->node->arity == 1 || args->in[1].degree == CONSTANT;
    return is_linear ? made : facts_within(made.low, made.high);
}

static const op_def op_pick = {.name = "pool pick",
                               .vjp = pool_vjp,
                               .structure = pick_structure,
                               .plan = plan_pool,
                               .run = run_pick};
static const op_def op_spread = {.name = "pool spread",
                                 .vjp = pool_vjp,
                                 .structure = spread_structure,
                                 .plan = plan_pool,
                                 .run = run_spread};

/* Nothing flows to the choices, so this is asked only about the first operand. */
static bl_value pool_vjp(bl_graph *graph, const vjp_args *args)
{
    return windowed(graph, args->node->op == &op_pick ? &op_spread : &op_pick,
                    args->node->attribute, args->cotangent, args->operand[1],
                    operand_shape(graph, args));
}

/* Takes apart a value that is `function` of images and of a number for each channel that depends on
 * them, as in batch norm. */
static void peel_channels(bl_graph *graph, map_id function, bl_value *images, bl_value *channels)
{
    const node *found = graph_find(graph, *images);
    for (int i = 0; found->op->is_elementwise && found->op->function == function && i < 2; i++) {
        const node *whole = node_at(graph, found->operand[i]);
        const node *part = node_at(graph, found->operand[1 - i]);
        if (part->shape.rank == 1 && shape_equal(&whole->shape, &found->shape) &&
            !is_fixed(whole) && (part->roles & whole->roles) == whole->roles) {
            *channels = operand_of(graph, found, 1 - i);
            *images = operand_of(graph, found, i);
            return;
        }
    }
}

/* What gives the same result after pooling is done then, as are its derivatives, on fewer
 * elements. */
static bl_value maxima(bl_graph *graph, const int32_t *window, bl_value images, const shape *pooled)
{
    if (!graph_label_limit(graph, window_pixels(window), "max_pool"))
        return BL_NONE;
    bl_value shift = BL_NONE;
    bl_value scale = BL_NONE;
    const node *operand = graph_find(graph, images);
    const bool rectified = operand->op == &op_relu;
    images = rectified ? operand_of(graph, operand, 0) : images;
    peel_channels(graph, MAP_ADD, &images, &shift);
    const bl_value choices =
        windowed(graph, &op_choose, window, with_height(graph, images, 1), BL_NONE, pooled);
    peel_channels(graph, MAP_MUL, &images, &scale);
    bl_value picked =
        windowed(graph, &op_pick, window, with_height(graph, images, 1), choices, pooled);
    picked = scale ? bl_mul(graph, picked, scale) : picked;
    picked = shift ? bl_add(graph, picked, shift) : picked;
    return rectified ? bl_relu(graph, picked) : picked;
}

static bl_value means(bl_graph *graph, const int32_t *window, bl_value images, const shape *pooled)
{
    return bl_scale(
        graph, 1 / (double)window_pixels(window),
        windowed(graph, &op_pick, window, with_height(graph, images, 1), BL_NONE, pooled));
}

bl_value bl_pool(bl_graph *graph, bl_pooling kind, bl_value images, const int *size,
                 const int *stride, const int *dilation)
{
    const char *caller = kind == BL_MAX_POOL ? "max_pool" : "mean_pool";
    const node *input = graph_require(graph, images, caller);
    if (!input)
        return BL_NONE;
    if (kind != BL_MAX_POOL && kind != BL_MEAN_POOL)
        return graph_fail(graph, BL_BAD_ARGUMENT,
                          "pool: the kind must be BL_MAX_POOL or BL_MEAN_POOL");
    if (!size)
        return graph_fail(graph, BL_BAD_ARGUMENT, "%s: the size is null", caller);
    const window_request asked = {size, stride ? stride : size, NULL, dilation};
    int32_t window[WINDOW_ATTRIBUTES];
    shape pooled;
    if (!check_images(graph, input, caller) ||
        !lay_windows(graph, input, asked, caller, window, &pooled))
        return BL_NONE;
    return like_images(
        graph, (kind == BL_MAX_POOL ? maxima : means)(graph, window, images, &pooled), input);
}

bl_value bl_max_pool(bl_graph *graph, bl_value images, int size, int stride)
{
    return bl_pool(graph, BL_MAX_POOL, images, (const int[]){size, size},
                   (const int[]){stride, stride}, NULL);
}

bl_value bl_mean_pool(bl_graph *graph, bl_value images, int size, int stride)
{
    return bl_pool(graph, BL_MEAN_POOL, images, (const int[]){size, size},
                   (const int[]){stride, stride}, NULL);
}
