/* A profile describes the compiled programs, and changes no result. */
#include "support/support.h"

TEST(a_small_problem_is_flat_and_keeps_its_results)
{
    test_problem problem = counter_example(BL_F64, 0.3, 0);
    bl_solver *solver = solver_with(problem.graph, "K=16 lower-step=0.2 upper-step=0.7 method=rhg");
    const char *text;
    double gradient;
    assert_status(solver, bl_solver_hypergradient(solver), BL_OK);
    assert_status(solver, bl_solver_profile(solver, &text), BL_OK);
    assert_contains(text, "rhg, K = 16");
    assert_contains(text, "for 16 frames");
    assert_contains(text, "as a flat program");
    assert_contains(text, "parallelism: 1.0,");
    assert_status(solver, bl_solver_read_hypergradient(solver, problem.x, &gradient, 1), BL_OK);
    assert_near(gradient, -0.388503316444031, 1e-12);
    assert_status(solver, bl_solver_profile(solver, NULL), BL_BAD_ARGUMENT);
    bl_solver_destroy(solver);
    bl_graph_destroy(problem.graph);
}

TEST(a_large_problem_shows_what_was_hoisted_and_fused)
{
    bl_graph *g = bl_graph_create(BL_F32);
    bl_value x = bl_upper(g, "x", bl_full(g, DIMS(5000), 0));
    bl_value y = bl_lower(g, "y", bl_full(g, DIMS(40, 3), 0));
    bl_value losses = bl_cross_entropy(g, bl_matmul(g, random_data(g, 1, DIMS(5000, 40)), y),
                                       random_labels(g, 2, DIMS(5000), 3));
    bl_set_objectives(g, bl_mean(g, losses), bl_mean(g, bl_mul(g, bl_sigmoid(g, x), losses)));
    bl_solver *solver = solver_with(g, "K=3 method=rhg");
    const char *text;
    assert_status(solver, bl_solver_profile(solver, &text), BL_OK);
    assert_contains(text, "fused over 5000 rows");
    const double parallelism = strtod(strstr(text, "parallelism:") + strlen("parallelism:"), NULL);
    assert_true(parallelism > 1 && parallelism <= 64);
    const char *hoisted = strstr(text, "sigmoid");
    assert_true(hoisted && hoisted < strstr(text, "\nstep"));
    bl_solver_destroy(solver);
    bl_graph_destroy(g);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_problem_is_flat_and_keeps_its_results),
        cmocka_unit_test(a_large_problem_shows_what_was_hoisted_and_fused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
