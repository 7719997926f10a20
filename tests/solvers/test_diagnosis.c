/* Automatic steps, and the diagnosis. */
#include "support/support.h"

static bool says(const bl_solver *solver, const char *(*sentence)(const bl_solver *, int),
                 const char *part)
{
    for (int i = 0; sentence(solver, i); i++)
        if (strstr(sentence(solver, i), part))
            return true;
    return false;
}

static bl_solver *diagnosed(const bl_graph *graph, const char *options)
{
    bl_solver *solver = solver_with(graph, options);
    assert_status(solver, bl_solver_diagnose(solver), BL_OK);
    return solver;
}

TEST(on_the_counter_example_rhg_is_warned_and_bda_is_right)
{
    test_problem problem = counter_example(BL_F64, 0, 0);
    for (int is_bda = 0; is_bda < 2; is_bda++) {
        bl_solver *solver = solver_with(problem.graph, is_bda ? "K=1000" : "method=rhg K=1000");
        assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_CONVERGED);
        assert_true(isnan(bl_solver_stat(solver, BL_STAT_SINGLETON)));
        assert_status(solver, bl_solver_diagnose(solver), BL_OK);
        assert_near(read_scalar(solver, problem.x), is_bda ? 1 : 0.5, 1e-6);
        assert_near(bl_solver_stat(solver, BL_STAT_SINGLETON), 0, 0);
        assert_near(bl_solver_stat(solver, BL_STAT_RHG_BIASED), 1, 0);
        assert_near(bl_solver_stat(solver, BL_STAT_LOWER_STEP), 1, 1e-12);
        assert_true(says(solver, bl_solver_note, "L_f = 1"));
        assert_true(is_bda ? !bl_solver_warning(solver, 0)
                           : says(solver, bl_solver_warning, "rhg is biased"));
        bl_solver_write(solver, problem.x, &(double){2}, 1);
        assert_null(bl_solver_note(solver, 0));
        bl_solver_destroy(solver);
    }
    bl_graph_destroy(problem.graph);
}

TEST(the_distance_and_the_change_with_k_are_measured)
{
    test_problem problem = counter_example(BL_F64, 3, 0);
    bl_solver *solver = diagnosed(problem.graph, "method=rhg K=2 lower-step=0.5");
    assert_near(bl_solver_stat(solver, BL_STAT_LOWER_RESIDUAL), 0.75, 1e-12);
    assert_near(bl_solver_stat(solver, BL_STAT_LOWER_DISTANCE), 0.75, 1e-9);
    assert_near(bl_solver_stat(solver, BL_STAT_UPPER_CHANGE), (1.8125 * 1.8125 - 1.25 * 1.25) / 2,
                1e-12);
    assert_near(read_scalar(solver, bl_at(problem.graph, problem.y, 0)), 2.25, 1e-15);
    assert_true(says(solver, bl_solver_warning, "Raise K"));
    bl_solver_destroy(solver);
    bl_graph_destroy(problem.graph);
}

TEST(a_plateau_and_kinks_are_pointed_out)
{
    for (int has_bounds = 0; has_bounds < 2; has_bounds++) {
        bl_graph *g = bl_graph_create(BL_F64);
        bl_value x = bl_upper(g, "x", bl_scalar(g, -1));
        bl_value y = bl_lower(g, "y", bl_scalar(g, 0));
        bl_set_objectives(g, bl_square(g, bl_sub(g, y, bl_scalar(g, 1))),
                          bl_square(g, bl_sub(g, y, x)));
        bl_set_bounds(g, y, has_bounds ? bl_scalar(g, 0) : BL_NONE, BL_NONE);
        bl_solver *solver = solver_with(g, "method=rhg K=10");
        assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_CONVERGED);
        assert_status(solver, bl_solver_diagnose(solver), BL_OK);
        assert_int_equal(says(solver, bl_solver_warning, "plateau"), has_bounds);
        assert_int_equal(says(solver, bl_solver_note, "kinks"), has_bounds);
        bl_solver_destroy(solver);
        bl_graph_destroy(g);
    }
}

