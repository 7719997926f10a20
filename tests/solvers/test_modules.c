/* Iteration modules: what each computes, and its hypergradient against finite differences. */
#include "support/modules.h"

TEST(every_module_matches_finite_differences_under_every_unrolled_method)
{
    const char *const methods[] = {"method=rhg", "method=bda", "method=trhg truncate=3"};
    for (int i = 0; i < MODULE_COUNT; i++)
        for (int j = 0; j < COUNT(methods); j++) {
            fitting p = fitting_problem(0, 9);
            modules[i].declare(&p);
            bl_solver *solver = solver_with(p.graph, "K=8");
            set_options(solver, methods[j]);
            set_options(solver, modules[i].options);
            double error = NAN;
            assert_status(solver, bl_solver_check(solver, &error), BL_OK);
            double against_phi = hypergradient_error(solver, p.graph, p.x);
            bool is_truncated = j == 2;
            if (!(error < 1e-6) || is_truncated == (against_phi < 1e-6))
                fail_msg("module %d, %s: errors %g and %g", i, methods[j], error, against_phi);
            bl_solver_destroy(solver);
            bl_graph_destroy(p.graph);
        }
}

TEST(the_implicit_methods_match_finite_differences_at_a_converged_y)
{
    for (int i = 0; i < 2 * FIXED_POINT_MODULES; i++) {
        fitting p = fitting_problem(0, 9);
        modules[i / 2].declare(&p);
        bl_solver *solver =
            solver_with(p.graph, i % 2 ? "method=cg K=1000" : "method=neumann K=1000");
        double error = hypergradient_error(solver, p.graph, p.x);
        if (!(error < 1e-7))
            fail_msg("module %d, method %d: the error is %g", i / 2, i % 2, error);
        bl_solver_destroy(solver);
        bl_graph_destroy(p.graph);
    }
}

TEST(a_failed_linear_solve_is_reported)
{
    test_problem problem = counter_example(BL_F64, 0.3, 0);
    for (int i = 0; i < 2; i++) {
        bl_solver *solver = solver_with(problem.graph, i ? "method=cg" : "method=neumann");
        assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_LINEAR_SOLVE_FAILED);
        assert_contains(bl_solver_error(solver), "many solutions");
        bl_solver_destroy(solver);
    }
    bl_graph_destroy(problem.graph);
}

static void read_y(const fitting *p, const char *options, double y[12])
{
    bl_solver *solver = solver_with(p->graph, options);
    assert_status(solver, bl_solver_read(solver, p->y, y, 12), BL_OK);
    bl_solver_destroy(solver);
}

/* f + g at y, when the start of y is data and the step is negligible. */
static double lower_at(bl_solver *solver, bl_graph *g, bl_value start, const double *y)
{
    bl_bind(g, start, BL_F64, y, 6);
    assert_status(solver, bl_solver_evaluate(solver), BL_OK);
    return bl_solver_stat(solver, BL_STAT_LOWER);
}

TEST(the_prox_of_all_three_penalties_minimises_their_sum)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value start = random_data(g, 1, DIMS(3, 2));
    bl_value x =
        bl_upper(g, "x", bl_constant(g, DIMS(3, 2), (const double[]){3, -0.2, 0.9, 0.7, -4, 2}));
    bl_value y = bl_lower(g, "y", start);
    bl_value gap = bl_sub(g, y, x);
    bl_set_objectives(g, bl_sum(g, y), bl_scale(g, 0.5, bl_dot(g, gap, gap)));
    for (int kind = BL_L1; kind <= BL_GROUP_L2; kind++)
        bl_add_penalty(g, y, (bl_penalty)kind, bl_scalar(g, 0.5));
    bl_solver *solver = solver_with(g, "method=rhg K=1 lower-step=1");
    double best[6];
    bl_solver_read(solver, y, best, 6);
    assert_near(best[0], 1, 1e-15); /* (3 - 0.5 - 0.5) / 2 */
    assert_true(best[1] == 0 && best[2] == 0 && best[3] == 0);
    set_options(solver, "lower-step=1e-100");
    double least = lower_at(solver, g, start, best);
    for (uint64_t seed = 0; seed < 100; seed++) {
        double *nearby = random_numbers(seed, 6, -1e-3, 1e-3);
        for (int i = 0; i < 6; i++)
            nearby[i] = best[i] + (seed % 2 && best[i] == 0 ? 0 : nearby[i]);
        assert_true(lower_at(solver, g, start, nearby) > least);
        free(nearby);
    }
    bl_solver_destroy(solver);
    bl_graph_destroy(g);
}

