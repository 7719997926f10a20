/* The starts of x and y, and the bounds of x. */
#include "solvers/problem/model.h"

#include "core/vectors.h"
#include "ops/ops.h"
#include "solvers/problem/probe.h"
#include "solvers/problem/prox.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

static void build_lower_start(probe_draft *draft)
{
    values_append(draft->graph, draft->parts, list_of(&draft->model->y_start));
}

bl_status lower_start(model *of, double *y)
{
    return PROBE(of, build_lower_start, BL_NONE, y);
}

bl_status lower_anchor(model *of, double *y)
{
    if (of->anchor)
        vector_copy(of->y.size, y, of->anchor + of->x.size);
    return of->anchor ? BL_OK : lower_start(of, y);
}

static void build_start(probe_draft *draft)
{
    for (int32_t i = 0; i < draft->model->x.values.count; i++)
        values_push(draft->graph, draft->parts,
                    declaration_of(draft->graph, draft->model->x.values.at[i]).start);
}

bl_status upper_start(model *of, double *x)
{
    TRY(PROBE(of, build_start, BL_NONE, x));
    if (first_outside(BL_F64, x, of->x.size, -DBL_MAX, DBL_MAX) >= 0)
        return fail(of->failure, BL_BAD_DATA, "the start of x is not finite");
    return BL_OK;
}

static void build_bounds(probe_draft *draft)
{
    push_bounds(draft->graph, list_of(&draft->model->x.values), &draft->parts[0], &draft->parts[1]);
}

bl_status upper_bounds(model *of, double *low, double *high)
{
    TRY(PROBE(of, build_bounds, BL_NONE, low, high));
    for (int64_t i = 0; i < of->x.size; i++)
        if (!(low[i] <= high[i]))
            return fail(of->failure, BL_BAD_DATA,
                        "element %" PRId64 " of x has the empty bounds [%g, %g]", i, low[i],
                        high[i]);
    return BL_OK;
}

static void build_wholes(probe_draft *draft)
{
    bl_graph *graph = draft->graph;
    for (int32_t i = 0; i < draft->model->x.values.count; i++) {
        const graph_input x = declaration_of(graph, draft->model->x.values.at[i]);
        values_push(graph, draft->parts,
                    broadcast_to(graph, x.whole ? x.whole : bl_scalar(graph, 0),
                                 &graph_find(graph, x.value)->shape));
    }
}

bl_status upper_wholes(model *of, double *is_whole)
{
    return PROBE(of, build_wholes, BL_NONE, is_whole);
}
