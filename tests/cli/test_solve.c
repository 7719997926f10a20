/* The flags, `option` lines, output and failures of `bilevel solve`. */
#include "harness.h"

#include <string.h>

/* x = y = 1/2 solves it. */
#define PROBLEM "upper x = 0\nlower y = 0\nF = (x - 1)^2 + y^2\nf = (y - x)^2\n"

#define COUNTER_EXAMPLE_AT_0_3        \
    "upper x = 0.3\nlower y[2] = 0\n" \
    "F = 0.5*(x - y[1])^2 + 0.5*(y[0] - 1)^2\nf = 0.5*y[0]^2 - x*y[0]\n"

static void without_outer_steps_json_has_the_hypergradient_at_the_start(void **state)
{
    (void)state;
    const double exact[] = {-0.388503316444031, -0.118265484787499, -0.490839933964003};
    write_text("a.blp", COUNTER_EXAMPLE_AT_0_3);
    json_t *lines = run_for_json("solve a.blp --method rhg,trhg,bda -K 16 --truncate 4 --iters 0 "
                                 "--lower-step 0.2 --upper-step 0.7 --alpha 0.5/k");
    for (size_t i = 0; i < 3; i++) {
        assert_true(element(lines, i, "x", 0) == 0.3);
        assert_near(element(lines, i, "hypergradient", 0), exact[i], 1e-13);
    }
    json_decref(lines);
}

static void arrays_are_flat_and_in_order_of_declaration(void **state)
{
    (void)state;
    write_text("a.blp", "upper b[2] = [1, 2]\nupper a = 3\nlower y[2] = 0\nlower λ = 0\n"
                        "F = sum(y) + 5*λ\nf = sum((y - b)^2) + (λ - a)^2\n");
    json_t *lines = run_for_json("solve a.blp --method rhg --iters 0");
    for (size_t i = 0; i < 3; i++) {
        assert_near(element(lines, 0, "x", i), (double)i + 1, 0);
        assert_near(element(lines, 0, "y", i), (double)i + 1, 1e-9);
        assert_near(element(lines, 0, "hypergradient", i), i < 2 ? 1 : 5, 1e-9);
    }
    json_decref(lines);
    assert_contains(run_bilevel("solve a.blp --method rhg --iters 0")->out, " [1, 2]\n");
}

static void the_table_shortens_long_variables(void **state)
{
    (void)state;
    assert_contains(run_bilevel("solve problems/problem1.blp --iters 0")->out,
                    "[0, 0, ... 50 in all]");
}

static void option_lines_set_lists_types_and_switches(void **state)
{
    (void)state;
    write_text("a.blp", COUNTER_EXAMPLE_AT_0_3 "option method = bda , trhg\noption K = 4, 8\n"
                                               "option dtype = f32\noption iters = 0\n"
                                               "option json = true\noption check = false\n");
    json_t *lines = parse_lines(run_bilevel("solve a.blp")->out);
    assert_int_equal(json_array_size(lines), 4);
    assert_string_equal(text_at(lines, 3, "method"), "trhg");
    assert_int_equal((int)figure(lines, 3, "K"), 8);
    assert_true(element(lines, 3, "x", 0) == (double)0.3F);
    assert_true(json_is_null(member(lines, 3, "check")));
    json_decref(lines);
}

static void the_command_line_wins_and_files_keep_their_own_options(void **state)
{
    (void)state;
    write_text("a.blp", PROBLEM "option K = 4\noption method = rhg\n");
    write_text("b.blp", PROBLEM);
    json_t *lines = run_for_json("solve a.blp b.blp --method bda");
    assert_int_equal(json_array_size(lines), 2);
    assert_string_equal(text_at(lines, 0, "method"), "bda");
    assert_int_equal((int)figure(lines, 0, "K"), 4);
    assert_string_equal(text_at(lines, 1, "file"), "b.blp");
    assert_true(json_is_number(member(lines, 1, "F_error"))); /* as only K = auto gives */
    json_decref(lines);
}