TEST(the_longest_diagnosis_loses_no_note)
{
    test_problem problem = counter_example(BL_F64, 3, 0);
    bl_set_bounds(problem.graph, problem.y, bl_scalar(problem.graph, -100), BL_NONE);
    bl_solver *solver = diagnosed(problem.graph, "method=bda K=1000");
    assert_non_null(bl_solver_note(solver, 8));
    assert_true(says(solver, bl_solver_note, "BDA steers"));
    bl_solver_destroy(solver);
    bl_graph_destroy(problem.graph);
}

TEST(steps_that_oscillate_without_overflowing_are_warned_of)
{
    test_problem problem = counter_example(BL_F64, 3, 0);
    const char *const runs[] = {"method=rhg K=20 lower-step=2.1", "method=bda K=40 lower-step=2.4"};
    for (int i = 0; i < COUNT(runs); i++) {
        bl_solver *solver = diagnosed(problem.graph, runs[i]);
        assert_true(says(solver, bl_solver_warning, "fails to descend"));
        bl_solver_destroy(solver);
    }
    bl_graph_destroy(problem.graph);
}

/* Lower levels over y [6], with x = 1. Each may add bounds or a penalty. */
typedef bl_value lower_level(bl_graph *g, bl_value x, bl_value y);

static bl_value least_squares(bl_graph *g, bl_value x, bl_value y, int64_t rows)
{
    bl_value residual = bl_sub(g, bl_matmul(g, random_data(g, 1, DIMS(rows, 6)), y), x);
    return bl_dot(g, residual, residual);
}

static bl_value overdetermined(bl_graph *g, bl_value x, bl_value y)
{
    return least_squares(g, x, y, 9);
}

static bl_value underdetermined(bl_graph *g, bl_value x, bl_value y)
{
    return least_squares(g, x, y, 5);
}

static bl_value ill_conditioned(bl_graph *g, bl_value x, bl_value y)
{
    bl_value scales = bl_constant(g, DIMS(6), (const double[]){1, 1, 0.1, 0.01, 1e-3, 1e-4});
    return bl_dot(g, scales, bl_square(g, bl_sub(g, y, x)));
}

static bl_value made_unique_by_l1(bl_graph *g, bl_value x, bl_value y)
{
    bl_add_penalty(g, y, BL_L1, bl_scalar(g, 0.3));
    return least_squares(g, x, y, 3);
}

static bl_value l1_with_equal_columns(bl_graph *g, bl_value x, bl_value y)
{
    bl_add_penalty(g, y, BL_L1, bl_scalar(g, 0.3));
    return bl_square(g, bl_sub(g, bl_sum(g, y), x));
}

static bl_value linear_in_a_box(bl_graph *g, bl_value x, bl_value y)
{
    bl_set_bounds(g, y, bl_scalar(g, -1), bl_scalar(g, 1));
    return bl_mul(g, x, bl_sum(g, y));
}

static bl_value flat_along_a_bound_it_touches(bl_graph *g, bl_value x, bl_value y)
{
    bl_set_bounds(g, y, bl_scalar(g, 0), BL_NONE);
    return bl_sum(g, bl_square(g, bl_sub(g, bl_slice(g, y, 0, 1, 6), x)));
}

static bl_value quartic(bl_graph *g, bl_value x, bl_value y)
{
    return bl_sum(g, bl_pow(g, bl_sub(g, y, x), bl_scalar(g, 4)));
}

static bl_value quartic_from_its_minimum(bl_graph *g, bl_value x, bl_value y)
{
    return bl_mul(g, x, bl_sum(g, bl_pow(g, y, bl_scalar(g, 4))));
}

