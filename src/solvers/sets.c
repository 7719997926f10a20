/* Projection onto X: a box, and for some variables a ball, a simplex or the user's set. */
#include "core/vectors.h"
#include "solvers/prox.h"
#include "solvers/solver.h"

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

void project_onto_x(const bl_solver *solver, double *point)
{
    for (int64_t i = 0; i < solver->size; i++) {
        point[i] = point[i] < solver->low[i] ? solver->low[i] : point[i];
        point[i] = point[i] > solver->high[i] ? solver->high[i] : point[i];
    }
    const variables *x = &solver->model.x;
    for (int32_t i = 0; i < x->values.count; i++) {
        const convex_set set = declaration_of(x->graph, x->values.at[i]).set;
        int64_t size = bl_size(x->graph, x->values.at[i]);
        if (set.kind == SET_BALL)
            project_onto_ball(size, point, set.size);
        else if (set.kind == SET_SIMPLEX)
            project_onto_simplex(size, point, set.size);
        else if (set.kind == SET_CUSTOM)
            set.project(point, size, set.user);
        point += size;
    }
}

bool x_is_a_box(const bl_solver *solver)
{
    const variables *x = &solver->model.x;
    for (int32_t i = 0; i < x->values.count; i++)
        if (declaration_of(x->graph, x->values.at[i]).set.kind != SET_NONE)
            return false;
    return true;
}
