/* Tunes the C of a support-vector machine on 1,000 rows, with its margins as constraints.
 *
 * As a check, coordinate ascent on the dual problem fits the machine again, at the C that was found
 * and on a grid. */
#include <bilevel/bilevel.h>

#include <math.h>
#include <stdio.h>

enum {
    ROWS = 1000,
    FEATURES = 20
};

/* Each row is multiplied by its label, 1 or -1. The first feature was the constant 1. */
typedef struct signed_rows {
    double at[ROWS][FEATURES];
} signed_rows;

static double draw_uniform(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (double)(*state >> 11) * 0x1p-52 - 1;
}

static void draw_rows(signed_rows *rows, uint64_t *state)
{
    for (int i = 0; i < ROWS; i++) {
        rows->at[i][0] = copysign(1, draw_uniform(state));
        for (int j = 1; j < FEATURES; j++)
            rows->at[i][j] = draw_uniform(state) + draw_uniform(state) + (j < 4 ? 0.35 : 0);
    }
}

static double margin(const double *row, const double *w)
{
    double sum = 0;
    for (int j = 0; j < FEATURES; j++)
        sum += row[j] * w[j];
    return sum;
}

static double refitted_loss(const signed_rows *train, const signed_rows *valid, double C)
{
    double dual[ROWS] = {0};
    double w[FEATURES] = {0};
    for (double largest = 1; largest > 1e-9 * C;) {
        largest = 0;
        for (int i = 0; i < ROWS; i++) {
            const double *row = train->at[i];
            const double change =
                fmin(fmax((1 - margin(row, w)) / margin(row, row), -dual[i]), C - dual[i]);
            dual[i] += change;
            largest = fmax(largest, fabs(change));
            for (int j = 0; change != 0 && j < FEATURES; j++)
                w[j] += change * row[j];
        }
    }
    double loss = 0;
    for (int i = 0; i < ROWS; i++)
        loss += pow(fmax(1 - margin(valid->at[i], w), 0), 2) / ROWS;
    return loss;
}

int main(void)
{
    static signed_rows train;
    static signed_rows valid;
    uint64_t state = 1;
    draw_rows(&train, &state);
    draw_rows(&valid, &state);

    const int64_t table[] = {ROWS, FEATURES};
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value one = bl_scalar(g, 1);
    bl_value C = bl_exp(g, bl_upper(g, "log C", bl_scalar(g, -3)));
    bl_value w = bl_lower(g, "w", bl_full(g, 1, (const int64_t[]){FEATURES}, 0));
    bl_value shortfall = bl_lower(g, "shortfall", bl_full(g, 1, table, 0));
    bl_value margins = bl_matmul(g, bl_constant(g, 2, table, *train.at), w);
    bl_value held_out = bl_matmul(g, bl_constant(g, 2, table, *valid.at), w);
    bl_set_bounds(g, shortfall, bl_scalar(g, 0), BL_NONE);
    bl_add_constraint(g, BL_LOWER_LEVEL, "margins", margins, BL_AT_LEAST,
                      bl_sub(g, one, shortfall));
    bl_set_objectives(
        g, bl_mean(g, bl_square(g, bl_relu(g, bl_sub(g, one, held_out)))),
        bl_add(g, bl_scale(g, 0.5, bl_dot(g, w, w)), bl_mul(g, C, bl_sum(g, shortfall))));

    double best_C = 1;
    bl_solver *solver = bl_solver_create(g);
    const bl_status status = bl_solver_solve(solver, NULL, NULL);
    if (status < 0 || bl_solver_read(solver, C, &best_C, 1) < 0)
        fprintf(stderr, "%s\n", bl_solver_error(solver));
    const double found = bl_solver_stat(solver, BL_STAT_UPPER);
    bl_solver_destroy(solver);
    bl_graph_destroy(g);

    const double refitted = refitted_loss(&train, &valid, best_C);
    double on_grid = INFINITY;
    for (int power = -12; power <= -3; power++)
        on_grid = fmin(on_grid, refitted_loss(&train, &valid, ldexp(1, power)));
    printf("%s: C = %.5f has the held-out loss %.7f; refitted, %.7f; the best of ten on a grid, "
           "%.7f\n",
           bl_status_name(status), best_C, found, refitted, on_grid);
    return fabs(found - refitted) < 1e-6 && found <= on_grid ? 0 : 1;
}
