/* What the planar convolutions share. */
#include "ops/planar.h"

void planar_plan(op_site *site, planar_role role, double taps)
{
    split_all(site, role == TO_FILTERS ? ROWS_SUM : ROWS_MAP);
    site->split[1] = site->kind == ROWS_SUM;
    site->work = MULTIPLY_ADD_WORK * taps * (double)shape_size(planar_maps(site, role)) *
                 (double)planar_images(site, role)->dim[3];
}

bl_value planar_vjp(bl_graph *graph, const vjp_args *args, const op_def ops[3])
{
    const int32_t *window = args->node->attribute;
    const shape *wanted = operand_shape(graph, args);
    const planar_role to = (planar_role)(args->node->op - ops);
    const bl_value other = args->operand[1 - args->which];
    const bl_value cotangent = args->cotangent;
    if (to == TO_FILTERS)
        return windowed(graph, &ops[args->which ? TO_MAPS : TO_IMAGES], window, other,
                        args->which ? cotangent : bl_transpose(graph, cotangent), wanted);
    if (args->which == 0)
        return windowed(graph, &ops[to == TO_MAPS ? TO_IMAGES : TO_MAPS], window, cotangent,
                        bl_transpose(graph, other), wanted);
    if (to == TO_MAPS)
        return windowed(graph, &ops[TO_FILTERS], window, other, cotangent, wanted);
    const shape filters = {3, {wanted->dim[0], wanted->dim[2], wanted->dim[1]}};
    return bl_transpose(graph,
                        windowed(graph, &ops[TO_FILTERS], window, cotangent, other, &filters));
}
