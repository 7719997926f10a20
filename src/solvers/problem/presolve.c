/* Finds bounds and equalities that were written as inequalities, and scales the rows. */
#include "solvers/problem/rows.h"

#include "core/random.h"
#include "core/vectors.h"

enum {
    SAMPLES = 6
};

typedef struct samples {
    double z[SAMPLES][MOST_DENSE_SIZE], values[SAMPLES][MOST_ROWS];
} samples;

/* On both sides of the start and ever farther out, so that a kink shows. */
static bl_status take_samples(const dense_rows *rows, samples *seen)
{
    uint64_t random = 0;
    for (int at = 0, reach = 1; at < SAMPLES; at += 2, reach *= 100)
        for (int i = 0; i < rows->size; i++) {
            const double move = reach * fmax(1, fabs(rows->start[i])) *
                                (2 + random_signed(&random)) * copysign(1, random_signed(&random));
            seen->z[at][i] = rows->start[i] + move;
            seen->z[at + 1][i] = rows->start[i] - move;
        }
    for (int at = 0; at < SAMPLES; at++)
        TRY(rows_at(rows, seen->z[at], seen->values[at]));
    return BL_OK;
}

static bool is_close(double a, double b, double size)
{
    return fabs(a - b) <= 1e-12 * size;
}

/* The row stays, for its multiplier. But now no step leaves it, and starts are drawn within it. */
static bl_status take_as_bound(dense_rows *rows, const samples *seen, int row)
{
    const bool is_followers = row < FIRST_CONSTRAINT + rows->constraints;
    double zero[MOST_DENSE_SIZE] = {0};
    double gradient[MOST_DENSE_SIZE];
    double values[MOST_ROWS];
    TRY(rows_at(rows, zero, values));
    TRY(row_gradient(rows, row, gradient));
    int i = 0;
    while (i < rows->size && gradient[i] == 0)
        i++;
    if (i == rows->size || (i >= rows->x_size) != is_followers || rows->is_equality[row])
        return BL_OK;
    for (int at = 0; at < SAMPLES; at++) {
        const double term = gradient[i] * seen->z[at][i];
        if (!is_close(seen->values[at][row], values[row] + term, fabs(values[row]) + fabs(term)))
            return BL_OK;
    }
    const double bound = -values[row] / gradient[i];
    if (bound >= rows->low[i] && bound <= rows->high[i])
        *(gradient[i] > 0 ? &rows->low[i] : &rows->high[i]) = bound;
    return BL_OK;
}

static bool are_opposite(const samples *seen, int row, int other)
{
    bool are = true;
    for (int at = 0; at < SAMPLES && are; at++)
        are = is_close(seen->values[at][row], -seen->values[at][other],
                       100 * fabs(seen->values[at][row]));
    return are;
}

static void join_opposites(dense_rows *rows, const samples *seen)
{
    const model *of = rows->model;
    const int first_upper = FIRST_CONSTRAINT + rows->constraints;
    bool is_dropped[MOST_ROWS] = {false};
    int count = FIRST_CONSTRAINT;
    for (int row = FIRST_CONSTRAINT; row < rows->count; row++) {
        const int64_t end = row < first_upper ? FIRST_CONSTRAINT + of->lower_set.size : rows->count;
        rows->constraints -= is_dropped[row] && row < first_upper;
        if (is_dropped[row])
            continue;
        rows->source[count] = rows->source[row];
        rows->is_equality[count] = rows->is_equality[row];
        for (int other = row + 1; other < end && !rows->is_equality[count]; other++)
            if (!is_dropped[other] && !rows->is_equality[other] && are_opposite(seen, row, other)) {
                rows->is_equality[count] = is_dropped[other] = true;
                rows->opposite[count] = rows->source[other];
            }
        count++;
    }
    rows->count = count;
}

/* By the middle one of three slopes, since the start may be stationary, or steep. */
static bl_status scale_rows(dense_rows *rows)
{
    double norms[MOST_ROWS][3];
    double values[MOST_ROWS];
    double gradient[MOST_DENSE_SIZE];
    double z[MOST_DENSE_SIZE];
    uint64_t random = 0;
    for (int sample = 0; sample < 3; sample++) {
        for (int i = 0; i < rows->size; i++)
            z[i] = fmin(
                fmax(rows->start[i] + 0.5 * fmax(1, fabs(rows->start[i])) * random_signed(&random),
                     rows->low[i]),
                rows->high[i]);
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
    }
    return BL_OK;
}

bl_status rows_update(dense_rows *rows, model *of, const double *low, const double *high)
{
    samples seen;
    TRY(rows_list(rows, of, low, high));
    TRY(take_samples(rows, &seen));
    for (int row = FIRST_CONSTRAINT; row < rows->count; row++)
        TRY(take_as_bound(rows, &seen, row));
    join_opposites(rows, &seen);
    TRY(scale_rows(rows));
    rows->is_current = true;
    return BL_OK;
}