static void assert_option_refused(const char *text, const char *cause)
{
    write_text("a.blp", text);
    const outcome *run = run_bilevel("solve a.blp");
    assert_int_equal(run->status, 2);
    assert_contains(run->err, "a.blp:5:");
    assert_contains(run->err, cause);
}

static void a_bad_option_line_is_reported_at_its_place(void **state)
{
    (void)state;
    assert_option_refused(PROBLEM "option speed = 3\n", "no option \"speed\"");
    assert_option_refused(PROBLEM "option lr = fast\n", "\"fast\"");
    assert_option_refused(PROBLEM "option K = 5, -1\n", "\"-1\"");
    assert_option_refused(PROBLEM "option dtype = f16\n", "f32 or f64");
    assert_option_refused(PROBLEM "option quiet = maybe\n", "true or false");
    assert_option_refused(PROBLEM "option alpha = often\n", "often");
    assert_option_refused(PROBLEM "option alpha = k\n", "from 0 to 1");
}

static void every_file_is_read_before_any_is_solved(void **state)
{
    (void)state;
    write_text("a.blp", PROBLEM);
    write_text("b.blp", "upper x = 0\nlower y = )\n");
    assert_refused("solve a.blp b.blp", "b.blp:2:11: ");
    assert_refused("solve a.blp missing.blp", "missing.blp");
}

static void the_check_passes_a_smooth_problem_and_warns_at_a_kink(void **state)
{
    (void)state;
    write_text("a.blp", PROBLEM);
    json_t *lines = run_for_json("solve a.blp --check --method rhg,bda");
    assert_true(figure(lines, 0, "check") < 1e-6 && figure(lines, 1, "check") < 1e-6);
    assert_near(element(lines, 0, "x", 0), 0.5, 1e-6);
    json_decref(lines);
    const outcome *run = run_bilevel("solve a.blp --check");
    assert_contains(run->out, "check, relative error");
    assert_null(strstr(run->err, "finite differences"));

    write_text("a.blp", "upper x = 0\nlower y = 0\nF = x + relu(x) + y^2\nf = y^2\n");
    run = run_bilevel("solve a.blp --check --iters 0");
    assert_int_equal(run->status, 0);
    assert_contains(run->err, "differs from finite differences");
}

static void a_profile_goes_to_standard_error(void **state)
{
    (void)state;
    write_text("a.blp", PROBLEM);
    const outcome *run = run_bilevel("solve a.blp --method bda --profile --json");
    assert_contains(run->err, "step, replayed");
    json_t *lines = parse_lines(run->out);
    json_t *without = run_for_json("solve a.blp --method bda");
    assert_true(element(lines, 0, "x", 0) == element(without, 0, "x", 0));
    json_decref(lines);
    json_decref(without);
}

static void a_failed_linear_solve_fails_its_run_alone(void **state)
{
    (void)state;
    write_text("a.blp", COUNTER_EXAMPLE_AT_0_3);
    const outcome *run = run_bilevel("solve a.blp --method cg,bda --json");
    assert_int_equal(run->status, 1);
    assert_contains(run->err, "cg with K = auto failed");
    json_t *lines = parse_lines(run->out);
    assert_string_equal(text_at(lines, 0, "status"), "linear_solve_failed");
    assert_true(json_is_null(member(lines, 0, "x")));
    assert_true(json_is_null(member(lines, 0, "singleton")));
    assert_near(element(lines, 1, "x", 0), 1, 1e-3);
    json_decref(lines);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(without_outer_steps_json_has_the_hypergradient_at_the_start),
        scratch_test(arrays_are_flat_and_in_order_of_declaration),
        scratch_test(the_table_shortens_long_variables),
        scratch_test(option_lines_set_lists_types_and_switches),
        scratch_test(the_command_line_wins_and_files_keep_their_own_options),
        scratch_test(a_bad_option_line_is_reported_at_its_place),
        scratch_test(every_file_is_read_before_any_is_solved),
        scratch_test(the_check_passes_a_smooth_problem_and_warns_at_a_kink),
        scratch_test(a_failed_linear_solve_fails_its_run_alone),
        scratch_test(a_profile_goes_to_standard_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
