/* Seeded quadratic problems that are built around their answers, solved with no options. */
#include "support/support.h"

enum {
    MOST_Y = 48,
    MOST_X = 6
};

/* In units in which everything is of order 1, y = best_y + B (x - best_x) solves the lower level.
 */
typedef struct quadratic {
    uint64_t seed;
    int64_t n, m, rank;
    double condition, scales[4]; /* of x, y, F and f */
    bool is_expanded;            /* so that rounding in f grows with the condition */
    double H[MOST_Y * MOST_Y], B[MOST_Y * MOST_X];
    double best_x[MOST_X], best_y[MOST_Y], low[MOST_Y], push[MOST_Y], pull[MOST_Y];
} quadratic;

static double draw(quadratic *q, double low, double high)
{
    double *number = random_numbers(q->seed++, 1, low, high);
    const double drawn = *number;
    free(number);
    return drawn;
}

static void draw_axis(quadratic *q, double axes[][MOST_Y], int64_t k, bool is_rotated)
{
    for (int64_t i = 0; i < q->n; i++)
        axes[k][i] = is_rotated ? draw(q, -1, 1) : i == k;
    for (int64_t pass = 0; pass < 2 * (k + 1); pass++) {
        const int64_t other = pass % (k + 1);
        double dot = 0;
        for (int64_t i = 0; i < q->n; i++)
            dot += axes[k][i] * axes[other][i];
        for (int64_t i = 0; i < q->n; i++)
            axes[k][i] = other < k ? axes[k][i] - dot * axes[other][i] : axes[k][i] / sqrt(dot);
    }
}

static void draw_problem(quadratic *q, uint64_t trial)
{
    static double axes[MOST_Y][MOST_Y];
    *q = (quadratic){.seed = trial << 20};
    q->n = (int64_t)draw(q, 1, trial % 8 ? 11 : MOST_Y + 1);
    q->m = (int64_t)draw(q, 1, MOST_X + 1);
    q->rank = draw(q, 0, 1) < 0.35 ? (int64_t)draw(q, 0.5 * (double)q->n + 0.5, (double)q->n + 0.5)
                                   : q->n;
    q->condition = pow(10, floor(draw(q, 0, 11)));
    q->is_expanded = draw(q, 0, 1) < 0.5;
    const bool is_rotated = draw(q, 0, 1) < 0.8;
    const double share_held = draw(q, 0, 1) < 0.5 ? 0.3 : 0;
    const double spread = draw(q, 0, 1) < 0.7 ? 8 : 0;
    for (int i = 0; i < 4; i++)
        q->scales[i] = pow(10, draw(q, -spread, spread));
    for (int64_t k = 0; k < q->rank; k++) {
        draw_axis(q, axes, k, is_rotated);
        const double value =
            pow(q->condition, q->rank > 1 ? -(double)k / (double)(q->rank - 1) : 0);
        const double pull = draw(q, -1, 1);
        for (int64_t i = 0; i < q->n; i++) {
            q->pull[i] += pull * axes[k][i];
            for (int64_t j = 0; j < q->n; j++)
                q->H[i * q->n + j] += value * (axes[k][i] * axes[k][j]);
        }
    }
    for (int64_t j = 0; j < q->m; j++)
        q->best_x[j] = draw(q, -2, 2);
    for (int64_t i = 0; i < q->n; i++) {
        const bool is_held = draw(q, 0, 1) < share_held;
        q->best_y[i] = draw(q, -2, 2);
        q->low[i] = is_held ? q->best_y[i] * q->scales[1] : -INFINITY;
        q->push[i] = is_held ? pow(10, draw(q, -3, 0)) : 0;
        for (int64_t j = 0; j < q->m; j++)
            q->B[i * q->m + j] = is_held ? 0 : draw(q, -1, 1);
    }
}

