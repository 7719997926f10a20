/* The step on the lower level, which every method builds on. */
#include "solvers/method.h"

#include <bilevel/bilevel.h>

void carry(inner_step *at, bl_value state, bl_value start, bl_value next)
{
    values_push(at->graph, &at->loop->state, state);
    values_push(at->graph, &at->loop->start, start);
    values_push(at->graph, &at->loop->next, next);
}

bl_value lower_update(inner_step *at, bl_value y)
{
    bl_graph *graph = at->graph;
    bl_value direction = bl_gradient(graph, at->f, y);
    return bl_sub(graph, y, bl_mul(graph, at->schedule[BL_LOWER_STEP], direction));
}
