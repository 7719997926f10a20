/* The hypergradient against central differences. */
#include "core/memory.h"
#include "core/random.h"
#include "core/vectors.h"
#include "solvers/methods/inspect.h"

#include <stdlib.h>

enum {
    DIRECTIONS = 4
};

typedef struct line {
    double *x, *direction, *point, *gradient;
    bool in_limit;
} line;

/* Bounds on x are ignored, and for T-RHG the state before the replayed steps is held. */
static double upper_beside(phi *of, double distance, const line *along)
{
    tape *recording = &of->unroll.tape;
    vector_move(of->model.x.size, along->point, along->x, distance, along->direction);
    variables_store(&of->model.x, along->point);
    if (along->in_limit)
        return limit_run(&of->limit, &of->last) == BL_OK ? of->last.upper : NAN;
    tape_rerun(recording);
    tape_report(recording);
    return recording->reports[REPORT_UPPER];
}

static double difference(phi *of, double h, const line *along)
{
    return (upper_beside(of, h, along) - upper_beside(of, -h, along)) / (2 * h);
}

/* A long step suffers from curvature and kinks, and a short one from rounding. A wrong slope
 * matches neither, so the nearer counts. */
static double difference_nearest(phi *of, double h, const line *along, double exact)
{
    const double coarse = difference(of, h, along);
    const double fine = difference(of, h / 16, along);
    return fabs(fine - exact) < fabs(coarse - exact) ? fine : coarse;
}

static double largest_error(phi *of, const line *along)
{
    double *direction = along->direction;
    const int64_t size = of->model.x.size;
    const double epsilon = of->lower.epsilon;
    const double h = cbrt(epsilon) * fmax(sqrt((double)size), vector_norm(size, along->x));
    uint64_t random = (uint64_t)of->model.options->seed;
    double error = 0;
    double scale = vector_norm(size, along->gradient);
    for (int trial = 0; trial < DIRECTIONS; trial++) {
        /* The gradient's own direction shows a wrong size best, and random ones a missing part. */
        for (int64_t i = 0; i < size; i++)
            direction[i] = trial == 0 && scale > 0 ? along->gradient[i] : random_signed(&random);
        vector_scale(size, direction, 1 / vector_norm(size, direction));
        const double exact = vector_dot(size, along->gradient, direction);
        const double slope = difference_nearest(of, h, along, exact);
        if (!isfinite(slope))
            return NAN;
        error = fmax(error, fabs(slope - exact));
        scale = fmax(scale, fabs(slope));
    }
    return error > 0 ? error / scale : 0;
}

bl_status check_gradient(phi *of, bool in_limit, double *error)
{
    variables *x = &of->model.x;
    double *room = allocate_zeroed(4 * x->size, sizeof *room);
    if (!room)
        return fail_memory(of->model.failure);
    const line along = {room, room + x->size, room + 2 * x->size, room + 3 * x->size, in_limit};
    vector_copy(x->size, along.gradient,
                in_limit ? of->limit.latest.true_gradient : of->last.gradient);
    if (in_limit)
        limit_accept(&of->limit);
    vector_copy(x->size, along.x, x->numbers);
    *error = largest_error(of, &along);
    variables_store(x, along.x);
    free(room);
    if (in_limit)
        TRY(limit_run(&of->limit, &of->last));
    TRY(workspace_take_failure(&of->unroll.tape.space, of->model.failure));
    if (isnan(*error))
        return fail(of->model.failure, BL_DIVERGED,
                    "F is not finite on both sides of x, so it cannot be checked there");
    return BL_OK;
}
