/* Measuring and solving the lower level, by accelerated proximal descent with restarts. */
#include "solvers/lower.h"

#include "core/reals.h"
#include "core/vectors.h"

bl_status lower_residual(bl_solver *solver, const double *y, double step, double *residual)
{
    const int64_t size = solver->model.y.size;
    double *next = spare_vector(solver, 0);
    model_set(&solver->model, PROBE_STEP, step);
    TRY(probe(solver, PROBE_DESCENT, y, NULL, next));
    *residual = solver->model.is_smooth ? vector_norm(size, next + size)
                                        : vector_distance(size, y, next) / step;
    return BL_OK;
}

bl_status lower_value(bl_solver *solver, const double *y, double *value)
{
    double values[2];
    TRY(probe(solver, PROBE_LOWER_VALUE, y, NULL, values));
    *value = values[0];
    return BL_OK;
}

bl_status fails_to_descend(bl_solver *solver, bool *fails)
{
    const int64_t size = solver->model.y.size;
    const double *schedule = solver->schedule;
    double *spare = spare_vector(solver, 0);
    double first;
    double last;
    double residual;
    double one_more;
    TRY(probe(solver, PROBE_Y_START, NULL, NULL, spare));
    TRY(probe(solver, PROBE_Y_WITHIN_BOUNDS, spare, NULL, spare));
    TRY(lower_value(solver, spare, &first));
    TRY(lower_value(solver, solver->y, &last));
    TRY(lower_residual(solver, solver->y, schedule[BL_LOWER_STEP], &residual));
    TRY(lower_value(solver, spare, &one_more));
    double noise = sqrt(dtype_epsilon(solver->source->real)) * (fabs(first) + fabs(last));
    bool is_plain = solver->options.inner == INNER_GD && !solver->model.has_own_step;
    *fails = is_plain && !(one_more <= last + noise);
    if (*fails || last <= first + noise)
        return BL_OK;

    /* BDA may end above its start, by as much as its step on F holds y back. */
    *fails = !solver->model.reads_upper;
    if (*fails)
        return BL_OK;
    TRY(probe(solver, PROBE_UPPER_SLOPE, solver->y, NULL, spare));
    double pull = schedule[BL_ALPHA] * schedule[BL_UPPER_STEP] * vector_norm(size, spare);
    *fails = !(schedule[BL_LOWER_WEIGHT] * schedule[BL_LOWER_STEP] * residual <= 4 * pull);
    return BL_OK;
}

/* Rounding leaves a residual that grows with y. But a y that grows without end solves nothing. */
static double enough_at(const bl_solver *solver, const lower_goal *goal, const double *y,
                        double step)
{
    double tolerance = solver->source->real == BL_F64 ? 1e-12 : 3e-6;
    double from_size = tolerance * vector_norm(solver->model.y.size, y) / step;
    return tolerance * (goal->first_residual + fmax(goal->first_norm, 0.01) / goal->step) +
           fmin(from_size, sqrt(tolerance) * goal->first_residual);
}

bl_status solve_lower(bl_solver *solver, const lower_goal *goal, lower_solution *solution)
{
    const int64_t size = solver->model.y.size;
    const double *next = spare_vector(solver, 0);
    const double *gradient = spare_vector(solver, 1);
    double *ahead = spare_vector(solver, 2); /* where the gradient is taken */
    double *last_ahead = spare_vector(solver, 3);
    double *last_gradient = spare_vector(solver, 4);
    double *y = solution->y;
    double step = goal->step;
    double run = 0; /* iterations since the momentum was dropped */
    vector_copy(size, ahead, y);
    for (int64_t iteration = 0; iteration < goal->iterations; iteration++) {
        TRY(lower_residual(solver, ahead, step, &solution->residual));
        double met = iteration ? vector_distance(size, gradient, last_gradient) /
                                     vector_distance(size, ahead, last_ahead)
                               : 0;
        if (!isfinite(solution->residual) || (met * step > 1.5 && isfinite(met))) {
            step /= 2;
            run = 0;
            vector_copy(size, ahead, y);
            continue;
        }
        solution->enough = enough_at(solver, goal, y, step);
        solution->is_solved = solution->residual <= solution->enough;
        if (solution->is_solved) {
            vector_copy(size, y, next);
            break;
        }
        vector_copy(size, last_ahead, ahead);
        vector_copy(size, last_gradient, gradient);
        double uphill = 0;
        for (int64_t i = 0; i < size; i++)
            uphill += (ahead[i] - next[i]) * (next[i] - y[i]);
        run = uphill > 0 ? 0 : run + 1;
        for (int64_t i = 0; i < size; i++)
            ahead[i] = next[i] + run / (run + 3) * (next[i] - y[i]);
        vector_copy(size, y, next);
    }

    return lower_value(solver, y, &solution->value);
}
