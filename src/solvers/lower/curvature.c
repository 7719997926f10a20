/* The ends of the spectra of f's and F's Hessians in y, by Lanczos at a few points. */
#include "solvers/lower/lower.h"

#include "core/random.h"
#include "core/vectors.h"

/* fmin and fmax skip a point outside the domain, where the ends are NaN. */
static bl_status widen(const linearised *at, uint64_t *random, spectrum *ends)
{
    const linear_operator matrix = operator_at(at, hessian);
    spectrum here;
    TRY(lanczos(&matrix, random, &here));
    *ends = (spectrum){fmin(ends->lowest, here.lowest), fmax(ends->highest, here.highest)};
    return BL_OK;
}

bl_status sample_curvature(lower_level *lower, bl_value f, const double *centre, bool with_upper,
                           curvatures *sampled)
{
    static const double reach[] = {0, 0.25, -0.25}; /* times the size of the centre */
    const int64_t size = lower->space.size;
    TAKE_VECTORS(&lower->space, own, *point);
    for (size_t sample = 0; sample < sizeof reach / sizeof *reach; sample++) {
        uint64_t random = (uint64_t)lower->model->options->seed;
        for (int64_t i = 0; i < size; i++)
            own.point[i] = random_signed(&random);
        double distance = reach[sample] * fmax(1, vector_norm(size, centre));
        vector_move(size, own.point, centre, distance / vector_norm(size, own.point), own.point);
        TRY(keep_in_bounds(lower, own.point));
        TRY(widen(&(linearised){lower, f, own.point, 0}, &random, &sampled->lower));
        if (with_upper)
            TRY(widen(&(linearised){lower, lower->F, own.point, 0}, &random, &sampled->upper));
    }
    return BL_OK;
}

bl_status is_convex_at_x(lower_level *lower, const double *y, bool *is_convex)
{
    follower_kind kind;
    spectrum ends = {NAN, NAN};
    TRY(recognise(lower->model));
    kind = lower->model->known.follower;
    if (!kind.is_convex)
        TRY(follower_at_x(lower->model, &kind));
    /* On the way to a free solution, conjugate gradients would have met any negative curvature. */
    kind.is_convex |= kind.degree == QUADRATIC && !has_kinks(lower->model) &&
                      lower->space.size > 32 && vector_largest(lower->space.size, y) > 0;
    if (!kind.is_convex && kind.degree == QUADRATIC && kind.has_convex_set)
        TRY(widen(&(linearised){lower, lower->model->bare_total, y, 0}, &(uint64_t){0}, &ends));
    *is_convex = kind.is_convex || ends.lowest >= -rounding_of(lower) * ends.highest;
    return BL_OK;
}
