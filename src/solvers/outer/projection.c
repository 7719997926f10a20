/* Projection onto X: a box, and for some variables a ball, a simplex or the user's set. */
#include "solvers/outer/projection.h"

#include "core/memory.h"
#include "core/vectors.h"

#include <stdlib.h>

bl_status set_init(feasible_set *made, const bl_graph *graph, fault *failure)
{
    const int64_t size = graph->problem.upper_size;
    *made = (feasible_set){size, allocate_zeroed(size, sizeof(double)),
                           allocate_zeroed(size, sizeof(double)),
                           allocate_zeroed(graph->input_count, sizeof(set_part)), 0};
    if (!made->low || !made->high || !made->parts)
        return fail_memory(failure);
    for (const graph_input *x = graph->inputs; x < graph->inputs + graph->input_count; x++)
        if (x->set.kind != SET_NONE)
            made->parts[made->part_count++] =
                (set_part){x->offset, bl_size(graph, x->value), x->set};
    return BL_OK;
}

void set_free(feasible_set *made)
{
    free(made->low);
    free(made->high);
    free(made->parts);
    *made = (feasible_set){0};
}

static void project_onto_ball(int64_t size, double *point, double radius)
{
    double norm = vector_norm(size, point);
    if (norm > radius)
        vector_scale(size, point, radius / norm);
}

/* Michelot's iteration: raise the shift until the elements above it hold exactly the total. */
static void project_onto_simplex(int64_t size, double *point, double total)
{
    double shift = -INFINITY;
    for (;;) {
        double sum = 0;
        double above = 0;
        for (int64_t i = 0; i < size; i++)
            if (point[i] > shift) {
                sum += point[i];
                above++;
            }
        if (!((sum - total) / above > shift))
            break;
        shift = (sum - total) / above;
    }
    for (int64_t i = 0; i < size; i++)
        point[i] = fmax(point[i] - shift, 0);
}

void project(const feasible_set *onto, double *point)
{
    for (int64_t i = 0; i < onto->size; i++) {
        point[i] = point[i] < onto->low[i] ? onto->low[i] : point[i];
        point[i] = point[i] > onto->high[i] ? onto->high[i] : point[i];
    }
    for (const set_part *part = onto->parts; part < onto->parts + onto->part_count; part++) {
        if (part->set.kind == SET_BALL)
            project_onto_ball(part->size, point + part->offset, part->set.size);
        else if (part->set.kind == SET_SIMPLEX)
            project_onto_simplex(part->size, point + part->offset, part->set.size);
        else
            part->set.project(point + part->offset, part->size, part->set.user);
    }
}

double projected_gradient_norm(const feasible_set *onto, const double *x, const double *gradient,
                               double *moved)
{
    double largest = 0;
    vector_move(onto->size, moved, x, -1, gradient);
    project(onto, moved);
    for (int64_t i = 0; i < onto->size; i++) {
        /* Rounding hides a small gradient beside a large x. */
        const bool is_free = moved[i] == x[i] - gradient[i];
        largest = fmax(largest, fabs(is_free ? gradient[i] : moved[i] - x[i]));
    }
    return largest;
}
