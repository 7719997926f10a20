/* Where x and y start: written, drawn at random, and after a reset. */
#include "support/support.h"

TEST(a_written_start_moves_the_solution_that_descent_reaches)
{
    test_problem p = counter_example(BL_F64, 0, 0);
    bl_solver *solver = solver_with(p.graph, "method=rhg K=200");
    bl_solver *other = solver_with(p.graph, "method=rhg K=200");
    for (int start = 2; start <= 3; start++) {
        assert_status(solver, bl_solver_write_start(solver, p.y, (double[]){0, start}, 2), BL_OK);
        assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_CONVERGED);
        assert_near(read_scalar(solver, p.x), (1 + start) / 2.0, 1e-7);
    }
    assert_status(other, bl_solver_solve(other, NULL, NULL), BL_CONVERGED);
    assert_near(read_scalar(other, p.x), 0.5, 1e-7);

    assert_status(solver, bl_solver_write_start(solver, p.x, (double[]){0}, 1), BL_BAD_ARGUMENT);
    assert_contains(bl_solver_error(solver), "is not a lower variable");
    assert_status(solver, bl_solver_write_start(solver, p.y, (double[]){0, NAN}, 2), BL_BAD_DATA);

    assert_status(solver, bl_solver_reset(solver), BL_OK);
    assert_near(bl_solver_stat(solver, BL_STAT_ITERATIONS), 0, 0);
    assert_near(read_scalar(solver, p.x), 0, 0);
    assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_CONVERGED);
    assert_near(read_scalar(solver, p.x), read_scalar(other, p.x), 0);
    bl_solver_destroy(solver);
    bl_solver_destroy(other);
    bl_graph_destroy(p.graph);
}

TEST(a_written_start_replaces_a_warm_one)
{
    test_problem p = counter_example(BL_F32, 0, 0);
    bl_solver *solver = solver_with(p.graph, "method=rhg K=5 warm-start=on");
    float y[2];
    for (int start = 1; start <= 2; start++) {
        assert_status(solver, bl_solver_write_start(solver, p.y, (double[]){0, start}, 2), BL_OK);
        assert_status(solver, bl_solver_step(solver), BL_OK);
        assert_status(solver, bl_solver_read_as(solver, p.y, BL_F32, y, 2), BL_OK);
        assert_near(y[1], start, 0);
    }
    double wide;
    assert_status(solver, bl_solver_read_hypergradient_as(solver, p.x, BL_F32, y, 1), BL_OK);
    assert_status(solver, bl_solver_read_hypergradient(solver, p.x, &wide, 1), BL_OK);
    assert_near(y[0], wide, 0);
    bl_solver_destroy(solver);
    bl_graph_destroy(p.graph);
}

TEST(random_starts_follow_the_seed_and_their_distributions)
{
    bl_graph *g = bl_graph_create(BL_F32);
    bl_value x = bl_upper(g, "x", bl_random_normal(g, DIMS(20000)));
    bl_value start = bl_random_normal(g, DIMS(20000));
    bl_value u = bl_random_uniform(g, DIMS(20000));
    bl_value y = bl_lower(g, "y", start);
    bl_set_objectives(g, bl_dot(g, x, x), bl_mean(g, bl_square(g, bl_sub(g, y, start))));
    bl_solver *solver = solver_with(g, "method=rhg K=1 lower-step=1");
    const double mean = read_scalar(solver, bl_mean(g, x));
    assert_near(mean, 0, 0.03);
    assert_near(read_scalar(solver, bl_mean(g, bl_square(g, y))), 1, 0.04);
    assert_near(read_scalar(solver, bl_mean(g, bl_square(g, bl_square(g, y)))), 3, 0.3);
    assert_near(read_scalar(solver, bl_mean(g, bl_mul(g, x, y))), 0, 0.03);
    assert_near(read_scalar(solver, bl_mean(g, u)), 0.5, 0.01);
    assert_near(read_scalar(solver, bl_mean(g, bl_square(g, u))), 1.0 / 3, 0.01);
    for (int seed = 1; seed >= 0; seed--) {
        bl_solver_set_number(solver, "seed", seed);
        bl_solver_reset(solver);
        assert_int_equal(read_scalar(solver, bl_mean(g, x)) == mean, seed == 0);
    }
    bl_solver_destroy(solver);
    bl_graph_destroy(g);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_written_start_moves_the_solution_that_descent_reaches),
        cmocka_unit_test(a_written_start_replaces_a_warm_one),
        cmocka_unit_test(random_starts_follow_the_seed_and_their_distributions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
