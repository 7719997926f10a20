/* The hypergradient against central differences. */
#include "core/memory.h"
#include "core/random.h"
#include "core/reals.h"
#include "core/vectors.h"
#include "solvers/solver.h"

#include <stdlib.h>

enum {
    DIRECTIONS = 4
};

/* Bounds on x are ignored, and for T-RHG the state before the replayed steps is held. */
static double upper_beside(bl_solver *solver, double distance, const double *direction)
{
    tape *recording = &solver->model.tape;
    vector_move(solver->size, solver->last_good, solver->x, distance, direction);
    variables_store(&solver->model.x, solver->last_good);
    tape_rerun(recording);
    tape_report(recording);
    return recording->reports[REPORT_UPPER];
}

static double difference(bl_solver *solver, double h, const double *direction)
{
    return (upper_beside(solver, h, direction) - upper_beside(solver, -h, direction)) / (2 * h);
}

/* A long step suffers from curvature and kinks, and a short one from rounding. A wrong slope
 * matches neither, so the nearer counts. */
static double difference_nearest(bl_solver *solver, double h, const double *direction, double exact)
{
    const double coarse = difference(solver, h, direction);
    const double fine = difference(solver, h / 16, direction);
    return fabs(fine - exact) < fabs(coarse - exact) ? fine : coarse;
}

static double largest_error(bl_solver *solver, double *direction)
{
    const int64_t size = solver->size;
    const double epsilon = dtype_epsilon(solver->source->real);
    const double h = cbrt(epsilon) * fmax(sqrt((double)size), vector_norm(size, solver->x));
    uint64_t random = (uint64_t)solver->options.seed;
    double error = 0;
    double scale = vector_norm(size, solver->gradient);
    for (int trial = 0; trial < DIRECTIONS; trial++) {
        /* The gradient's own direction shows a wrong size best, and random ones a missing part. */
        for (int64_t i = 0; i < size; i++)
            direction[i] = trial == 0 && scale > 0 ? solver->gradient[i] : random_signed(&random);
        vector_scale(size, direction, 1 / vector_norm(size, direction));
        const double exact = vector_dot(size, solver->gradient, direction);
        const double slope = difference_nearest(solver, h, direction, exact);
        if (!isfinite(slope))
            return NAN;
        error = fmax(error, fabs(slope - exact));
        scale = fmax(scale, fabs(slope));
    }
    return error > 0 ? error / scale : 0;
}

bl_status bl_solver_check(bl_solver *solver, double *error)
{
    TRY(solver_ready(solver));
    if (solver->model.method->is_approximate)
        return fail(&solver->failure, BL_BAD_OPTION,
                    "%s's update is not the gradient of any function, so there is nothing to check "
                    "it against",
                    solver->model.method->name);
    if (task_count(solver) > 1)
        return fail(&solver->failure, BL_BAD_OPTION, "the check takes one task; set tasks to 1");
    TRY(bl_solver_hypergradient(solver));
    if (!error)
        return fail(&solver->failure, BL_BAD_ARGUMENT, "the place for the error is null");
    double *direction = allocate_zeroed(solver->size, sizeof *direction);
    if (!direction)
        return fail_memory(&solver->failure);
    *error = largest_error(solver, direction);
    free(direction);
    variables_store(&solver->model.x, solver->x);
    TRY(workspace_take_failure(&solver->model.tape.space, &solver->failure));
    if (isnan(*error))
        return fail(&solver->failure, BL_DIVERGED,
                    "F is not finite on both sides of x, so it cannot be checked there");
    return BL_OK;
}