static bl_value sphere_of_solutions(bl_graph *g, bl_value x, bl_value y)
{
    bl_value from_centre = bl_sub(g, y, bl_scalar(g, 0.5));
    return bl_square(g, bl_sub(g, bl_dot(g, from_centre, from_centre), x));
}

static test_problem problem_over(bl_dtype real, lower_level *build)
{
    bl_graph *g = bl_graph_create(real);
    bl_value x = bl_upper(g, "x", bl_scalar(g, 1));
    bl_value y = bl_lower(g, "y", bl_full(g, DIMS(6), 0));
    bl_value target = bl_constant(g, DIMS(6), (const double[]){3, 1, 4, 1, 5, 9});
    bl_set_objectives(g, bl_sum(g, bl_square(g, bl_sub(g, y, target))), build(g, x, y));
    return (test_problem){g, x, y};
}

TEST(the_singleton_verdict_is_right_and_the_same_for_every_method)
{
    const struct {
        lower_level *build;
        double singleton;
    } cases[] = {
        {overdetermined, 1},
        {made_unique_by_l1, 1},
        {linear_in_a_box, 1},
        {underdetermined, 0},
        {l1_with_equal_columns, 0},
        {flat_along_a_bound_it_touches, 0},
        {sphere_of_solutions, 0},
        {quartic, NAN},
        {quartic_from_its_minimum, NAN},
        {ill_conditioned, 1},
    };
    const char *const runs[] = {"method=rhg", "method=bda", "method=trhg inner=momentum",
                                "method=rhg"};
    for (int i = 0; i < COUNT(cases); i++)
        for (int j = 0; j < COUNT(runs); j++) {
            bl_dtype real = j < 3 ? BL_F64 : BL_F32;
            test_problem problem = problem_over(real, cases[i].build);
            bl_solver *solver = diagnosed(problem.graph, runs[j]);
            double verdict = bl_solver_stat(solver, BL_STAT_SINGLETON);
            bool may_be_unknown =
                isnan(cases[i].singleton) || (real == BL_F32 && cases[i].build == ill_conditioned);
            if (verdict != cases[i].singleton && !(isnan(verdict) && may_be_unknown))
                fail_msg("case %d, run %d: the verdict is %g", i, j, verdict);
            if (bl_solver_stat(solver, BL_STAT_RHG_BIASED) != (cases[i].singleton == 0))
                fail_msg("case %d, run %d: the bias is misjudged", i, j);
            bl_solver_destroy(solver);
            bl_graph_destroy(problem.graph);
        }
}

TEST(many_solutions_that_f_does_not_tell_apart_are_no_bias)
{
    test_problem problem = counter_example(BL_F64, 2, 2);
    bl_solver *solver = diagnosed(problem.graph, "method=rhg");
    assert_near(bl_solver_stat(solver, BL_STAT_SINGLETON), 0, 0);
    assert_null(bl_solver_warning(solver, 0));
    bl_solver_destroy(solver);
    bl_graph_destroy(problem.graph);
}

TEST(a_problem_outside_theorem_2_is_warned_of_and_gets_steps_by_backtracking)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value x = bl_upper(g, "x", bl_scalar(g, 5));
    bl_value y = bl_lower(g, "y", bl_scalar(g, 1));
    bl_set_objectives(g, bl_scale(g, 40, bl_abs(g, y)), bl_neg(g, bl_sin(g, bl_mul(g, x, y))));
    bl_solver *solver = diagnosed(g, "K=1000");
    assert_true(says(solver, bl_solver_warning, "f is not convex"));
    assert_true(says(solver, bl_solver_warning, "F is not strongly convex"));
    assert_true(says(solver, bl_solver_note, "by backtracking"));
    assert_near(bl_solver_stat(solver, BL_STAT_UPPER_STEP), 1.0 / 32, 0);
    bl_solver_destroy(solver);
    bl_graph_destroy(g);
}

