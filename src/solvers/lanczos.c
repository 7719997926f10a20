/* The Lanczos iteration, with bisection for the ends of its tridiagonal matrix. */
#include "solvers/lanczos.h"

#include "core/random.h"
#include "core/vectors.h"

#include <float.h>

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

bl_status lanczos(const linear_operator *matrix, int steps, uint64_t *random, double *room,
                  spectrum *ends)
{
    const int64_t size = matrix->size;
    double *previous = room;
    double *current = room + size;
    double *next = room + 2 * size;
    vector_fill(size, previous, 0);
    for (int64_t i = 0; i < size; i++)
        current[i] = random_signed(random);
    vector_scale(size, current, 1 / vector_norm(size, current));

    tridiagonal reduced = {0};
    double radius = 0;
    for (int i = 0; i < steps && i < size; i++) {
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
        if (length <= 1e-10 * radius)
            break;
        vector_scale(size, next, 1 / length);
        double *spare = previous;
        previous = current;
        current = next;
        next = spare;
    }
    *ends = (spectrum){eigenvalue(&reduced, 0, 2 * radius),
                       eigenvalue(&reduced, reduced.size - 1, 2 * radius)};
    return BL_OK;
}
