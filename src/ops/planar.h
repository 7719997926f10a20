/* A convolution as one product for each plane of filters [planes, channels, outputs]. It comes as
 * three ops, which are bilinear and each other's derivatives. */
#ifndef BILEVEL_OPS_PLANAR_H
#define BILEVEL_OPS_PLANAR_H

#include "ops/windows.h"

typedef enum planar_role {
    TO_MAPS,   /* from images and filters */
    TO_IMAGES, /* from maps and the filters' transposes */
    TO_FILTERS /* from images and maps */
} planar_role;

static inline const shape *planar_images(const op_site *site, planar_role role)
{
    return role == TO_IMAGES ? &site->out : &site->in[0];
}

static inline const shape *planar_maps(const op_site *site, planar_role role)
{
    return role == TO_MAPS ? &site->out : &site->in[role == TO_FILTERS];
}

/* `taps` counts the products for each pixel of the maps. */
void planar_plan(op_site *site, planar_role role, double taps);
bl_value planar_vjp(bl_graph *graph, const vjp_args *args, const op_def ops[3]);

bool suits_winograd(const int32_t *window, const shape *filters, const shape *maps);
bl_value winograd(bl_graph *graph, const int32_t *window, bl_value images, bl_value filters,
                  const shape *maps);

bool suits_taps(const int32_t *window, const shape *images, const shape *maps);
bl_value by_taps(bl_graph *graph, const int32_t *window, bl_value images, bl_value filters,
                 const shape *maps);

#endif