TEST(a_step_with_its_own_state_reproduces_the_built_in_momentum)
{
    fitting p = fitting_problem(0, 9);
    double built_in[12];
    double own[12];
    read_y(&p, "K=7 inner=momentum momentum=0.5 lower-step=0.1", built_in);
    own_momentum(&p);
    read_y(&p, "K=7 lower-step=0.1", own);
    assert_near(relative_error(12, own, built_in), 0, 1e-14);
    bl_graph_destroy(p.graph);
}

/* f = (y - x)^2 / 2 with x = 0, from y = 1. */
static test_problem parabola(void)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value x = bl_upper(g, "x", bl_scalar(g, 0));
    bl_value y = bl_lower(g, "y", bl_scalar(g, 1));
    bl_set_objectives(g, bl_square(g, bl_sub(g, y, bl_scalar(g, 2))),
                      bl_scale(g, 0.5, bl_square(g, bl_sub(g, y, x))));
    return (test_problem){g, x, y};
}

TEST(two_steps_of_each_inner_optimiser_follow_its_formula)
{
    double mean = (0.09 + 0.1 * 0.9) / 0.19;
    double square = (0.000999 + 0.001 * 0.81) / (1 - 0.999 * 0.999);
    const char *const names[] = {"gd", "momentum", "nesterov", "adam"};
    const double expected[] = {0.81, 0.9 - 0.1 * 1.8, 0.81 - 0.1 * (0.81 + 0.9 * 1.71),
                               0.9 - 0.1 * mean / sqrt(square)};
    test_problem problem = parabola();
    bl_solver *solver = solver_with(problem.graph, "method=rhg K=2 lower-step=0.1");
    for (int i = 0; i < COUNT(names); i++) {
        bl_solver_set(solver, "inner", names[i]);
        assert_near(read_scalar(solver, problem.y), expected[i], 1e-8);
    }
    bl_solver_destroy(solver);
    bl_graph_destroy(problem.graph);
}

TEST(inner_adam_has_a_finite_hypergradient_where_a_gradient_is_zero)
{
    test_problem problem = counter_example(BL_F64, 0.3, 0);
    bl_solver *solver = solver_with(problem.graph, "method=rhg K=5 inner=adam lower-step=0.1");
    assert_near(hypergradient_error(solver, problem.graph, problem.x), 0, 1e-6);
    bl_solver_destroy(solver);
    bl_graph_destroy(problem.graph);
}

TEST(a_warm_start_goes_on_from_the_last_y_and_differentiates_that)
{
    test_problem problem = parabola();
    bl_solver *solver = solver_with(
        problem.graph, "method=rhg K=1 lower-step=0.5 warm-start=on optimizer=gd lr=0.2");
    assert_status(solver, bl_solver_step(solver), BL_OK);
    assert_near(read_scalar(solver, problem.x), 0.3, 1e-15);
    assert_near(read_scalar(solver, problem.y), (0.5 + 0.3) / 2, 1e-15);
    double error = NAN;
    assert_status(solver, bl_solver_check(solver, &error), BL_OK);
    assert_near(error, 0, 1e-8);
    assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_CONVERGED);
    assert_near(read_scalar(solver, problem.x), 2, 1e-6); /* a cold start would need x = 3 */
    bl_solver_destroy(solver);
    bl_graph_destroy(problem.graph);
}

