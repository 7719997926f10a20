/* The Neumann series, A^-1 b = b + (I - A) b + (I - A)^2 b + ..., as in Lorraine et al. (2020). A
 * need not be symmetric. Each iteration adds a term to the first. */
#include "core/vectors.h"
#include "solvers/linear/linear.h"

bl_status neumann_series(const linear_operator *matrix, const double *right, double *solution,
                         linear_solve *solve)
{
    static const double most_growth = 1 + 1e-6; /* of a term, by rounding, where A is singular */
    const int64_t size = matrix->space->size;
    const linear_solve asked = *solve;
    const double first = vector_norm(size, right);
    TAKE_VECTORS(matrix->space, own, *next);
    vector_copy(size, solution, right);
    *solve = (linear_solve){.residual = first != 0};
    for (; solve->residual > asked.residual && solve->iterations < asked.iterations;
         solve->iterations++) {
        TRY(matrix->apply_complement(matrix->context, solution, own.next));
        vector_move(size, own.next, own.next, 1, right);
        solve->residual = vector_distance(size, own.next, solution) / first;
        vector_copy(size, solution, own.next);
    }
    if (!(solve->residual <= asked.residual))
        solve->outcome = solve->residual <= most_growth ? SOLVE_UNFINISHED : SOLVE_NOT_DEFINITE;
    return BL_OK;
}
