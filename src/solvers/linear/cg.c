/* Conjugate gradients. */
#include "core/memory.h"
#include "core/vectors.h"
#include "solvers/linear/krylov.h"

/* Rounding lets the steepest directions back into the residual, to be solved for again and again.
 * They lie among the first residuals, so keeping the later ones clear of those halves the products.
 */
enum {
    MOST_KEPT = 40,
    MOST_KEPT_NUMBERS = 1 << 22
};

static void remove_part(int64_t size, double *from, const double *unit)
{
    double length = 0;
#pragma omp simd reduction(+ : length) simdlen(8)
    for (int64_t i = 0; i < size; i++)
        length += from[i] * unit[i];
    vector_move(size, from, from, -length, unit);
}

bl_status conjugate_gradients(const linear_operator *matrix, const double *right, double *solution,
                              linear_solve *solve)
{
    const int64_t size = matrix->space->size;
    const linear_solve limit = *solve;
    struct {
        double *residual, *direction, *product;
    } own;
    TAKE_VECTORS(matrix->space, own);
    double *kept[MOST_KEPT];
    const int64_t most_kept = smaller(MOST_KEPT, MOST_KEPT_NUMBERS / size);
    TAKE_SOME_VECTORS(matrix->space, kept, most_kept);
    vector_fill(size, solution, 0);
    vector_copy(size, own.residual, right);
    vector_copy(size, own.direction, right);
    const double first = vector_dot(size, right, right);
    double square = first;
    *solve = (linear_solve){.residual = first != 0};
    for (; !(solve->residual <= limit.residual); solve->iterations++) {
        if (solve->iterations == limit.iterations) {
            solve->outcome = SOLVE_UNFINISHED;
            break;
        }
        for (int64_t i = 0; solve->iterations < most_kept && i < size; i++)
            kept[solve->iterations][i] = own.residual[i] / sqrt(square);
        TRY(matrix->apply(matrix->context, own.direction, own.product));
        double distance = square / vector_dot(size, own.direction, own.product);
        if (!(distance > 0 && isfinite(distance))) {
            solve->outcome = SOLVE_NOT_DEFINITE;
            break;
        }
        vector_move(size, solution, solution, distance, own.direction);
        vector_move(size, own.residual, own.residual, -distance, own.product);
        for (int64_t i = 0; i < most_kept && i <= solve->iterations; i++)
            remove_part(size, own.residual, kept[i]);
        double next = vector_dot(size, own.residual, own.residual);
        vector_move(size, own.direction, own.residual, next / square, own.direction);
        square = next;
        solve->residual = sqrt(square / first);
    }
    return BL_OK;
}