static void onto_diagonal(double *point, int64_t count, void *user)
{
    (void)count;
    (void)user;
    point[0] = point[1] = point[2] = (point[0] + point[1] + point[2]) / 3;
}

TEST(x_ends_at_the_point_of_its_set_that_is_nearest_to_the_target)
{
    const double expected[][3] = {
        {2.0 / 3, 4.0 / 3, -4.0 / 3}, {0.5, 1.5, 0}, {1.0 / 3, 1.0 / 3, 1.0 / 3}};
    for (int i = 0; i < 6; i++) {
        bl_graph *g = bl_graph_create(BL_F64);
        bl_value x = bl_upper(g, "x", bl_full(g, DIMS(3), 5));
        bl_value y = bl_lower(g, "y", bl_full(g, DIMS(3), 0));
        bl_value miss = bl_sub(g, y, bl_constant(g, DIMS(3), (const double[]){1, 2, -2}));
        bl_set_objectives(g, bl_dot(g, miss, miss), bl_sum(g, bl_square(g, bl_sub(g, y, x))));
        if (i / 2 == 0)
            bl_set_ball(g, x, 2);
        else if (i / 2 == 1)
            bl_set_simplex(g, x, 2);
        else
            bl_set_projection(g, x, onto_diagonal, NULL);
        bl_solver *solver =
            solver_with(g, i % 2 ? "method=rhg K=3" : "method=rhg K=3 optimizer=gd");
        double found[3];
        assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_CONVERGED);
        bl_solver_read(solver, x, found, 3);
        assert_near(relative_error(3, found, expected[i / 2]), 0, 1e-6);
        bl_set_bounds(g, x, bl_scalar(g, 0), BL_NONE);
        assert_graph_error(g, BL_BAD_ARGUMENT, "both bounds and a set");
        bl_solver_destroy(solver);
        bl_graph_destroy(g);
    }
}

TEST(a_schedule_outside_its_range_is_refused)
{
    test_problem problem = parabola();
    bl_solver *solver = solver_with(problem.graph, "K=200 alpha=1-k/100");
    assert_status(solver, bl_solver_evaluate(solver), BL_BAD_OPTION);
    assert_contains(bl_solver_error(solver), "alpha is -1 at k = 200");
    set_options(solver, "method=rhg K=1 upper-step=1"); /* which RHG does not read */
    assert_status(solver, bl_solver_evaluate(solver), BL_OK);
    assert_status(solver, bl_solver_set(solver, "alpha", "2/k"), BL_BAD_OPTION);
    assert_status(solver, bl_solver_set(solver, "lower-step", "0"), BL_BAD_OPTION);
    assert_status(solver, bl_solver_set(solver, "alpha", "0.5/n"), BL_BAD_OPTION);
    assert_contains(bl_solver_error(solver), "alpha cannot be \"0.5/n\"");
    bl_solver_destroy(solver);
    bl_graph_destroy(problem.graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_module_matches_finite_differences_under_every_unrolled_method),
        cmocka_unit_test(the_implicit_methods_match_finite_differences_at_a_converged_y),
        cmocka_unit_test(a_failed_linear_solve_is_reported),
        cmocka_unit_test(the_prox_of_all_three_penalties_minimises_their_sum),
        cmocka_unit_test(a_step_with_its_own_state_reproduces_the_built_in_momentum),
        cmocka_unit_test(two_steps_of_each_inner_optimiser_follow_its_formula),
        cmocka_unit_test(inner_adam_has_a_finite_hypergradient_where_a_gradient_is_zero),
        cmocka_unit_test(a_warm_start_goes_on_from_the_last_y_and_differentiates_that),
        cmocka_unit_test(x_ends_at_the_point_of_its_set_that_is_nearest_to_the_target),
        cmocka_unit_test(a_schedule_outside_its_range_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
