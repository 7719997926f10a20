/* Ridge regression with a learned penalty for each feature. Only the first three features matter,
 * and the validation loss teaches the penalties to suppress the rest.
 *
 *     f = training error(w) + sum of exp(x_j) w_j^2        F = validation error(w) */
#include <bilevel/bilevel.h>

#include <math.h>
#include <stdio.h>

enum {
    FEATURES = 12,
    USEFUL = 3,
    TRAIN_ROWS = 20,
    VALID_ROWS = 200
};

/* A repeatable draw from [-1, 1). */
static double draw(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (double)(*state >> 11) * 0x1p-52 - 1;
}

/* The mean squared error of w on new rows, whose target is the useful features' sum plus noise. */
static bl_value error_on_new_rows(bl_graph *g, bl_value w, int64_t rows, uint64_t *state)
{
    double inputs[VALID_ROWS][FEATURES];
    double targets[VALID_ROWS];
    for (int i = 0; i < rows; i++) {
        targets[i] = 0.5 * draw(state);
        for (int j = 0; j < FEATURES; j++) {
            inputs[i][j] = draw(state);
            targets[i] += j < USEFUL ? inputs[i][j] : 0;
        }
    }
    bl_value A = bl_data(g, "A", 2, (int64_t[]){rows, FEATURES});
    bl_value b = bl_data(g, "b", 1, &rows);
    bl_bind(g, A, BL_F64, inputs, rows * FEATURES);
    bl_bind(g, b, BL_F64, targets, rows);
    return bl_mean(g, bl_square(g, bl_sub(g, bl_matmul(g, A, w), b)));
}

/* Prints the fit, and returns 1 when the weights are near the true ones. */
static int show(const double *penalties, const double *weights)
{
    double worst = 0;
    puts("feature  penalty   weight  true weight");
    for (int j = 0; j < FEATURES; j++) {
        printf("%7d %8.4f %8.3f %12d\n", j, penalties[j], weights[j], j < USEFUL);
        worst = fmax(worst, fabs(weights[j] - (j < USEFUL)));
    }
    return worst < 0.15;
}

int main(void)
{
    const int64_t features = FEATURES;
    uint64_t state = 1;
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value x = bl_upper(g, "log penalty", bl_full(g, 1, &features, -2));
    bl_value w = bl_lower(g, "w", bl_full(g, 1, &features, 0));
    bl_set_bounds(g, x, bl_scalar(g, -8), bl_scalar(g, 1));

    bl_value penalty = bl_exp(g, x);
    bl_value train_error = error_on_new_rows(g, w, TRAIN_ROWS, &state);
    bl_value valid_error = error_on_new_rows(g, w, VALID_ROWS, &state);
    bl_set_objectives(g, valid_error, bl_add(g, train_error, bl_dot(g, penalty, bl_square(g, w))));

    /* The penalties make f strongly convex, so it has one minimiser and RHG is safe. The step
     * stays stable at the largest penalty that the bounds allow. */
    double penalties[FEATURES];
    double weights[FEATURES];
    bl_solver *solver = bl_solver_create(g);
    int ok = bl_solver_set(solver, "method", "rhg") == BL_OK &&
             bl_solver_set_number(solver, "K", 200) == BL_OK &&
             bl_solver_set_number(solver, "lower-step", 0.2) == BL_OK &&
             bl_solver_solve(solver, NULL, NULL) > 0 &&
             bl_solver_read(solver, penalty, penalties, FEATURES) == BL_OK &&
             bl_solver_read(solver, w, weights, FEATURES) == BL_OK;
    if (!ok)
        fprintf(stderr, "%s\n", bl_solver_error(solver));
    ok = ok && show(penalties, weights);

    bl_solver_destroy(solver);
    bl_graph_destroy(g);
    return ok ? 0 : 1;
}
