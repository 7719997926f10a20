/* With no flags, `bilevel solve` answers for the problem itself, or says that it could not. */
#include "harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIMPLE "upper x = 0\nlower y = 0\nF = (y - 1)^2\nf = (y - x)^2\n"

static void assert_solves(const char *line, double expected)
{
    json_t *lines = run_for_json(line);
    for (size_t i = 0; i < json_array_size(lines); i++) {
        assert_string_equal(text_at(lines, i, "status"), "converged");
        assert_near(figure(lines, i, "F"), expected, 1e-6 * (1 + fabs(expected)));
        assert_near(figure(lines, i, "F_error"), 0, 1e-6 * (1 + fabs(expected)));
        assert_int_equal(json_array_size(member(lines, i, "warnings")), 0);
    }
    json_decref(lines);
}

TEST(badly_scaled_and_kinked_problems_reach_their_answers)
{
    assert_solves("solve samples/raw-units.blp --method rhg,bda,cg,neumann", 10.760006);
    assert_solves("solve samples/kernel-ridge.blp", 0.044799);
    assert_solves("solve samples/two-scales.blp", 1);
    assert_solves("solve samples/stackelberg.blp", -12);
    assert_solves("solve samples/wide-lasso.blp --method rhg,bda,cg", 0.419840);
    assert_solves("solve samples/norm-squared.blp", 3.0 / 11);
}

/* Each element of y is x / (1 + c), with c from 1e-4 to 1e4, so F is a quadratic in x. */
TEST(a_lower_level_too_large_to_factorise_is_solved)
{
    FILE *file = fopen("large.blp", "w");
    double sum = 0;
    double squares = 0;
    fputs("upper x = 0\nlower y[1500] = 0\nF = mean((y - 1)^2)\ndata c = [0", file);
    for (int i = 0; i < 1500; i++) {
        const double c = i ? pow(10, 8.0 * i / 1500 - 4) : 0;
        sum += 1 / (1 + c);
        squares += 1 / (1 + c) / (1 + c);
        if (i)
            fprintf(file, ", %.17g", c);
    }
    fputs("]\nf = sumsq(y - x) + sum(c*y^2)\n", file);
    fclose(file);
    assert_solves("solve large.blp", 1 - sum * sum / squares / 1500);
}

TEST(a_given_K_that_falls_short_is_warned_of_with_the_solved_F)
{
    json_t *lines = run_for_json("solve samples/two-scales.blp --method rhg -K 1000");
    const double x[] = {element(lines, 0, "x", 0), element(lines, 0, "x", 1)};
    assert_near(figure(lines, 0, "F"), 1.49, 0.01);
    assert_near(figure(lines, 0, "F_solved"),
                pow(x[0] - 1, 2) + pow(x[1] - 1, 2) + x[0] * x[0] + x[1] * x[1], 1e-8);
    assert_int_equal(json_array_size(member(lines, 0, "warnings")), 1);
    json_decref(lines);
    lines = run_for_json("solve samples/two-scales.blp --method rhg -K 1000 --early-stop on");
    assert_int_equal(json_array_size(member(lines, 0, "warnings")), 0);
    json_decref(lines);
}

static void assert_fails(const char *text, const char *flags, const char *cause)
{
    char line[96];
    write_text("p.blp", text);
    for (int steps = 0; steps < 2; steps++) {
        snprintf(line, sizeof line, "solve p.blp --method rhg -K %s %s", steps ? "50" : "auto",
                 flags);
        const outcome *run = run_bilevel(line);
        assert_int_equal(run->status, 1);
        assert_contains(run->err, cause);
    }
}

TEST(faults_are_named_by_their_cause)
{
    assert_fails(SIMPLE, "--optimizer gd --lr 1.2", "the outer steps blow up");
    assert_fails("upper x = -1\nlower y = 0\nF = y^2\nf = (y - 1)^2\ng = x*l1(y)\n", "",
                 "negative weight -1");
    assert_fails("upper x = 0\nlower y = 0 in [0, x - 1]\nF = y^2\nf = y^2\n", "", "cross");
    assert_fails("upper x = 1\nlower y = -1\nF = y^2\nf = y - x*log(y)\n", "",
                 "not finite at the start of y");
}

/* With orthogonal columns each row of y is that of t, shortened by the weight w. So F is
 * (4 - w)^2 + w^2 once the second row is 0. */
TEST(a_group_lasso_is_solved_from_zero)
{
    write_text(
        "p.blp",
        "upper w = 0.1\nlower y[2, 2] = 0\ndata t = [[3, 4], [0.3, 0.4]]\n"
        "F = sumsq(y - [[0.6, 0.8], [0, 0]]) + w^2\nf = sumsq(y - t)/2\ng = w*group_l2(y)\n");
    assert_solves("solve p.blp", 8);
}

TEST(a_kink_that_is_not_convex_is_never_called_converged)
{
    write_text("p.blp", "upper x = 0\nlower y = 0\nF = (y - 3)^2 + x^2\nf = abs(y^3 - x - 2)\n");
    json_t *lines = run_for_json("solve p.blp --method rhg");
    assert_string_equal(text_at(lines, 0, "status"), "lower_unsolved");
    assert_true(json_array_size(member(lines, 0, "warnings")) > 0);
    json_decref(lines);
}

TEST(a_far_start_does_not_stall)
{
    write_text("p.blp", "upper x = 1e15\nlower y = 0\nF = (y - 1)^2\nf = (y - x)^2\n");
    assert_solves("solve p.blp", 0);
}

TEST(the_check_is_of_the_true_hypergradient)
{
    json_t *lines = run_for_json("solve samples/raw-units.blp --check --iters 0");
    assert_near(figure(lines, 0, "check"), 0, 1e-6);
    json_decref(lines);
}

TEST(a_resumed_solve_reaches_the_same_bits)
{
    static const char *const files[] = {"samples/kernel-ridge", "samples/wide-lasso",
                                        "problems/problem1"};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        char line[128];
        const int length =
            snprintf(line, sizeof line, "solve %s.blp --method rhg,bda --out run%zu", files[i], i);
        json_t *whole = run_for_json(line);
        snprintf(line + length, sizeof line - (size_t)length, " --iters 1");
        json_decref(run_for_json(line));
        snprintf(line + length, sizeof line - (size_t)length, " --iters 1000 --resume");
        json_t *resumed = run_for_json(line);
        for (size_t run = 0; run < 2; run++)
            assert_true(json_equal(member(whole, run, "x"), member(resumed, run, "x")));
        json_decref(whole);
        json_decref(resumed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(badly_scaled_and_kinked_problems_reach_their_answers),
        scratch_test(a_lower_level_too_large_to_factorise_is_solved),
        scratch_test(a_given_K_that_falls_short_is_warned_of_with_the_solved_F),
        scratch_test(faults_are_named_by_their_cause),
        scratch_test(a_group_lasso_is_solved_from_zero),
        scratch_test(a_kink_that_is_not_convex_is_never_called_converged),
        scratch_test(a_far_start_does_not_stall),
        scratch_test(the_check_is_of_the_true_hypergradient),
        scratch_test(a_resumed_solve_reaches_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