/* The curvature exp(x) + 1 grows fiftyfold on the way to the optimum, exp(x) = 99. */
TEST(steps_follow_x_in_a_solve_but_stay_fixed_for_a_callers_own_search)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value x = bl_upper(g, "x", bl_scalar(g, 0));
    bl_value y = bl_lower(g, "y", bl_scalar(g, 0));
    bl_value lower = bl_add(g, bl_square(g, bl_sub(g, y, bl_scalar(g, 100))),
                            bl_mul(g, bl_exp(g, x), bl_square(g, y)));
    bl_set_objectives(g, bl_square(g, bl_sub(g, y, bl_scalar(g, 1))), lower);
    bl_solver *solver = solver_with(g, "method=rhg K=1000");
    assert_true(bl_solver_solve(solver, NULL, NULL) > 0);
    assert_near(read_scalar(solver, x), log(99), 1e-6);
    assert_near(bl_solver_stat(solver, BL_STAT_LOWER_STEP), 1.0 / 200, 0.11 / 200);

    bl_solver_write(solver, x, &(double){0}, 1);
    assert_status(solver, bl_solver_evaluate(solver), BL_OK);
    assert_near(bl_solver_stat(solver, BL_STAT_LOWER_STEP), 1.0 / 200, 0.11 / 200);
    assert_status(solver, bl_solver_choose_steps(solver), BL_OK);
    assert_status(solver, bl_solver_evaluate(solver), BL_OK);
    assert_near(bl_solver_stat(solver, BL_STAT_LOWER_STEP), 0.25, 1e-12);
    bl_solver_destroy(solver);
    bl_graph_destroy(g);
}

/* At the start the curvature is tiny, and 1/L_f would throw y far up the exponential. */
TEST(a_step_that_the_start_misjudges_is_halved)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value x = bl_upper(g, "x", bl_scalar(g, 50));
    bl_value y = bl_lower(g, "y", bl_scalar(g, -5));
    bl_set_objectives(g, bl_square(g, y), bl_sub(g, bl_exp(g, y), bl_mul(g, x, y)));
    bl_solver *solver = solver_with(g, "method=rhg");
    assert_near(read_scalar(solver, y), log(50), 1e-9);
    bl_solver_destroy(solver);
    bl_graph_destroy(g);
}

TEST(a_short_run_of_a_large_model_gets_a_short_diagnosis)
{
    test_problem problem = cleaning_problem(BL_F32, 3000, 200, 3);
    bl_solver *solver = diagnosed(problem.graph, "method=rhg K=10 early-stop=on");
    assert_true(says(solver, bl_solver_note, "Twice the steps were not tried"));
    assert_null(bl_solver_warning(solver, 0));
    set_options(solver, "optimizer=adam");
    for (int i = 0; i < 10; i++)
        assert_status(solver, bl_solver_step(solver), BL_OK);
    assert_status(solver, bl_solver_diagnose(solver), BL_OK);
    assert_true(says(solver, bl_solver_note, "when K is doubled"));
    bl_solver_destroy(solver);
    bl_graph_destroy(problem.graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_run_of_a_large_model_gets_a_short_diagnosis),
        cmocka_unit_test(on_the_counter_example_rhg_is_warned_and_bda_is_right),
        cmocka_unit_test(the_distance_and_the_change_with_k_are_measured),
        cmocka_unit_test(a_plateau_and_kinks_are_pointed_out),
        cmocka_unit_test(the_longest_diagnosis_loses_no_note),
        cmocka_unit_test(steps_that_oscillate_without_overflowing_are_warned_of),
        cmocka_unit_test(the_singleton_verdict_is_right_and_the_same_for_every_method),
        cmocka_unit_test(many_solutions_that_f_does_not_tell_apart_are_no_bias),
        cmocka_unit_test(a_problem_outside_theorem_2_is_warned_of_and_gets_steps_by_backtracking),
        cmocka_unit_test(steps_follow_x_in_a_solve_but_stay_fixed_for_a_callers_own_search),
        cmocka_unit_test(a_step_that_the_start_misjudges_is_halved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
