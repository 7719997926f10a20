/* Data that is mostly zeros is multiplied by its nonzeros, and gives the same hypergradient. */
#include "support/support.h"

enum {
    ROWS = 400,
    WIDTH = 200
};

static void bind_thinly(bl_graph *g, bl_value data, uint64_t seed, double share)
{
    double *numbers = random_numbers(seed, (int64_t)ROWS * WIDTH, -1, 1);
    for (int i = 0; i < ROWS * WIDTH; i++)
        numbers[i] = fabs(numbers[i]) < share ? numbers[i] / share : 0;
    bl_bind(g, data, BL_F64, numbers, (int64_t)ROWS * WIDTH);
    free(numbers);
}

TEST(also_turned_and_after_new_data)
{
    for (int trial = 0; trial < 4; trial++) {
        bl_graph *g = bl_graph_create(BL_F64);
        const bl_value data = bl_data(g, "data", DIMS(ROWS, WIDTH));
        const bl_value x = bl_upper(g, "x", bl_scalar(g, 1));
        const bl_value w =
            bl_lower(g, "w", bl_full(g, DIMS(trial % 2 ? ROWS : WIDTH, trial < 2 ? 1 : 10), 0));
        const bl_value fit = bl_matmul(g, trial % 2 ? bl_transpose(g, data) : data, w);
        bl_set_objectives(g, bl_mean(g, bl_sin(g, fit)),
                          bl_mean(g, bl_softplus(g, bl_sub(g, x, fit))));
        bl_solver *solvers[] = {solver_with(g, "K=5 lower-step=3 method=rhg"),
                                solver_with(g, "K=5 lower-step=3 method=rhg sparse=off")};
        for (uint64_t round = 0; round < 2; round++) {
            double slopes[2];
            bind_thinly(g, data, round, round ? 0.5 : 0.05);
            for (int i = 0; i < 2; i++) {
                const char *text;
                assert_status(solvers[i],
                              bl_solver_read_hypergradient(solvers[i], x, &slopes[i], 1), BL_OK);
                assert_status(solvers[i], bl_solver_profile(solvers[i], &text), BL_OK);
                assert_int_equal(strstr(text, "sparse matmul") == NULL, i);
            }
            assert_near(slopes[0] / slopes[1], 1, 1e-12);
        }
        bl_solver_destroy(solvers[0]);
        bl_solver_destroy(solvers[1]);
        bl_graph_destroy(g);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(also_turned_and_after_new_data)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
