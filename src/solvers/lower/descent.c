/* Accelerated proximal descent with restarts. */
#include "solvers/lower/descent.h"

#include "core/vectors.h"

bl_status take_step(lower_level *lower, const double *y, double step, step_taken *taken)
{
    const int64_t size = lower->space.size;
    struct {
        double *next, *gradient;
    } own;
    TAKE_VECTORS(&lower->space, own);
    TRY(plain_step(lower, y, step, own.next, own.gradient));
    *taken = (step_taken){own.next, own.gradient,
                          lower->model->is_smooth ? vector_norm(size, own.gradient)
                                                  : vector_distance(size, y, own.next) / step};
    return BL_OK;
}

/* Rounding leaves a residual that grows with y. But a y that grows without end solves nothing. */
static double enough_at(const lower_level *lower, const lower_goal *goal, const double *y,
                        double step)
{
    double tolerance = lower->model->graph->real == BL_F64 ? 1e-12 : 3e-6;
    double from_size = tolerance * vector_norm(lower->space.size, y) / step;
    return tolerance * (goal->first_residual + fmax(goal->first_norm, 0.01) / goal->step) +
           fmin(from_size, sqrt(tolerance) * goal->first_residual);
}

bl_status descend(lower_level *lower, const lower_goal *goal, lower_solution *solution)
{
    const int64_t size = lower->space.size;
    struct {
        double *ahead; /* where the gradient is taken */
        double *last_ahead, *last_gradient;
    } own;
    TAKE_VECTORS(&lower->space, own);
    double *y = solution->y;
    double step = goal->step;
    double run = 0; /* iterations since the momentum was dropped */
    vector_copy(size, own.ahead, y);
    for (int64_t iteration = 0; iteration < goal->iterations; iteration++) {
        step_taken taken;
        TRY(take_step(lower, own.ahead, step, &taken));
        solution->residual = taken.residual;
        double met = iteration ? vector_distance(size, taken.gradient, own.last_gradient) /
                                     vector_distance(size, own.ahead, own.last_ahead)
                               : 0;
        if (!isfinite(solution->residual) || (met * step > 1.5 && isfinite(met))) {
            step /= 2;
            run = 0;
            vector_copy(size, own.ahead, y);
            continue;
        }
        solution->enough = enough_at(lower, goal, y, step);
        solution->is_solved = solution->residual <= solution->enough;
        if (solution->is_solved) {
            vector_copy(size, y, taken.next);
            break;
        }
        vector_copy(size, own.last_ahead, own.ahead);
        vector_copy(size, own.last_gradient, taken.gradient);
        double uphill = 0;
        for (int64_t i = 0; i < size; i++)
            uphill += (own.ahead[i] - taken.next[i]) * (taken.next[i] - y[i]);
        run = uphill > 0 ? 0 : run + 1;
        for (int64_t i = 0; i < size; i++)
            own.ahead[i] = taken.next[i] + run / (run + 3) * (taken.next[i] - y[i]);
        vector_copy(size, y, taken.next);
    }
    return lower_value(lower, y, &solution->value, NULL);
}
