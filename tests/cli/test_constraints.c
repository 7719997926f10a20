/* Problems with constraints, and method auto. */
#include "harness.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static double of_constraint(const json_t *lines, size_t run, size_t index, const char *key)
{
    const json_t *constraint = json_array_get(member(lines, run, "constraints"), index);
    return json_number_value(json_array_get(json_object_get(constraint, key), 0));
}

static json_t *solved(const char *line, double x, double upper)
{
    json_t *lines = run_for_json(line);
    for (size_t i = 0; i < json_array_size(lines); i++) {
        assert_string_equal(text_at(lines, i, "status"), "converged");
        assert_near(element(lines, i, "x", 0), x, 1e-6);
        assert_near(figure(lines, i, "F"), upper, 1e-6);
        assert_int_equal(json_array_size(member(lines, i, "warnings")), 0);
    }
    return lines;
}

TEST(every_method_finds_the_toll)
{
    json_t *lines = solved("solve problems/tolls.blp", 55.0 / 6, 3025.0 / 42);
    assert_int_equal(json_array_size(lines), 1);
    assert_string_equal(text_at(lines, 0, "method"), "auto");
    json_decref(lines);
    lines = solved("solve problems/tolls.blp --method auto,rhg,bda,cg", 55.0 / 6, 3025.0 / 42);
    for (size_t i = 0; i < 4; i++) /* the multiplier is the cost of any road that is used */
        assert_near(of_constraint(lines, i, 0, "multiplier"), 10 + 55.0 / 6 + 55.0 / 7, 1e-5);
    json_decref(lines);
    json_decref(solved("solve problems/tolls.blp --method rhg,cg -K 400", 55.0 / 6, 3025.0 / 42));
}

TEST(results_keep_their_sign_and_report_each_constraint)
{
    json_t *lines = solved("solve samples/version-2.blp --method auto,rhg,bda", 3, 4.5);
    for (size_t i = 0; i < 3; i++) {
        static const double expected[][2] = {{6, 0}, {0, 0.75}, {0, 3}, {2.5, 0}};
        assert_near(figure(lines, i, "f"), -4.5, 1e-6);
        for (size_t which = 0; which < 4; which++) {
            assert_near(of_constraint(lines, i, which, "slack"), expected[which][0], 1e-6);
            assert_near(of_constraint(lines, i, which, "multiplier"), expected[which][1], 1e-5);
        }
    }
    json_decref(lines);
    assert_contains(run_bilevel("solve samples/version-2.blp")->out, "slack of x + 2*y[1] <= 6");
    lines = run_for_json("solve samples/version-2.blp --method rhg --iters 0");
    assert_near(element(lines, 0, "hypergradient", 0), 1.5, 1e-6);
    json_decref(lines);
}

TEST(whole_numbers_names_and_multipliers_give_a_proved_optimum)
{
    json_t *lines = solved("solve samples/version-3.blp", 3, 9);
    assert_near(figure(lines, 0, "F_bound"), 9, 1e-6);
    assert_near(figure(lines, 0, "gap"), 0, 1e-7);
    assert_true(json_is_true(member(lines, 0, "proved")));
    assert_near(json_number_value(json_object_get(member(lines, 0, "reports"), "price")), 4, 1e-9);
    json_decref(lines);
    assert_contains(run_bilevel("solve samples/version-3.blp")->out, "slack of least");
    lines = run_for_json("solve problems/bidding.blp");
    assert_near(figure(lines, 0, "F"), 1000 + 2060 + 3710 + 5400, 1e-6);
    json_decref(lines);
    lines = run_for_json("solve problems/tolls.blp --method bda");
    assert_true(json_is_null(member(lines, 0, "F_bound")));
    json_decref(lines);
}

TEST(a_tree_that_its_budget_ended_goes_on_under_a_larger_one)
{
    FILE *file = fopen("tree.blp", "w");
    fputs("data a = [0", file);
    for (int i = 1; i < 2000; i++)
        fprintf(file, ",%d", i * i % 103 - 50);
    fputs("]\nlet B = reshape(a[:1352], 26, 52)\nupper x[26] in [0, 9]\nlower y[52] in [0, 9]\n"
          "F = dot(a[1800:1826], x)/4 + dot(a[1850:1902], y)\nf = dot(a[1920:1972] - 60, y)\n"
          "lower subject to ((B > 40)*(B - 39)) @ y <= 30 + 4*x\n",
          file);
    fclose(file);
    json_t *whole = run_for_json("solve tree.blp");
    json_t *early = run_for_json("solve tree.blp --iters 2 --out run");
    json_t *resumed = run_for_json("solve tree.blp --iters 1000 --out run --resume");
    assert_true(json_is_false(member(early, 0, "proved")));
    assert_true(figure(early, 0, "F_bound") < figure(whole, 0, "F"));
    assert_true(json_is_true(member(resumed, 0, "proved")));
    assert_true(json_equal(member(whole, 0, "x"), member(resumed, 0, "x")));
    assert_near(figure(resumed, 0, "iterations"), figure(whole, 0, "iterations"), 0);
    json_decref(whole);
    json_decref(early);
    json_decref(resumed);
}

