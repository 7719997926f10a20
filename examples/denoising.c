/* Total-variation denoising: learn the weight w that brings a noisy staircase closest to the truth.
 *
 * The u that minimises |u - noisy|^2 / 2 + w |D u|_1, where D takes differences, is noisy - D'y
 * for the y that solves the dual problem. That one is smooth, and w appears only in its bounds:
 *
 *     f = |noisy - D'y|^2 / 2, with -w <= y <= w        F = mean of (u - clean)^2 */
#include <bilevel/bilevel.h>

#include <math.h>
#include <stdio.h>

enum {
    SAMPLES = 64,
    GRID = 100
};

/* A repeatable draw from [-1, 1). */
static double draw(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (double)(*state >> 11) * 0x1p-52 - 1;
}

/* F at one weight, by coordinate descent and without the library. */
static double error_at(double w, const double *noisy, const double *clean)
{
    double y[SAMPLES + 1] = {0};
    for (int sweep = 0; sweep < 1000; sweep++)
        for (int i = 1; i < SAMPLES; i++)
            y[i] = fmax(-w, fmin(w, (y[i - 1] + y[i + 1] + noisy[i] - noisy[i - 1]) / 2));
    double sum = 0;
    for (int i = 0; i < SAMPLES; i++)
        sum += pow(noisy[i] - y[i] + y[i + 1] - clean[i], 2);
    return sum / SAMPLES;
}

/* Prints the learned weight beside a grid's best, and returns 1 when they agree. */
static int show(double weight, double error, const double *noisy, const double *clean)
{
    const double spacing = 0.01;
    double best = 0;
    double least = INFINITY;
    for (int i = 0; i <= GRID; i++) {
        double found = error_at(i * spacing, noisy, clean);
        if (found < least) {
            least = found;
            best = i * spacing;
        }
    }
    printf("noisy:   w = 0.0000, error %.6f\n", error_at(0, noisy, clean));
    printf("learned: w = %.4f, error %.6f\n", weight, error);
    printf("grid:    w = %.4f, error %.6f\n", best, least);
    return fabs(weight - best) < spacing && fabs(error - least) < 0.01 * least;
}

int main(void)
{
    const int64_t samples = SAMPLES;
    uint64_t state = 1;
    double clean[SAMPLES];
    double noisy[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        clean[i] = i / 11 % 3;
        noisy[i] = clean[i] + 0.5 * draw(&state);
    }

    bl_graph *g = bl_graph_create(BL_F64);
    bl_value w = bl_exp(g, bl_upper(g, "log weight", bl_scalar(g, -3)));
    bl_value y = bl_lower(g, "dual", bl_full(g, 1, (int64_t[]){SAMPLES - 1}, 0));
    bl_set_bounds(g, y, bl_neg(g, w), w);

    bl_value zero = bl_full(g, 1, (int64_t[]){1}, 0);
    bl_value noise = bl_sub(g, bl_concat(g, zero, y, 0), bl_concat(g, y, zero, 0)); /* D'y */
    bl_value u = bl_sub(g, bl_constant(g, 1, &samples, noisy), noise);
    bl_value F = bl_mean(g, bl_square(g, bl_sub(g, u, bl_constant(g, 1, &samples, clean))));
    bl_set_objectives(g, F, bl_scale(g, 0.5, bl_dot(g, u, u)));

    /* f is strongly convex, so it has one minimiser and RHG is safe. */
    double weight = 0;
    double error = 0;
    bl_solver *solver = bl_solver_create(g);
    int ok = bl_solver_set(solver, "method", "rhg") == BL_OK &&
             bl_solver_solve(solver, NULL, NULL) > 0 &&
             bl_solver_read(solver, w, &weight, 1) == BL_OK &&
             bl_solver_read(solver, F, &error, 1) == BL_OK;
    if (!ok)
        fprintf(stderr, "%s\n", bl_solver_error(solver));
    ok = ok && show(weight, error, noisy, clean);

    bl_solver_destroy(solver);
    bl_graph_destroy(g);
    return ok ? 0 : 1;
}
