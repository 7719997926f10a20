/* Lawson and Hanson's least squares with weights from 0. An added row asks the points' weights to
 * sum to 1, and whatever they do sum to is divided out. */
#include "solvers/outer/hull.h"

#include "core/vectors.h"
#include "kernels/dense.h"

typedef struct fitting {
    hull *hull;
    const double *scale;
    double lengths[MOST_CORNERS], shortest;
    bool is_used[MOST_CORNERS];
} fitting;

/* Columns have length 1, since gradients may differ in size by many powers of ten. */
static double entry(const fitting *fit, int64_t row, int corner)
{
    const hull *of = fit->hull;
    const double last = of->is_ray[corner] ? 0 : fit->shortest;
    return (row < of->size ? fit->scale[row] * of->corners[corner][row] : last) /
           fit->lengths[corner];
}

static void fit_used(const fitting *fit, double *weights)
{
    const hull *of = fit->hull;
    const int64_t rows = of->size + 1;
    double *right = of->work;
    double *matrix = right + of->size + MOST_CORNERS;
    int columns = 0;
    for (int corner = 0; corner < of->count; columns += fit->is_used[corner++])
        for (int64_t row = 0; fit->is_used[corner] && row < rows; row++)
            matrix[columns * rows + row] = entry(fit, row, corner);
    vector_fill(of->size + MOST_CORNERS, right, 0);
    right[of->size] = 1;
    if (columns > 0)
        dense_fit((int)rows, columns, matrix, right);
    for (int corner = 0; corner < of->count; corner++)
        weights[corner] = fit->is_used[corner] ? *right++ : 0;
}

/* The corner that would help most, or -1. */
static int most_wanted(const fitting *fit)
{
    const hull *of = fit->hull;
    double *miss = of->work;
    for (int64_t row = 0; row <= of->size; row++) {
        miss[row] = row == of->size;
        for (int corner = 0; corner < of->count; corner++)
            miss[row] -= of->weights[corner] * entry(fit, row, corner);
    }
    int best = -1;
    double most = 0;
    for (int corner = 0; corner < of->count; corner++) {
        double help = 0;
        for (int64_t row = 0; !fit->is_used[corner] && row <= of->size; row++)
            help += miss[row] * entry(fit, row, corner);
        if (help > most) {
            most = help;
            best = corner;
        }
    }
    return best;
}

/* Moves toward the fit until a weight reaches 0, and tells whether none did. */
static bool approach(fitting *fit, const double *wanted)
{
    hull *of = fit->hull;
    double share = 1;
    int dropped = -1;
    for (int corner = 0; corner < of->count; corner++)
        if (wanted[corner] < 0 &&
            of->weights[corner] < share * (of->weights[corner] - wanted[corner])) {
            share = of->weights[corner] / (of->weights[corner] - wanted[corner]);
            dropped = corner;
        }
    for (int corner = 0; corner < of->count; corner++)
        of->weights[corner] =
            corner == dropped
                ? 0
                : fmax(0, of->weights[corner] + share * (wanted[corner] - of->weights[corner]));
    if (dropped >= 0)
        fit->is_used[dropped] = false;
    return dropped < 0;
}

void find_shortest(hull *of, const double *scale)
{
    fitting fit = {.hull = of, .scale = scale, .shortest = INFINITY};
    for (int corner = 0; corner < of->count; corner++) {
        double square = 1e-300;
        for (int64_t row = 0; row < of->size; row++)
            square += pow(scale[row] * of->corners[corner][row], 2);
        fit.lengths[corner] = sqrt(square);
        fit.shortest = of->is_ray[corner] ? fit.shortest : fmin(fit.shortest, sqrt(square));
        of->weights[corner] = 0;
    }
    for (int round = 0, wanted; round < 2 * of->count && (wanted = most_wanted(&fit)) >= 0;
         round++) {
        double weights[MOST_CORNERS];
        fit.is_used[wanted] = true;
        do
            fit_used(&fit, weights);
        while (!approach(&fit, weights));
    }
    double total = 0;
    for (int corner = 0; corner < of->count; corner++) {
        of->weights[corner] /= fit.lengths[corner];
        total += of->is_ray[corner] ? 0 : of->weights[corner];
    }
    vector_scale(of->count, of->weights, 1 / total);
}
