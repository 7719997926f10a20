/* The least-norm point of a convex hull, by Lawson and Hanson's nonnegative least squares (1974).
 * An added row asks the points' weights to sum to 1, and whatever they do sum to is divided out. */
#include "solvers/outer/least_norm.h"

#include "core/vectors.h"
#include "kernels/dense.h"

typedef struct fitting {
    hull *hull;
    const double *scale;
    double lengths[MOST_GENERATORS], shortest;
    bool is_used[MOST_GENERATORS];
} fitting;

/* Columns have length 1, since gradients may differ in size by many powers of ten. */
static double entry(const fitting *fit, int64_t row, int generator)
{
    const hull *of = fit->hull;
    const double last = of->is_ray[generator] ? 0 : fit->shortest;
    return (row < of->size ? fit->scale[row] * of->generators[generator][row] : last) /
           fit->lengths[generator];
}

static void fit_used(const fitting *fit, double *weights)
{
    const hull *of = fit->hull;
    const int64_t rows = of->size + 1;
    double *right = of->work;
    double *matrix = right + of->size + MOST_GENERATORS;
    int columns = 0;
    for (int generator = 0; generator < of->count; columns += fit->is_used[generator++])
        for (int64_t row = 0; fit->is_used[generator] && row < rows; row++)
            matrix[columns * rows + row] = entry(fit, row, generator);
    vector_fill(of->size + MOST_GENERATORS, right, 0);
    right[of->size] = 1;
    if (columns > 0)
        dense_fit((int)rows, columns, matrix, right);
    for (int generator = 0; generator < of->count; generator++)
        weights[generator] = fit->is_used[generator] ? *right++ : 0;
}

/* The corner that would help most, or -1. */
static int most_wanted(const fitting *fit)
{
    const hull *of = fit->hull;
    double *miss = of->work;
    for (int64_t row = 0; row <= of->size; row++) {
        miss[row] = row == of->size;
        for (int generator = 0; generator < of->count; generator++)
            miss[row] -= of->weights[generator] * entry(fit, row, generator);
    }
    int best = -1;
    double most = 0;
    for (int generator = 0; generator < of->count; generator++) {
        double help = 0;
        for (int64_t row = 0; !fit->is_used[generator] && row <= of->size; row++)
            help += miss[row] * entry(fit, row, generator);
        if (help > most) {
            most = help;
            best = generator;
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
    for (int generator = 0; generator < of->count; generator++)
        if (wanted[generator] < 0 &&
            of->weights[generator] < share * (of->weights[generator] - wanted[generator])) {
            share = of->weights[generator] / (of->weights[generator] - wanted[generator]);
            dropped = generator;
        }
    for (int generator = 0; generator < of->count; generator++)
        of->weights[generator] =
            generator == dropped
                ? 0
                : fmax(0, of->weights[generator] +
                              share * (wanted[generator] - of->weights[generator]));
    if (dropped >= 0)
        fit->is_used[dropped] = false;
    return dropped < 0;
}

void least_norm_point(hull *of, const double *scale)
{
    fitting fit = {.hull = of, .scale = scale, .shortest = INFINITY};
    for (int generator = 0; generator < of->count; generator++) {
        double square = 1e-300;
        for (int64_t row = 0; row < of->size; row++)
            square += pow(scale[row] * of->generators[generator][row], 2);
        fit.lengths[generator] = sqrt(square);
        fit.shortest = of->is_ray[generator] ? fit.shortest : fmin(fit.shortest, sqrt(square));
        of->weights[generator] = 0;
    }
    for (int round = 0, wanted; round < 2 * of->count && (wanted = most_wanted(&fit)) >= 0;
         round++) {
        double weights[MOST_GENERATORS];
        fit.is_used[wanted] = true;
        do
            fit_used(&fit, weights);
        while (!approach(&fit, weights));
    }
    double total = 0;
    for (int generator = 0; generator < of->count; generator++) {
        of->weights[generator] /= fit.lengths[generator];
        total += of->is_ray[generator] ? 0 : of->weights[generator];
    }
    vector_scale(of->count, of->weights, 1 / total);
}
