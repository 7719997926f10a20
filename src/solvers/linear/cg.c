/* Preconditioned conjugate gradients (Hestenes and Stiefel, 1952). It stops at a direction without
 * curvature, as Steihaug's does, and returns the iterate with the least residual. */
#include "core/memory.h"
#include "core/vectors.h"
#include "solvers/linear/linear.h"

static const double least_reach =
    1e-8; /* of the residual that a preconditioner must keep, or it is singular there */

/* Rounding lets the steepest directions back into the residual, to be solved for again and again.
 * They lie among the first residuals, so keeping the later ones clear of those halves the products.
 */
enum {
    MOST_KEPT = 40,
    MOST_KEPT_NUMBERS = 1 << 22
};

typedef struct iterate {
    double *solution, *residual, *direction, *product, *preconditioned;
} iterate;

/* Turns the direction, and returns the residual's square in the preconditioner's measure. */
static double turn(const linear_operator *matrix, const iterate *now, double earlier_square)
{
    const int64_t size = matrix->space->size;
    const double *downhill = now->residual;
    if (matrix->precondition) {
        matrix->precondition(matrix->context, now->residual, now->preconditioned);
        downhill = now->preconditioned;
    }
    const double square = vector_dot(size, now->residual, downhill);
    vector_move(size, now->direction, downhill, square / earlier_square, now->direction);
    return square;
}

bl_status conjugate_gradients(const linear_operator *matrix, const double *right, double *solution,
                              linear_solve *solve)
{
    const int64_t size = matrix->space->size;
    const int64_t most_kept = smaller(MOST_KEPT, MOST_KEPT_NUMBERS / size);
    const linear_solve asked = *solve;
    iterate now;
    double *kept[MOST_KEPT];
    TAKE_SOME_VECTORS(matrix->space, &now, sizeof now / sizeof(double *));
    TAKE_SOME_VECTORS(matrix->space, kept, most_kept);
    vector_fill(size, solution, 0);
    vector_fill(size, now.solution, 0);
    vector_fill(size, now.direction, 0);
    vector_copy(size, now.residual, right);
    const double first = vector_norm(size, right);
    double length = first;
    double square = 1;
    double steepest = asked.unit;
    *solve =
        (linear_solve){.residual = first != 0, .outcome = SOLVE_NOT_DEFINITE, .flat = now.residual};
    for (; !(solve->residual <= asked.residual); solve->iterations++) {
        const int64_t keeping =
            matrix->precondition ? 0 : smaller(most_kept, solve->iterations + 1);
        if (solve->iterations >= asked.iterations) {
            solve->outcome = SOLVE_UNFINISHED;
            return BL_OK;
        }
        square = turn(matrix, &now, square);
        if (!(square > least_reach * length * length))
            return BL_OK; /* what is left lies where the preconditioner is singular */
        for (int64_t i = 0; solve->iterations < keeping && i < size; i++)
            kept[solve->iterations][i] = now.residual[i] / length;
        TRY(matrix->apply(matrix->context, now.direction, now.product));
        const double curved = vector_dot(size, now.direction, now.product);
        const double curvature = curved / vector_dot(size, now.direction, now.direction);
        steepest = fmax(steepest, curvature);
        if (!(curvature > asked.flatness * steepest && isfinite(curved))) {
            solve->flat = now.direction;
            return BL_OK;
        }
        vector_move(size, now.solution, now.solution, square / curved, now.direction);
        vector_move(size, now.residual, now.residual, -square / curved, now.product);
        for (int64_t i = 0; i < keeping; i++)
            vector_move(size, now.residual, now.residual, -quick_dot(size, now.residual, kept[i]),
                        kept[i]);
        length = vector_norm(size, now.residual);
        if (length / first < solve->residual) {
            solve->residual = length / first;
            vector_copy(size, solution, now.solution);
        }
    }
    solve->outcome = SOLVE_DONE;
    return BL_OK;
}