static bl_graph *declare(const quadratic *q)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value x = bl_upper(g, "x", bl_full(g, 1, &q->m, 0));
    bl_value y = bl_lower(g, "y", bl_full(g, 1, &q->n, 0));
    bl_value H = bl_constant(g, DIMS(q->n, q->n), q->H);
    bl_value best_y = bl_constant(g, 1, &q->n, q->best_y);
    bl_value pull = bl_constant(g, 1, &q->n, q->pull);
    bl_value dx = bl_sub(g, bl_scale(g, 1 / q->scales[0], x), bl_constant(g, 1, &q->m, q->best_x));
    bl_value shift = bl_matmul(g, bl_constant(g, DIMS(q->n, q->m), q->B), dx);
    bl_value unit_y = bl_scale(g, 1 / q->scales[1], y);
    bl_value centre = bl_add(g, best_y, shift);
    bl_value gap = q->is_expanded ? unit_y : bl_sub(g, unit_y, centre);
    bl_value slope = bl_constant(g, 1, &q->n, q->push);
    if (q->is_expanded)
        slope = bl_sub(g, slope, bl_matmul(g, H, centre));
    bl_value f =
        bl_add(g, bl_scale(g, 0.5, bl_dot(g, gap, bl_matmul(g, H, gap))), bl_dot(g, slope, unit_y));
    bl_value miss = bl_add(g, bl_sub(g, unit_y, best_y), pull);
    bl_value F = bl_sub(g, bl_scale(g, 0.5, bl_add(g, bl_dot(g, miss, miss), bl_dot(g, dx, dx))),
                        bl_dot(g, pull, shift));
    bl_set_objectives(g, bl_scale(g, q->scales[2], F), bl_scale(g, q->scales[3], f));
    for (int64_t i = 0; i < q->n; i++)
        if (q->push[i] > 0)
            bl_set_bounds(g, y, bl_constant(g, 1, &q->n, q->low), BL_NONE);
    return g;
}

static void solve_many(const char *options, uint64_t trials)
{
    static quadratic q;
    uint64_t unsolved = 0;
    uint64_t wrong = 0;
    for (uint64_t trial = 0; trial < trials; trial++) {
        draw_problem(&q, trial);
        double best = 0;
        for (int64_t i = 0; i < q.n; i++)
            best += 0.5 * q.pull[i] * q.pull[i];
        bl_graph *g = declare(&q);
        bl_solver *solver = solver_with(g, options);
        const bl_status status = bl_solver_solve(solver, NULL, NULL);
        const double miss =
            fabs(bl_solver_stat(solver, BL_STAT_UPPER) / q.scales[2] - best) / (1 + best);
        /* Rounding H and its products moves the answer itself by this much. */
        const bool is_right = miss <= 1e-6 + (q.is_expanded ? 1e-15 * q.condition : 0);
        unsolved += !is_right;
        wrong += !is_right && status == BL_CONVERGED;
        if (!is_right)
            print_message("%d: %s after %g, off by %.2g of %.2g; n %d, rank %d, condition %g, "
                          "expanded %d: %s\n",
                          (int)trial, bl_status_name(status),
                          bl_solver_stat(solver, BL_STAT_ITERATIONS), miss,
                          bl_solver_stat(solver, BL_STAT_UPPER_ERROR) / q.scales[2], (int)q.n,
                          (int)q.rank, q.condition, q.is_expanded, bl_solver_error(solver));
        bl_solver_destroy(solver);
        bl_graph_destroy(g);
    }
    assert_int_equal(wrong, 0);
    assert_in_range(unsolved, 0, trials / 100);
}

TEST(nearly_all_are_solved_and_none_is_called_converged_wrongly)
{
    solve_many("method=bda threads=1", trial_count(400));
}

TEST(a_search_does_not_exploit_the_followers_tolerance)
{
    solve_many("starts=3 threads=1", trial_count(100));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nearly_all_are_solved_and_none_is_called_converged_wrongly),
        cmocka_unit_test(a_search_does_not_exploit_the_followers_tolerance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
