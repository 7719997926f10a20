/* SuiteSparse's approximate minimum degree ordering (Amestoy, Davis and Duff, 1996), and its LDL'
 * factorisation (Davis, 2005). Any order is stable enough for a quasi-definite matrix (Vanderbei,
 * 1995), given iterative refinement. */
#include "solvers/linear/sparse_ldl.h"

#include "core/memory.h"
#include "core/vectors.h"

#include <amd.h>
#include <ldl.h>
#include <stdlib.h>

enum {
    MOST_REFINEMENTS = 10,
    WORK_VECTORS = 5
};

void ldl_free(sparse_ldl *made)
{
    free(made->slots);
    free(made->values);
    free(made->factor_rows);
    free(made->factor);
    *made = (sparse_ldl){0};
}

/* A counting sort into the upper triangle, with each index at its `place`. */
static void sort_entries(sparse_ldl *made, int count, const int *rows, const int *columns,
                         const int *place)
{
    int *next = made->flags;
    memset(made->first, 0, ((size_t)made->size + 1) * sizeof(int));
    for (int i = 0; i < count; i++)
        made->first[1 + larger(place[rows[i]], place[columns[i]])]++;
    for (int column = 0; column < made->size; column++) {
        next[column] = made->first[column];
        made->first[column + 1] += made->first[column];
    }
    for (int i = 0; i < count; i++) {
        made->slots[i] = next[larger(place[rows[i]], place[columns[i]])]++;
        made->rows[made->slots[i]] = (int)smaller(place[rows[i]], place[columns[i]]);
    }
}

bl_status ldl_analyse(sparse_ldl *made, int size, int count, const int *rows, const int *columns,
                      fault *failure)
{
    const int64_t span = (int64_t)size + 1;
    double found[AMD_INFO];
    int *all = allocate_zeroed(2 * (int64_t)count + 7 * span, sizeof(int));
    *made =
        (sparse_ldl){size, .slots = all,
                     .values = allocate_zeroed(count + (1 + WORK_VECTORS) * span, sizeof(double))};
    if (!all || !made->values)
        return fail_memory(failure);
    int **const vectors[] = {&made->first,        &made->order,         &made->parent,
                             &made->factor_first, &made->factor_counts, &made->pattern,
                             &made->flags};
    for (int i = 0; i < 7; i++)
        *vectors[i] = all + 2 * (int64_t)count + i * span;
    made->rows = all + count;
    made->pivots = made->values + count;
    made->work = made->pivots + span;

    for (int i = 0; i < size; i++)
        made->pattern[i] = i;
    sort_entries(made, count, rows, columns, made->pattern);
    if (amd_order(size, made->first, made->rows, made->order, NULL, found) < AMD_OK)
        return fail_memory(failure);
    made->entries = found[AMD_LNZ];
    made->flops = found[AMD_NMULTSUBS_LDL];
    if (made->entries > MOST_FACTOR_ENTRIES)
        return fail(failure, BL_TOO_LARGE,
                    "the factors of the lower level's optimality conditions would take %.3g GB",
                    made->entries * (sizeof(int) + sizeof(double)) / 1e9);
    for (int i = 0; i < size; i++)
        made->pattern[made->order[i]] = i;
    sort_entries(made, count, rows, columns, made->pattern);
    ldl_symbolic(size, made->first, made->rows, made->factor_first, made->parent,
                 made->factor_counts, made->flags, NULL, NULL);
    made->factor_rows = allocate_zeroed(made->factor_first[size], sizeof(int));
    made->factor = allocate_zeroed(made->factor_first[size], sizeof(double));
    return made->factor_rows && made->factor ? BL_OK : fail_memory(failure);
}

bool ldl_factorise(sparse_ldl *of, const double *shift)
{
    double *diagonal = of->work + of->size;
    for (int i = 0; i < of->size; i++) {
        diagonal[i] = *ldl_entry(of, i);
        *ldl_entry(of, i) += shift[i];
    }
    bool has_signs =
        ldl_numeric(of->size, of->first, of->rows, of->values, of->factor_first, of->parent,
                    of->factor_counts, of->factor_rows, of->factor, of->pivots, of->work,
                    of->pattern, of->flags, NULL, NULL) == of->size;
    for (int i = 0; i < of->size; i++) {
        *ldl_entry(of, i) = diagonal[i];
        has_signs &= of->pivots[i] * shift[of->order[i]] > 0;
    }
    return has_signs;
}

/* Leaves the residual, and returns its largest weighted element. */
static double measure_residual(const sparse_ldl *of, const double *right, const double *weights,
                               const double *solution, double *residual)
{
    double largest = 0;
    vector_copy(of->size, residual, right);
    for (int column = 0; column < of->size; column++) {
        double sum = 0;
        for (int at = of->first[column]; at < of->first[column + 1]; at++) {
            const int row = of->rows[at];
            sum += of->values[at] * solution[row];
            residual[row] -= row == column ? 0 : of->values[at] * solution[column];
        }
        residual[column] -= sum;
    }
    for (int i = 0; i < of->size; i++)
        largest = fmax(largest, isnan(residual[i]) ? INFINITY : fabs(residual[i]) * weights[i]);
    return largest;
}

double ldl_solve(const sparse_ldl *of, const double *right, const double *weights, double goal,
                 double *solution)
{
    const int64_t size = of->size;
    double *const b = of->work;
    double *const unit = b + size;
    double *const residual = b + 2 * size;
    double *best = b + 3 * size;
    double *trial = b + 4 * size;
    double first = 0;
    for (int i = 0; i < size; i++) {
        b[i] = residual[i] = right[of->order[i]];
        unit[i] = weights[of->order[i]];
        best[i] = 0;
        first = fmax(first, fabs(b[i]) * unit[i]);
    }
    double least = first;
    for (int step = 0; step < MOST_REFINEMENTS && least > goal * first; step++) {
        ldl_lsolve(of->size, residual, of->factor_first, of->factor_rows, of->factor);
        ldl_dsolve(of->size, residual, of->pivots);
        ldl_ltsolve(of->size, residual, of->factor_first, of->factor_rows, of->factor);
        vector_move(size, trial, best, 1, residual);
        const double left = measure_residual(of, b, unit, trial, residual);
        if (step > 0 && !(left < least))
            break;
        double *const spare = best;
        const bool is_slow = step > 0 && left > least / 2;
        best = trial;
        trial = spare;
        least = left;
        if (is_slow)
            break;
    }
    for (int i = 0; i < size; i++)
        solution[of->order[i]] = best[i];
    return first > 0 ? least / first : 0;
}
