/* The paper's counter-example, whose hypergradients and minimisers are known exactly. */
#include "support/support.h"

static const char steps[] = "lower-step=0.2 upper-step=0.7";

static void check_hypergradient(const char *options, double expected)
{
    const char *const policies[] = {"keep", "recompute", "checkpoint"};
    for (int mirrored = 0; mirrored < 2; mirrored++) {
        test_problem problem = counter_example(BL_F64, mirrored ? 1.7 : 0.3, mirrored ? 2 : 0);
        bl_solver *solver = solver_with(problem.graph, steps);
        set_options(solver, options);
        for (int i = 0; kernel_level_name(i / 3); i++) {
            double gradient = NAN;
            bl_solver_set(solver, "kernels", kernel_level_name(i / 3));
            bl_solver_set(solver, "tape", policies[i % 3]);
            assert_status(solver, bl_solver_read_hypergradient(solver, problem.x, &gradient, 1),
                          BL_OK);
            assert_near(gradient, mirrored ? -expected : expected, 1e-12);
        }
        bl_solver_destroy(solver);
        bl_graph_destroy(problem.graph);
    }
}

TEST(hypergradients_are_exact_under_every_policy_and_kernel_set)
{
    check_hypergradient("K=16 method=rhg", -0.388503316444031);
    check_hypergradient("K=16 method=trhg truncate=4", -0.118265484787499);
    check_hypergradient("K=16 method=trhg truncate=16", -0.388503316444031);
    check_hypergradient("K=16 method=bda alpha=0.5/k", -0.490839933964003);
}

static void check_minimisers(const char *options, const double expected[3])
{
    const double inner_steps[] = {8, 16, 64};
    for (int i = 0; i < 6; i++) {
        bool mirrored = i >= 3;
        test_problem problem = counter_example(BL_F64, 0, mirrored ? 2 : 0);
        bl_solver *solver = solver_with(problem.graph, steps);
        set_options(solver, options);
        bl_solver_set_number(solver, "K", inner_steps[i % 3]);
        assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_CONVERGED);
        assert_near(read_scalar(solver, problem.x),
                    mirrored ? 2 - expected[i % 3] : expected[i % 3], 1e-6);
        bl_solver_destroy(solver);
        bl_graph_destroy(problem.graph);
    }
}

TEST(minimisers_are_exact_from_both_starts)
{
    const double rhg[] = {0.4916851456849, 0.4997962759756, 0.5};
    const double bda[] = {0.8629239164583, 0.9167598496488, 0.9709043914108};
    const double theorem[] = {1.0021907216775, 1.0000171140604, 1.0000000000031};
    check_minimisers("method=rhg", rhg);
    check_minimisers("method=bda alpha=0.5/k", bda);
    check_minimisers("method=bda alpha=theorem", theorem);
    check_minimisers("method=bda alpha=0.5/k optimizer=gd lr=0.5", bda);
    check_minimisers("method=bda alpha=0.5/k optimizer=adam", bda);
}

TEST(the_callers_own_alphas_are_used)
{
    test_problem problem = counter_example(BL_F64, 0.3, 0);
    bl_graph *g = problem.graph;
    double alphas[16];
    for (int k = 1; k <= 16; k++)
        alphas[k - 1] = 0.5 / k;
    bl_set_schedule(g, BL_ALPHA, bl_at_step(g, bl_constant(g, DIMS(16), alphas)));
    bl_solver *solver = solver_with(g, "K=16 lower-step=0.2 upper-step=0.7");
    double gradient = NAN;
    assert_status(solver, bl_solver_read_hypergradient(solver, problem.x, &gradient, 1), BL_OK);
    assert_near(gradient, -0.490839933964003, 1e-12);
    set_options(solver, "K=20");
    assert_status(solver, bl_solver_evaluate(solver), BL_OK);
    assert_near(bl_solver_stat(solver, BL_STAT_ALPHA), alphas[15], 0);
    bl_solver_destroy(solver);
    bl_graph_destroy(g);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hypergradients_are_exact_under_every_policy_and_kernel_set),
        cmocka_unit_test(minimisers_are_exact_from_both_starts),
        cmocka_unit_test(the_callers_own_alphas_are_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
