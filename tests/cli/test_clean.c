/* `bilevel clean` on a small generated data set. */
#include "harness.h"

#include <math.h>
#include <string.h>

#define CLEAN "clean --data data "
#define BRIEF CLEAN "--method bda -K 10 --iters 3 "

static double upper_objective(const char *line)
{
    json_t *lines = run_for_json(line);
    double upper = figure(lines, 0, "F");
    json_decref(lines);
    return upper;
}

static void by_default_every_method_finds_the_changed_labels(void **state)
{
    (void)state;
    json_t *lines = run_for_json(CLEAN);
    assert_int_equal(json_array_size(lines), 3);
    for (size_t i = 0; i < 3; i++) {
        assert_true(figure(lines, i, "f1") > 90);
        assert_true(figure(lines, i, "accuracy") > 95);
        assert_true(figure(lines, i, "accuracy") > baseline_figure(lines, i, "noisy") + 3);
        assert_true(figure(lines, i, "seconds") > 0);
    }
    assert_true(baseline_figure(lines, 0, "valid") > 95);
    assert_true(baseline_figure(lines, 0, "clean") > 95);
    json_decref(lines);
}

static void every_method_runs_with_every_K(void **state)
{
    (void)state;
    json_t *lines = run_for_json(CLEAN "--method RHG,bda -K 4,8 --iters 2");
    assert_int_equal(json_array_size(lines), 4);
    for (size_t i = 0; i < 4; i++) {
        assert_string_equal(text_at(lines, i, "method"), i % 2 ? "bda" : "rhg");
        assert_string_equal(text_at(lines, i, "status"), "out_of_iterations");
        assert_int_equal((int)figure(lines, i, "K"), i < 2 ? 4 : 8);
        assert_int_equal((int)figure(lines, i, "iterations"), 2);
    }
    assert_true(figure(lines, 2, "f") < figure(lines, 0, "f"));
    json_decref(lines);
}

TEST(held_out_rows_are_taken_from_the_validation_set)
{
    const char *line = "clean --data data --method rhg --iters 1 --valid-rows 200 --hold-out 50";
    assert_contains(run_bilevel(line)->out, "150 for validation, 50 for testing");
    json_t *lines = run_for_json(line);
    assert_true(figure(lines, 0, "test_loss") > 0 && figure(lines, 0, "test_loss") < log(CLASSES));
    assert_true(baseline_figure(lines, 0, "both") >= baseline_figure(lines, 0, "noisy"));
    json_decref(lines);
    assert_refused("clean --data data --valid-rows 200 --hold-out 200", "must leave some");
}

static void rhg_without_outer_steps_is_the_noisy_baseline(void **state)
{
    (void)state;
    json_t *lines = run_for_json(CLEAN "--method rhg --iters 0");
    assert_true(figure(lines, 0, "accuracy") == baseline_figure(lines, 0, "noisy"));
    assert_true(figure(lines, 0, "f1") == 0);
    json_decref(lines);
}

static void only_the_seed_changes_the_result(void **state)
{
    (void)state;
    double upper = upper_objective(BRIEF "--seed 1 --threads 1");
    assert_true(upper_objective(BRIEF "--seed 1 --threads 3") == upper);
    assert_true(fabs(upper_objective(BRIEF "--seed 2") - upper) > 1e-4);
}

static void double_agrees_with_float(void **state)
{
    (void)state;
    double in_float = upper_objective(BRIEF "--lower-step 2 --upper-step 2");
    double in_double = upper_objective(BRIEF "--lower-step 2 --upper-step 2 --dtype f64");
    assert_true(in_float != in_double);
    assert_true(fabs(in_float / in_double - 1) < 1e-4);
}

static void the_table_shows_sizes_methods_and_baselines(void **state)
{
    (void)state;
    const outcome *run =
        run_bilevel(CLEAN "--train-rows 100 --valid-rows 50 --noise 0.2 --iters 1");
    assert_int_equal(run->status, 0);
    assert_contains(run->out,
                    "100 training rows (20 with a changed label), 50 for validation, 1850");
    const char *rows[] = {"\nrhg ",       "\ntrhg ",        "\nbda ",
                          "noisy labels", "validation set", "clean rows"};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        assert_contains(run->out, rows[i]);
    assert_null(strstr(run->out, "paper"));
}

static void progress_in_a_log_is_plain_lines(void **state)
{
    (void)state;
    const outcome *run = run_bilevel(BRIEF);
    assert_contains(run->err, "[######              ] 1  F ");
    assert_contains(run->err, " left\n");
    assert_null(strpbrk(run->err, "\r\033"));
    assert_null(strstr(run_bilevel(BRIEF "--quiet")->err, " left\n"));
}

static void figures_that_do_not_exist_are_null(void **state)
{
    (void)state;
    assert_contains(run_bilevel(BRIEF "--json --noise 0")->out, "\"f1\": null");
    assert_contains(run_bilevel(BRIEF "--json --noise 1")->out, "\"clean\": null");
}

static void a_step_that_oscillates_gets_a_warning(void **state)
{
    (void)state;
    const outcome *run = run_bilevel(CLEAN "--method rhg --iters 0 --lower-step 1000");
    assert_int_equal(run->status, 0);
    assert_contains(run->err, "fails to descend");
}

static void the_same_warning_is_printed_once(void **state)
{
    (void)state;
    const outcome *run = run_bilevel(CLEAN "--method rhg,trhg --iters 0 --lower-step 1000");
    const char *first = strstr(run->err, "fails to descend");
    assert_non_null(first);
    assert_null(strstr(first + 1, "fails to descend"));
}

static void the_hypergradient_can_be_checked(void **state)
{
    (void)state;
    json_t *lines = run_for_json(BRIEF "--check --dtype f64");
    assert_true(figure(lines, 0, "check") < 1e-6);
    json_decref(lines);
    assert_contains(run_bilevel(BRIEF "--check")->out, " check\n");
}

static void a_diverged_run_fails_and_the_others_still_run(void **state)
{
    (void)state;
    const outcome *run = run_bilevel(CLEAN "--method bda,rhg --iters 1 --upper-step 1e30 --json");
    assert_int_equal(run->status, 1);
    assert_contains(run->err, "bda with K = 50 failed");
    json_t *lines = parse_lines(run->out);
    assert_string_equal(text_at(lines, 0, "status"), "diverged");
    assert_true(json_is_null(member(lines, 0, "accuracy")));
    assert_string_equal(text_at(lines, 1, "status"), "out_of_iterations");
    json_decref(lines);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(by_default_every_method_finds_the_changed_labels),
        scratch_test(every_method_runs_with_every_K),
        scratch_test(held_out_rows_are_taken_from_the_validation_set),
        scratch_test(rhg_without_outer_steps_is_the_noisy_baseline),
        scratch_test(only_the_seed_changes_the_result),
        scratch_test(double_agrees_with_float),
        scratch_test(the_table_shows_sizes_methods_and_baselines),
        scratch_test(progress_in_a_log_is_plain_lines),
        scratch_test(figures_that_do_not_exist_are_null),
        scratch_test(a_step_that_oscillates_gets_a_warning),
        scratch_test(the_same_warning_is_printed_once),
        scratch_test(the_hypergradient_can_be_checked),
        scratch_test(a_diverged_run_fails_and_the_others_still_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
