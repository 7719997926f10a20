/* The outer loop: its optimisers, its statuses, and its errors. */
#include "support/support.h"

static int stop_at_third_call(bl_solver *solver, void *calls)
{
    assert_near(bl_solver_stat(solver, BL_STAT_ITERATIONS), *(int *)calls, 0);
    return ++*(int *)calls == 3;
}

TEST(a_solve_can_be_stopped_run_out_and_go_on)
{
    test_problem problem = counter_example(BL_F64, 0, 0);
    bl_solver *solver = solver_with(problem.graph, "K=20 optimizer=gd lr=0.1 iters=5");
    int calls = 0;
    assert_status(solver, bl_solver_solve(solver, stop_at_third_call, &calls), BL_STOPPED);
    assert_status(solver, bl_solver_step(solver), BL_OK);
    assert_near(bl_solver_stat(solver, BL_STAT_ITERATIONS), 3, 0);
    assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_OUT_OF_ITERATIONS);
    assert_near(bl_solver_stat(solver, BL_STAT_ITERATIONS), 3 + 5, 0);
    set_options(solver, "iters=1000");
    assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_CONVERGED);
    bl_solver_destroy(solver);
    bl_graph_destroy(problem.graph);
}

TEST(divergence_names_the_step_and_a_smaller_one_recovers)
{
    test_problem problem = counter_example(BL_F64, 1, 0);
    bl_solver *solver = solver_with(problem.graph, "method=rhg K=500 lower-step=1001");
    assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_DIVERGED);
    assert_contains(bl_solver_error(solver), "rhg diverged at inner step 103 of 500");
    set_options(solver, "lower-step=0.5");
    assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_CONVERGED);
    bl_solver_destroy(solver);
    bl_graph_destroy(problem.graph);
}

/* With one step of size 1, y is x. */
static bl_solver *follower(bl_graph *g, bl_value x, bl_value y, bl_value upper)
{
    bl_value gap = bl_sub(g, y, x);
    bl_set_objectives(g, upper, bl_scale(g, 0.5, bl_dot(g, gap, gap)));
    return solver_with(g, "method=rhg K=1 lower-step=1");
}

TEST(a_kink_stalls_the_line_search_at_the_minimum)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value x = bl_upper(g, "x", bl_scalar(g, 0));
    bl_value y = bl_lower(g, "y", bl_scalar(g, 0));
    bl_value kink = bl_abs(g, bl_sub(g, y, bl_scalar(g, 0.7)));
    bl_solver *solver = follower(g, x, y, bl_add(g, kink, bl_scale(g, 0.3, y)));
    assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_STALLED);
    assert_near(read_scalar(solver, x), 0.7, 1e-9);
    assert_near(read_scalar(solver, y), read_scalar(solver, x), 0);
    bl_solver_destroy(solver);
    bl_graph_destroy(g);
}

static void solve_rosenbrock(double high, const double expected[2])
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value x = bl_upper(g, "x", bl_constant(g, DIMS(2), (const double[]){-1.2, 1}));
    bl_value y = bl_lower(g, "y", bl_full(g, DIMS(2), 0));
    bl_value first = bl_at(g, y, 0);
    bl_value valley = bl_square(g, bl_sub(g, bl_at(g, y, 1), bl_square(g, first)));
    bl_value upper =
        bl_add(g, bl_scale(g, 100, valley), bl_square(g, bl_sub(g, first, bl_scalar(g, 1))));
    bl_set_bounds(g, x, BL_NONE, bl_constant(g, DIMS(2), (const double[]){high, INFINITY}));
    bl_solver *solver = follower(g, x, y, upper);
    double found[2];
    set_options(solver, "iters=100");
    assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_CONVERGED);
    bl_solver_read(solver, x, found, 2);
    assert_near(relative_error(2, found, expected), 0, 1e-7);
    bl_solver_destroy(solver);
    bl_graph_destroy(g);
}

TEST(lbfgs_solves_rosenbrock_with_and_without_an_active_bound)
{
    solve_rosenbrock(INFINITY, (const double[]){1, 1});
    solve_rosenbrock(0.5, (const double[]){0.5, 0.25});
}

TEST(a_solver_follows_new_data_and_reads_values_built_later)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value target = bl_data(g, "target", 0, NULL);
    bl_value x = bl_upper(g, "x", bl_scalar(g, 0));
    bl_value y = bl_lower(g, "y", bl_scalar(g, 0));
    bl_solver *solver = follower(g, x, y, bl_square(g, bl_sub(g, y, target)));
    assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_BAD_DATA);
    assert_contains(bl_solver_error(solver), "\"target\" [] is unbound");
    for (int32_t goal = 2; goal < 4; goal++) {
        bl_bind(g, target, BL_I32, &goal, 1);
        assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_CONVERGED);
        assert_near(read_scalar(solver, bl_mul(g, x, y)), goal * goal, 1e-7);
    }
    bl_solver_destroy(solver);
    bl_graph_destroy(g);
}

TEST(an_incomplete_or_broken_problem_is_named)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_solver *solver = bl_solver_create(g);
    assert_status(solver, bl_solver_step(solver), BL_BAD_ARGUMENT);
    assert_contains(bl_solver_error(solver), "call bl_upper");
    bl_value x = bl_upper(g, "x", bl_scalar(g, 0));
    bl_value y = bl_lower(g, "y", bl_full(g, DIMS(2), 0));
    bl_set_objectives(g, x, y);
    assert_status(solver, bl_solver_step(solver), BL_BAD_SHAPE);
    assert_graph_error(g, BL_BAD_SHAPE, "f must have one element");
    bl_set_objectives(g, x, bl_dot(g, y, y));
    bl_set_bounds(g, x, bl_scalar(g, 2), bl_scalar(g, 1));
    assert_status(solver, bl_solver_step(solver), BL_BAD_DATA);
    assert_contains(bl_solver_error(solver), "empty bounds [2, 1]");
    bl_set_bounds(g, x, bl_scalar(g, 2), BL_NONE);
    assert_status(solver, bl_solver_step(solver), BL_CONVERGED);
    assert_near(read_scalar(solver, x), 2, 0);
    bl_solver_destroy(solver);
    bl_graph_destroy(g);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_solve_can_be_stopped_run_out_and_go_on),
        cmocka_unit_test(divergence_names_the_step_and_a_smaller_one_recovers),
        cmocka_unit_test(a_kink_stalls_the_line_search_at_the_minimum),
        cmocka_unit_test(lbfgs_solves_rosenbrock_with_and_without_an_active_bound),
        cmocka_unit_test(a_solver_follows_new_data_and_reads_values_built_later),
        cmocka_unit_test(an_incomplete_or_broken_problem_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
