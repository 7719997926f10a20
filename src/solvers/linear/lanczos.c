/* The ends of a spectrum, by the Lanczos iteration (1950) without reorthogonalisation, and Sturm
 * bisection of its tridiagonal matrix. */
#include "solvers/linear/linear.h"

#include "core/random.h"
#include "core/vectors.h"

#include <float.h>
#include <stdbool.h>

enum {
    MIN_LANCZOS_STEPS = 8,
    MAX_LANCZOS_STEPS = 40
};

static const double settled =
    2e-3; /* of the radius, by which the ends still move: steps need three digits */
static const double breakdown = 1e-10; /* of the radius: the Krylov space is whole */

typedef struct tridiagonal {
    int size;
    double diagonal[MAX_LANCZOS_STEPS];
    double beside[MAX_LANCZOS_STEPS + 1]; /* entry i joins rows i - 1 and i */
} tridiagonal;

static int eigenvalues_below(const tridiagonal *matrix, double bound)
{
    int count = 0;
    double pivot = 1;
    for (int i = 0; i < matrix->size; i++) {
        pivot = matrix->diagonal[i] - bound - matrix->beside[i] * (matrix->beside[i] / pivot);
        pivot = pivot == 0 ? DBL_MIN : pivot;
        count += pivot < 0;
    }
    return count;
}

static double eigenvalue(const tridiagonal *matrix, int index, double radius)
{
    double low = -radius;
    double high = radius;
    for (int halving = 0; halving < 64; halving++) {
        double middle = (low + high) / 2;
        *(eigenvalues_below(matrix, middle) > index ? &high : &low) = middle;
    }
    return low;
}

/* Updates the ends, and tells whether they have stopped moving. */
static bool have_settled(const tridiagonal *reduced, double radius, spectrum *ends)
{
    spectrum before = *ends;
    *ends = (spectrum){eigenvalue(reduced, 0, 2 * radius),
                       eigenvalue(reduced, reduced->size - 1, 2 * radius)};
    return reduced->size >= MIN_LANCZOS_STEPS &&
           before.lowest - ends->lowest + ends->highest - before.highest <= settled * radius;
}

bl_status lanczos(const linear_operator *matrix, uint64_t *random, spectrum *ends)
{
    const int64_t size = matrix->space->size;
    TAKE_VECTORS(matrix->space, own, *previous, *current, *next);
    double *previous = own.previous;
    double *current = own.current;
    double *next = own.next;
    vector_fill(size, previous, 0);
    for (int64_t i = 0; i < size; i++)
        current[i] = random_signed(random);
    vector_scale(size, current, 1 / vector_norm(size, current));

    tridiagonal reduced = {0};
    double radius = 0;
    *ends = (spectrum){0, 0};
    for (int i = 0; i < MAX_LANCZOS_STEPS && i < size; i++) {
        TRY(matrix->apply(matrix->context, current, next));
        reduced.diagonal[reduced.size++] = vector_dot(size, current, next);
        vector_move(size, next, next, -reduced.diagonal[i], current);
        vector_move(size, next, next, -reduced.beside[i], previous);
        double length = reduced.beside[i + 1] = vector_norm(size, next);
        if (!isfinite(length)) {
            *ends = (spectrum){NAN, NAN};
            return BL_OK;
        }
        radius = fmax(radius, fabs(reduced.diagonal[i]) + reduced.beside[i] + length);
        if (have_settled(&reduced, radius, ends) || length <= breakdown * radius)
            break;
        vector_scale(size, next, 1 / length);
        double *spare = previous;
        previous = current;
        current = next;
        next = spare;
    }

    return BL_OK;
}

bl_status guess_spectral_radius(const linear_operator *matrix, uint64_t *random, double *guess)
{
    const int64_t size = matrix->space->size;
    TAKE_VECTORS(matrix->space, own, *v, *product);
    for (int64_t i = 0; i < size; i++)
        own.v[i] = random_signed(random);
    TRY(matrix->apply(matrix->context, own.v, own.product));
    TRY(matrix->apply(matrix->context, own.product, own.v));
    *guess = vector_norm(size, own.v) / vector_norm(size, own.product);
    return BL_OK;
}
