/* Memory policies, truncation, and every path from x to F. */
#include "support/support.h"

#include <stdio.h>

static double *gradient_with(test_problem problem, const char *common, const char *options,
                             double *bytes)
{
    int64_t size = bl_size(problem.graph, problem.x);
    double *gradient = calloc((size_t)size, sizeof *gradient);
    bl_solver *solver = solver_with(problem.graph, "lower-step=0.5 upper-step=0.5 alpha=0.5/k");
    set_options(solver, common);
    set_options(solver, options);
    assert_status(solver, bl_solver_read_hypergradient(solver, problem.x, gradient, size), BL_OK);
    if (bytes)
        *bytes = bl_solver_stat(solver, BL_STAT_TAPE_BYTES);
    bl_solver_destroy(solver);
    return gradient;
}

TEST(policies_and_threads_give_the_same_bits_and_kernel_sets_agree)
{
    const char *const runs[] = {"method=rhg K=7", "method=trhg K=9 truncate=5", "method=bda K=7",
                                "K=1"};
    const char *const same[] = {"tape=recompute", "tape=checkpoint", "threads=2", "threads=5"};
    enum {
        ROWS = 1501
    };
    for (int i = 0; i < 2 * COUNT(runs); i++) {
        test_problem problem = cleaning_problem(i % 2 ? BL_F32 : BL_F64, ROWS, 150, 10);
        double *expected = gradient_with(problem, runs[i / 2], "tape=keep threads=1", NULL);
        for (int j = 0; j < COUNT(same); j++) {
            double *actual = gradient_with(problem, runs[i / 2], same[j], NULL);
            assert_memory_equal(actual, expected, ROWS * sizeof *actual);
            free(actual);
        }
        for (int level = 0; kernel_level_name(level); level++) {
            char option[32];
            (void)snprintf(option, sizeof option, "kernels=%s", kernel_level_name(level));
            double *actual = gradient_with(problem, runs[i / 2], option, NULL);
            assert_near(relative_error(ROWS, actual, expected), 0, i % 2 ? 1e-5 : 1e-13);
            free(actual);
        }
        free(expected);
        bl_graph_destroy(problem.graph);
    }
}

static double tape_bytes(test_problem problem, const char *options)
{
    double bytes;
    free(gradient_with(problem, "K=400", options, &bytes));
    return bytes;
}

TEST(the_budget_picks_the_policy)
{
    test_problem problem = cleaning_problem(BL_F64, 30, 20, 4);
    double keep = tape_bytes(problem, "tape=keep");
    double recompute = tape_bytes(problem, "tape=recompute");
    double checkpoint = tape_bytes(problem, "tape=checkpoint");
    assert_true(checkpoint < recompute / 2 && recompute < keep / 2);
    const double budgets[] = {keep, keep - 1, recompute - 1};
    const double expected[] = {keep, recompute, checkpoint};
    for (int i = 0; i < COUNT(budgets); i++) {
        char option[64];
        (void)snprintf(option, sizeof option, "memory=%.0f", budgets[i]);
        assert_near(tape_bytes(problem, option), expected[i], 0);
    }
    bl_solver *solver = solver_with(problem.graph, "K=400 memory=1K");
    assert_status(solver, bl_solver_hypergradient(solver), BL_TOO_LARGE);
    assert_contains(bl_solver_error(solver), "memory allows 1K");
    assert_status(solver, bl_solver_evaluate(solver), BL_OK);
    assert_true(bl_solver_stat(solver, BL_STAT_TAPE_BYTES) < keep / 100);
    bl_solver_destroy(solver);
    bl_graph_destroy(problem.graph);
}

TEST(truncated_memory_does_not_depend_on_k)
{
    test_problem problem = cleaning_problem(BL_F64, 30, 20, 4);
    assert_near(tape_bytes(problem, "method=trhg K=4000"), tape_bytes(problem, "method=trhg K=40"),
                0);
    bl_graph_destroy(problem.graph);
}

TEST(hypergradients_of_hyper_cleaning_match_finite_differences)
{
    test_problem problem = cleaning_problem(BL_F64, 12, 5, 3);
    const char *const runs[] = {"method=rhg", "method=bda", "method=trhg truncate=9"};
    for (int i = 0; i < COUNT(runs); i++) {
        bl_solver *solver = solver_with(problem.graph, "K=9");
        set_options(solver, runs[i]);
        assert_near(hypergradient_error(solver, problem.graph, problem.x), 0, 1e-6);
        bl_solver_destroy(solver);
    }
    bl_graph_destroy(problem.graph);
}

/* y starts at x^2 and shrinks by 0.9 a step; F = y + 3x. */
TEST(the_direct_term_and_the_path_through_the_start_both_count_unless_truncated)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value x = bl_upper(g, "x", bl_scalar(g, 2));
    bl_value unused = bl_upper(g, "unused", bl_scalar(g, 1));
    bl_value y = bl_lower(g, "y", bl_square(g, x));
    bl_set_objectives(g, bl_add(g, y, bl_scale(g, 3, x)), bl_scale(g, 0.5, bl_square(g, y)));
    bl_solver *solver = solver_with(g, "method=rhg K=5 lower-step=0.1");
    double gradient = NAN;
    bl_solver_read_hypergradient(solver, x, &gradient, 1);
    assert_near(gradient, 3 + 4 * pow(0.9, 5), 1e-14);
    bl_solver_read_hypergradient(solver, unused, &gradient, 1);
    assert_near(gradient, 0, 0);
    set_options(solver, "method=trhg truncate=4");
    bl_solver_read_hypergradient(solver, x, &gradient, 1);
    assert_near(gradient, 3, 0);
    bl_solver_destroy(solver);
    bl_graph_destroy(g);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(policies_and_threads_give_the_same_bits_and_kernel_sets_agree),
        cmocka_unit_test(the_budget_picks_the_policy),
        cmocka_unit_test(truncated_memory_does_not_depend_on_k),
        cmocka_unit_test(hypergradients_of_hyper_cleaning_match_finite_differences),
        cmocka_unit_test(
            the_direct_term_and_the_path_through_the_start_both_count_unless_truncated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
