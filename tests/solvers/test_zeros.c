/* Data that is mostly zeros is multiplied by its nonzeros, and gives the same hypergradient. */
#include "support/support.h"

#include <stdio.h>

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

/* Sets the hypergradient of a weight for each row. */
static void weigh_rows(bl_graph *g, bl_value x, const char *options, double *slopes)
{
    bl_solver *solver = solver_with(g, options);
    assert_status(solver, bl_solver_read_hypergradient(solver, x, slopes, bl_size(g, x)), BL_OK);
    bl_solver_destroy(solver);
}

TEST(strips_of_any_size_match_the_plain_kernels_on_any_threads)
{
    static const int64_t sizes[][3] = {
        {1000, 70, 8}, {95, 700, 17}, {193, 385, 250}, {5000, 129, 40}};
    for (int i = 0; i < 2 * COUNT(sizes); i++) {
        const int64_t *size = sizes[i / 2];
        bl_graph *g = bl_graph_create(i % 2 ? BL_F64 : BL_F32);
        const bl_value data = bl_data(g, "data", DIMS(size[0], size[1]));
        double *numbers = random_numbers(7, size[0] * size[1], -1, 1);
        for (int64_t at = 0; at < size[0] * size[1]; at++) /* one row is full, and many are empty */
            numbers[at] *= at < size[1] || (at / size[1] % 200 < 99 && fabs(numbers[at]) > 0.85);
        bl_bind(g, data, BL_F64, numbers, size[0] * size[1]);
        const bl_value x = bl_upper(g, "x", bl_full(g, DIMS(size[0], 1), 1));
        const bl_value w = bl_lower(g, "w", random_data(g, 8, DIMS(size[1], size[2])));
        const bl_value fit = bl_matmul(g, data, w);
        bl_set_objectives(g, bl_sum(g, bl_sin(g, fit)),
                          bl_mean(g, bl_mul(g, x, bl_softplus(g, fit))));
        double *found[] = {numbers, numbers + size[0], numbers + 2 * size[0]};
        weigh_rows(g, x, "K=2 lower-step=3 method=rhg kernels=plain", found[0]);
        for (int level = 1; kernel_level_name(level); level++) {
            for (int threads = 1; threads <= 2; threads++) {
                char options[99];
                snprintf(options, sizeof options,
                         "K=2 lower-step=3 method=rhg kernels=%s threads=%d",
                         kernel_level_name(level), threads * threads);
                weigh_rows(g, x, options, found[threads]);
            }
            assert_near(relative_error(size[0], found[1], found[0]), 0, i % 2 ? 1e-12 : 1e-4);
            assert_memory_equal(found[1], found[2], (size_t)size[0] * sizeof(double));
        }
        free(numbers);
        bl_graph_destroy(g);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(also_turned_and_after_new_data),
        cmocka_unit_test(strips_of_any_size_match_the_plain_kernels_on_any_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
