/* Finds bounds and equalities that were written as linear inequalities, and scales the rows. */
#include "solvers/problem/rows.h"

#include "core/random.h"
#include "core/vectors.h"

/* A row that the graph shows to be affine. */
typedef struct linear_row {
    double constant, coefficients[MOST_DENSE_SIZE];
} linear_row;

static bl_status read_linear(const dense_rows *rows, int row, linear_row *found)
{
    double values[MOST_ROWS];
    TRY(rows_at(rows, (double[MOST_DENSE_SIZE]){0}, values));
    found->constant = values[row];
    return row_gradient(rows, row, found->coefficients);
}

static bool is_linear_inequality(const dense_rows *rows, int row)
{
    return rows->is_affine[rows->source[row]] && !rows->is_equality[row];
}

/* The row stays, for its multiplier. But now no step leaves it, and starts are drawn within it. */
static bl_status take_as_bound(dense_rows *rows, int row)
{
    const bool is_followers = row < FIRST_CONSTRAINT + rows->constraints;
    linear_row found;
    int used = 0;
    int i = 0;
    TRY(read_linear(rows, row, &found));
    for (int element = 0; element < rows->size; element++) {
        used += found.coefficients[element] != 0;
        i = found.coefficients[element] != 0 ? element : i;
    }
    const double bound = -found.constant / found.coefficients[i];
    if (used == 1 && (i >= rows->x_size) == is_followers && bound >= rows->low[i] &&
        bound <= rows->high[i])
        *(found.coefficients[i] > 0 ? &rows->low[i] : &rows->high[i]) = bound;
    /* A point that such a constraint may still stop has not run off. */
    if (used > 0)
        rows->far = fmax(rows->far, 1e3 * fabs(found.constant) /
                                        vector_largest(rows->size, found.coefficients));
    return BL_OK;
}

static bool is_opposite(double a, double b)
{
    return fabs(a + b) <= 1e-13 * fabs(a);
}

/* The first later inequality of the same level that is its negative, or 0. */
static bl_status find_opposite(const dense_rows *rows, int row, int end, const bool *is_dropped,
                               int *opposite)
{
    linear_row own;
    linear_row other;
    double constants[MOST_ROWS];
    TRY(read_linear(rows, row, &own));
    TRY(rows_at(rows, (double[MOST_DENSE_SIZE]){0}, constants));
    for (*opposite = row + 1; *opposite < end; ++*opposite) {
        bool is_found = !is_dropped[*opposite] && is_linear_inequality(rows, *opposite) &&
                        is_opposite(own.constant, constants[*opposite]);
        if (is_found)
            TRY(read_linear(rows, *opposite, &other));
        for (int i = 0; is_found && i < rows->size; i++)
            is_found = is_opposite(own.coefficients[i], other.coefficients[i]);
        if (is_found)
            return BL_OK;
    }
    *opposite = 0;
    return BL_OK;
}

static bl_status join_opposites(dense_rows *rows)
{
    const int first_upper = FIRST_CONSTRAINT + rows->constraints;
    const int end_of_lower = FIRST_CONSTRAINT + (int)rows->model->lower_set.size;
    bool is_dropped[MOST_ROWS] = {false};
    int count = FIRST_CONSTRAINT;
    for (int row = FIRST_CONSTRAINT; row < rows->count; row++) {
        int other = 0;
        rows->constraints -= is_dropped[row] && row < first_upper;
        if (is_dropped[row])
            continue;
        if (is_linear_inequality(rows, row))
            TRY(find_opposite(rows, row, row < first_upper ? end_of_lower : rows->count, is_dropped,
                              &other));
        is_dropped[other] = true;
        rows->opposite[count] = other ? rows->source[other] : 0;
        rows->source[count] = rows->source[row];
        rows->is_equality[count++] = rows->is_equality[row] || other;
    }
    rows->count = count;
    return BL_OK;
}

/* By the middle one of three slopes, since the start may be stationary, or steep. */
static bl_status scale_rows(dense_rows *rows)
{
    double norms[MOST_ROWS][3];
    double values[MOST_ROWS];
    double gradient[MOST_DENSE_SIZE];
    double z[MOST_DENSE_SIZE];
    const double size = vector_largest(rows->size, rows->start);
    uint64_t random = 0;
    for (int sample = 0; sample < 3; sample++) {
        for (int i = 0; i < rows->size; i++) {
            /* Short of the bounds, at which a logarithm is steep. */
            const double start = fmin(fmax(rows->start[i], rows->low[i]), rows->high[i]);
            const double share = random_signed(&random);
            const double room = share < 0 ? start - rows->low[i] : rows->high[i] - start;
            z[i] = start + 0.5 * share * fmin(fmax(1, fabs(start)), room);
        }
        TRY(rows_at(rows, z, values));
        for (int row = 0; row < rows->count; row++) {
            const int first = row == ROW_LOWER ? rows->x_size : 0;
            TRY(row_gradient(rows, row, gradient));
            norms[row][sample] = vector_largest(rows->size - first, gradient + first);
        }
    }
    for (int row = 0; row < rows->count; row++) {
        const double *of = norms[row];
        const double middle = fmax(fmin(of[0], of[1]), fmin(fmax(of[0], of[1]), of[2]));
        if (middle > 0 && isfinite(middle))
            rows->scale[row] = fmin(fmax(middle, 0.1), 10) / middle;
        /* Where all is tiny, so must the tolerance be. */
        if (rows->model->anchor && row >= FIRST_CONSTRAINT && size > 0 && size < 0.01)
            rows->scale[row] /= 100 * size;
    }
    return BL_OK;
}

bl_status rows_update(dense_rows *rows, model *of, const double *low, const double *high)
{
    TRY(rows_list(rows, of, low, high));
    for (int row = FIRST_CONSTRAINT; row < rows->count; row++)
        if (is_linear_inequality(rows, row))
            TRY(take_as_bound(rows, row));
    TRY(join_opposites(rows));
    TRY(scale_rows(rows));
    rows->is_current = true;
    return BL_OK;
}
