/* A lower level with many solutions: f leaves y[1] free. The optimum is x = 1, which BDA finds,
 * while RHG never moves y[1] and ends at x = 1/2.
 *
 *     cc counter_example.c $(pkg-config --cflags --libs bilevel) */
#include <bilevel/bilevel.h>

#include <stdio.h>

/* Returns 1 when the method ends within 0.001 of `expected`. */
static int solve(const bl_graph *g, bl_value x, const char *method, double expected)
{
    double found = 0;
    bl_solver *solver = bl_solver_create(g);
    int ok = bl_solver_set(solver, "method", method) == BL_OK &&
             bl_solver_solve(solver, NULL, NULL) > 0 &&
             bl_solver_read(solver, x, &found, 1) == BL_OK;
    if (ok)
        printf("%s: x = %.6f, F = %.6f\n", method, found, bl_solver_stat(solver, BL_STAT_UPPER));
    else
        fprintf(stderr, "%s: %s\n", method, bl_solver_error(solver));
    bl_solver_destroy(solver);
    return ok && found > expected - 1e-3 && found < expected + 1e-3;
}

int main(void)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value x = bl_upper(g, "x", bl_scalar(g, 0));
    bl_value y = bl_lower(g, "y", bl_full(g, 1, (int64_t[]){2}, 0));
    bl_set_bounds(g, x, bl_scalar(g, -100), bl_scalar(g, 100));

    /* F = (x - y[1])^2 / 2 + (y[0] - 1)^2 / 2 and f = y[0]^2 / 2 - x y[0].
     * An error in building sticks to the graph, and the solver reports it. */
    bl_value y0 = bl_at(g, y, 0);
    bl_value gap = bl_square(g, bl_sub(g, x, bl_at(g, y, 1)));
    bl_value F = bl_scale(g, 0.5, bl_add(g, gap, bl_square(g, bl_sub(g, y0, bl_scalar(g, 1)))));
    bl_value f = bl_sub(g, bl_scale(g, 0.5, bl_square(g, y0)), bl_mul(g, x, y0));
    bl_set_objectives(g, F, f);

    int ok = solve(g, x, "rhg", 0.5);
    ok &= solve(g, x, "bda", 1);
    bl_graph_destroy(g);
    return ok ? 0 : 1;
}
