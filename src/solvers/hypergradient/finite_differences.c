/* The hypergradient against central differences. Bounds on x are ignored. */
#include "core/random.h"
#include "core/vectors.h"
#include "solvers/hypergradient/hypergradient.h"

enum {
    DIRECTIONS = 4,
    REFINEMENT = 16 /* of the second, shorter step */
};

typedef struct line {
    double *x, *direction, *point, *gradient;
} line;

static double difference(hypergradient *phi, double h, const line *along)
{
    variables *x = &phi->lower->model->x;
    double values[2];
    for (int side = 0; side < 2; side++) {
        vector_move(x->size, along->point, along->x, side ? -h : h, along->direction);
        variables_store(x, along->point);
        values[side] = phi->rules->value_nearby(phi);
    }
    return (values[0] - values[1]) / (2 * h);
}

static double largest_error(hypergradient *phi, const line *along)
{
    double *direction = along->direction;
    const int64_t size = phi->lower->x_space.size;
    const double h =
        cbrt(phi->lower->epsilon) * fmax(sqrt((double)size), vector_norm(size, along->x));
    uint64_t random = (uint64_t)phi->lower->model->options->seed;
    double error = 0;
    double scale = vector_norm(size, along->gradient);
    for (int trial = 0; trial < DIRECTIONS; trial++) {
        /* The gradient's own direction shows a wrong size best, and random ones a missing part. */
        for (int64_t i = 0; i < size; i++)
            direction[i] = trial == 0 && scale > 0 ? along->gradient[i] : random_signed(&random);
        vector_scale(size, direction, 1 / vector_norm(size, direction));
        /* A long step suffers from curvature and kinks, and a short one from rounding. A wrong
         * gradient matches neither, so the nearer counts. */
        const double exact = vector_dot(size, along->gradient, direction);
        const double coarse = difference(phi, h, along);
        const double fine = difference(phi, h / REFINEMENT, along);
        const double slope = fabs(fine - exact) < fabs(coarse - exact) ? fine : coarse;
        if (!isfinite(slope))
            return NAN;
        error = fmax(error, fabs(slope - exact));
        scale = fmax(scale, fabs(slope));
    }
    return error > 0 ? error / scale : 0;
}

bl_status check_gradient(hypergradient *phi, double *error)
{
    model *of = phi->lower->model;
    line along;
    TAKE_SOME_VECTORS(&phi->lower->x_space, &along, sizeof along / sizeof(double *));
    vector_copy(of->x.size, along.gradient,
                phi->untruncated ? phi->untruncated : phi->last->gradient);
    vector_copy(of->x.size, along.x, of->x.numbers);
    if (phi->rules->accept)
        phi->rules->accept(phi);
    of->failure->status = BL_OK;
    *error = largest_error(phi, &along);
    variables_store(&of->x, along.x);
    if (of->failure->status < 0 && !rules_out_x(of->failure->status))
        return of->failure->status;
    if (phi->rules->is_implicit)
        TRY(phi->rules->evaluate(phi, KNOWS_GRADIENT));
    if (isnan(*error))
        return fail(of->failure, BL_DIVERGED,
                    "F is not finite on both sides of x, so it cannot be checked there");
    return BL_OK;
}
