/* Reptile (Nichol et al., 2018): the start of y moves toward where the steps end. Nothing is
 * recorded or replayed. */
#include "solvers/methods/method.h"

#include <bilevel/bilevel.h>

#include <math.h>

/* |y_0(x) - y_K|^2 / 2, whose gradient, with y_K held, is that move backwards. */
static bl_value distance_from_start(inner_step *at)
{
    const value_list y = list_of(&at->model->y.values);
    bl_graph *graph = at->graph;
    bl_value total = bl_scalar(graph, 0);
    for (int32_t i = 0; i < y.count; i++) {
        bl_value gap = bl_sub(graph, at->model->y_start.at[i], bl_stop_gradient(graph, y.at[i]));
        total = bl_add(graph, total, bl_dot(graph, gap, gap));
    }
    return bl_scale(graph, 0.5, total);
}

/* x moves toward the mean of the tasks' y_K, by a share that falls to 0 over the iterations. */
static bl_status reptile_step(const objective *function, const outer_step *now,
                              double *memory) // NOLINT(readability-non-const-parameter)
{
    (void)memory;
    const double left = fmax(0, 1 - (double)now->taken / (double)now->planned);
    move_to(function, function->x, -rate_or(now, 1) * left / (double)now->terms,
            function->gradient);
    return BL_OK;
}

const method method_reptile = {.step = lower_update,
                               .replayed = replay_none,
                               .surrogate = distance_from_start,
                               .optimizer = &(const optimizer_rules){.step = reptile_step},
                               .learns_start = true,
                               .is_approximate = true};
