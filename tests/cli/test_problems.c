/* With its defaults, `bilevel solve` finds the known solutions of the example problems. */
#include "harness.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

enum {
    RHG,
    BDA
};

static void assert_all_near(const json_t *lines, size_t index, const char *key, double expected,
                            double tolerance)
{
    size_t count = json_array_size(member(lines, index, key));
    assert_true(count > 0);
    for (size_t i = 0; i < count; i++)
        assert_near(element(lines, index, key, i), expected, tolerance);
}

static size_t warning_count(const json_t *lines, size_t index)
{
    assert_true(json_is_array(member(lines, index, "warnings")));
    return json_array_size(member(lines, index, "warnings"));
}

static void only_bda_solves_the_counter_example(void **state)
{
    (void)state;
    json_t *lines = run_for_json("solve problems/counter-example.blp --method rhg,bda");
    assert_int_equal(json_array_size(lines), 2);
    assert_string_equal(text_at(lines, RHG, "method"), "rhg");
    assert_string_equal(text_at(lines, BDA, "method"), "bda");
    assert_true(figure(lines, BDA, "K") >= 1);
    assert_all_near(lines, RHG, "x", 0.5, 1e-6);
    assert_all_near(lines, BDA, "x", 1, 1e-6);
    assert_all_near(lines, BDA, "y", 1, 1e-6);
    assert_true(json_is_false(member(lines, RHG, "singleton")));
    assert_true(json_is_false(member(lines, BDA, "singleton")));
    assert_int_equal(warning_count(lines, RHG), 1);
    assert_int_equal(warning_count(lines, BDA), 0);
    json_decref(lines);
}

static void the_output_says_why_they_differ(void **state)
{
    (void)state;
    const outcome *run = run_bilevel("solve problems/counter-example.blp --method rhg,bda");
    assert_int_equal(run->status, 0);
    assert_contains(run->out, "rhg and bda differ because the lower level has many solutions");
    assert_contains(run->out, "The lower level is solved");
    assert_contains(run->err, "warning: rhg with K = auto: rhg is biased");
    assert_null(
        strstr(run_bilevel("solve problems/problem2.blp --method rhg,bda")->out, "differ because"));
    assert_contains(run_bilevel("solve problems/counter-example.blp")->out,
                    "RHG would give another");
    assert_null(strstr(run_bilevel("solve problems/problem2.blp")->out, "RHG would"));
}

static void on_problem_1_rhg_stops_halfway_with_a_warning(void **state)
{
    (void)state;
    json_t *lines = run_for_json("solve problems/problem1.blp --method rhg,bda");
    assert_int_equal(json_array_size(member(lines, BDA, "x")), 50);
    assert_int_equal(json_array_size(member(lines, BDA, "y")), 100);
    assert_all_near(lines, BDA, "x", 1, 1e-6);
    assert_all_near(lines, BDA, "y", 1, 1e-6);
    assert_all_near(lines, RHG, "x", 0.5, 1e-6);
    assert_true(json_is_true(member(lines, RHG, "rhg_biased")));
    assert_int_equal(warning_count(lines, RHG), 1);
    json_decref(lines);
}

static void on_problem_2_all_methods_agree(void **state)
{
    (void)state;
    json_t *lines = run_for_json("solve problems/problem2.blp --method rhg,bda,cg,neumann");
    for (size_t i = 0; i < 4; i++) {
        assert_true(json_is_true(member(lines, i, "singleton")));
        assert_int_equal(warning_count(lines, i), 0);
        assert_all_near(lines, i, "x", 0.5, 1e-6);
        assert_all_near(lines, i, "y", 0.5, 1e-6);
    }
    json_decref(lines);
}

static void both_solve_problem_3(void **state)
{
    (void)state;
    json_t *lines = run_for_json("solve problems/problem3.blp --method rhg,bda");
    assert_all_near(lines, RHG, "x", 25051.0 / 2501, 1e-6);
    assert_near(figure(lines, RHG, "F"), 81.327869, 1e-6);
    assert_all_near(lines, BDA, "x", 25051.0 / 2501, 1e-6);
    assert_near(figure(lines, BDA, "F"), 81.327869, 1e-6);
    json_decref(lines);
}

static void both_solve_problem_4(void **state)
{
    (void)state;
    json_t *lines = run_for_json("solve problems/problem4.blp --method rhg,bda");
    for (size_t i = RHG; i <= BDA; i++) {
        double tolerance = 1e-6;
        assert_all_near(lines, i, "x", 0.5, tolerance);
        assert_all_near(lines, i, "y", 0.5, tolerance);
        /* F has slope -1 in each of the two elements of x. */
        assert_near(figure(lines, i, "F"), -1, 2 * tolerance);
    }
    json_decref(lines);
}

static void problem_5_is_solved_or_gets_a_warning(void **state)
{
    (void)state;
    json_t *lines = run_for_json("solve problems/problem5.blp --method rhg,bda");
    for (size_t i = RHG; i <= BDA; i++) {
        bool solved = fabs(element(lines, i, "x", 0) - 11 * M_PI / 4) < 1e-2 &&
                      fabs(element(lines, i, "y", 0) + 2) < 1e-2;
        assert_true(solved || warning_count(lines, i) > 0);
    }
    json_decref(lines);
    assert_null(
        strstr(run_bilevel("solve problems/problem5.blp --method rhg,bda")->out, "not biased"));
}

/* The reference is from coordinate descent on y and a ternary search on x. */
static void both_learn_the_weight_of_the_lasso(void **state)
{
    (void)state;
    json_t *lines = run_for_json("solve problems/lasso.blp --method rhg,bda");
    for (size_t i = RHG; i <= BDA; i++) {
        double tolerance = 1e-6;
        assert_all_near(lines, i, "x", -2.24755691, tolerance);
        assert_near(figure(lines, i, "F"), 0.01614221, tolerance);
    }
    json_decref(lines);
}

static void only_bda_picks_the_best_least_squares_solution(void **state)
{
    (void)state;
    json_t *lines = run_for_json("solve problems/least-squares.blp --method rhg,bda");
    for (size_t i = 0; i < 3; i++)
        assert_near(element(lines, BDA, "y", i), (double)i + 1, 1e-6);
    assert_near(figure(lines, RHG, "F"), 2.0 / 3, 1e-6);
    assert_true(json_is_true(member(lines, RHG, "rhg_biased")));
    json_decref(lines);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(only_bda_solves_the_counter_example),
        scratch_test(the_output_says_why_they_differ),
        scratch_test(on_problem_1_rhg_stops_halfway_with_a_warning),
        scratch_test(on_problem_2_all_methods_agree),
        scratch_test(both_solve_problem_3),
        scratch_test(both_solve_problem_4),
        scratch_test(problem_5_is_solved_or_gets_a_warning),
        scratch_test(both_learn_the_weight_of_the_lasso),
        scratch_test(only_bda_picks_the_best_least_squares_solution),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
