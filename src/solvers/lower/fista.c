/* FISTA (Beck and Teboulle, 2009), with the gradient restart of O'Donoghue and Candès (2015). The
 * step halves when the secant shows more curvature, so it needs no values. */
#include "solvers/lower/lower.h"

#include "core/vectors.h"

static const double largest_step = 1.5; /* times 1 / L: momentum is unstable from 4 / 3 or so */

bl_status take_step(lower_level *lower, const double *y, double step, step_taken *taken)
{
    const int64_t size = lower->space.size;
    TAKE_VECTORS(&lower->space, own, *next, *gradient);
    TRY(plain_step(&(linearised){lower, lower->f, y, step}, own.next, own.gradient));
    *taken = (step_taken){own.next, own.gradient,
                          lower->model->is_smooth ? vector_norm(size, own.gradient)
                                                  : vector_distance(size, y, own.next) / step};
    return BL_OK;
}

bl_status safe_step(lower_level *lower, const double *y, double *step)
{
    const linearised at = {lower, lower->f, y, 0};
    const linear_operator matrix = operator_at(&at, hessian);
    spectrum ends;
    TRY(lanczos(&matrix, &(uint64_t){0}, &ends));
    *step = spectral_radius(ends) > 0 ? 1 / spectral_radius(ends) : 1;
    return BL_OK;
}

/* The sizes at the start, which tell what residual is small. */
typedef struct outset {
    double step, residual, norm;
} outset;

/* Rounding leaves a residual that grows with y. But a y that grows without end solves nothing. */
static double enough_at(const lower_level *lower, const outset *first, const double *y, double step)
{
    double tolerance = lower->model->graph->real == BL_F64 ? 1e-13 : 3e-7;
    double from_size = tolerance * vector_norm(lower->space.size, y) / step;
    return tolerance * (first->residual + first->norm / first->step) +
           fmin(from_size, sqrt(tolerance) * first->residual);
}

bl_status fista(lower_level *lower, double *y, int64_t *iterations, bool *is_solved)
{
    const int64_t size = lower->space.size;
    /* The gradient is taken ahead of y. */
    TAKE_VECTORS(&lower->space, own, *ahead, *last_ahead, *last_gradient);
    outset first = {.norm = vector_norm(size, y)};
    TRY(safe_step(lower, y, &first.step));
    const int64_t most = *iterations;
    double step = first.step;
    double run = 0; /* iterations since the momentum was dropped */
    vector_copy(size, own.ahead, y);
    *is_solved = false;
    for (*iterations = 0; *iterations < most; ++*iterations) {
        step_taken taken;
        TRY(take_step(lower, own.ahead, step, &taken));
        first.residual = *iterations ? first.residual : taken.residual;
        double met = *iterations ? vector_distance(size, taken.gradient, own.last_gradient) /
                                       vector_distance(size, own.ahead, own.last_ahead)
                                 : 0;
        if (!isfinite(taken.residual) || (met * step > largest_step && isfinite(met))) {
            step /= 2;
            run = 0;
            vector_copy(size, own.ahead, y);
            continue;
        }
        *is_solved = taken.residual <= enough_at(lower, &first, y, step);
        if (*is_solved) {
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
    return BL_OK;
}