TEST(auto_keeps_out_of_where_the_bounds_cross)
{
    json_decref(solved("solve samples/crossed-bounds.blp --method auto", 1, 17));
}

TEST(auto_excludes_responses_that_are_only_stationary)
{
    json_decref(solved("solve problems/problem5.blp --method auto", 11 * M_PI / 4, -11 * M_PI / 4));
    /* Of two wells, the follower takes the one at -1 unless x is at most 0. */
    write_text("p.blp", "upper x = 1\nlower y = 1\nF = (x - 0.5)^2 + (y - 1)^2\n"
                        "f = (y^2 - 1)^2 + x*(3*y - y^3)/10\n");
    json_decref(solved("solve p.blp --method auto", 0, 0.25));
    assert_contains(run_bilevel("solve p.blp --method rhg")->err,
                    "not the lower level's best response");
}

static void assert_ends(const char *text, const char *method, const char *status, const char *cause)
{
    char line[64];
    write_text("p.blp", text);
    snprintf(line, sizeof line, "solve p.blp --json --method %s", method);
    const outcome *run = run_bilevel(line);
    json_t *lines = parse_lines(run->out);
    assert_int_equal(run->status, 1);
    assert_string_equal(text_at(lines, 0, "status"), status);
    assert_contains(text_at(lines, 0, "error"), cause);
    json_decref(lines);
}

TEST(infeasible_and_unbounded_problems_are_named)
{
    for (int i = 0; i < 2; i++) {
        const char *method = i ? "bda" : "auto";
        assert_ends("upper x = 0 in [0, 1]\nlower y = 0 in [0, 1]\nF = x\nf = y\n"
                    "lower subject to y >= x + 2\n",
                    method, "infeasible", "\"y >= x + 2\"");
        assert_ends("upper x = 0 in [0, 1]\nlower y = 0\nF = x\nf = (y - x)^2\n"
                    "upper subject to y >= 2\n",
                    method, "infeasible", "\"y >= 2\"");
        assert_ends("upper x = 0\nlower y = 0\nmaximize F = y\nf = y\n"
                    "lower subject to y >= x/2\n",
                    method, "unbounded", "F rises without end as x goes to +inf");
        assert_ends("upper x = 0 in [0, 1]\nlower y = 0\nF = x\nf = y\n"
                    "lower subject to y <= x\n",
                    method, "unbounded", "f falls without end as y goes to -inf");
    }
}

TEST(a_search_and_multipliers_resume_to_the_same_bits)
{
    static const char *const runs[] = {"problems/problem5.blp --method auto",
                                       "samples/version-2.blp --method bda", "problems/tolls.blp"};
    for (size_t i = 0; i < sizeof runs / sizeof *runs; i++) {
        char line[128];
        const int length = snprintf(line, sizeof line, "solve %s --out run%zu", runs[i], i);
        json_t *whole = run_for_json(line);
        snprintf(line + length, sizeof line - (size_t)length, " --iters 5");
        json_decref(run_for_json(line));
        snprintf(line + length, sizeof line - (size_t)length, " --iters 1000 --resume");
        for (int again = 0; again < 2; again++) {
            json_t *resumed = run_for_json(line);
            assert_true(json_equal(member(whole, 0, "x"), member(resumed, 0, "x")));
            assert_true(json_equal(member(whole, 0, "y"), member(resumed, 0, "y")));
            json_decref(resumed);
        }
        json_decref(whole);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_method_finds_the_toll),
        scratch_test(results_keep_their_sign_and_report_each_constraint),
        scratch_test(whole_numbers_names_and_multipliers_give_a_proved_optimum),
        scratch_test(a_tree_that_its_budget_ended_goes_on_under_a_larger_one),
        scratch_test(auto_keeps_out_of_where_the_bounds_cross),
        scratch_test(auto_excludes_responses_that_are_only_stationary),
        scratch_test(infeasible_and_unbounded_problems_are_named),
        scratch_test(a_search_and_multipliers_resume_to_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
