/* Help, version, info, and slips on the command line. */
#include "harness.h"

#include <bilevel/bilevel.h>

static void help_has_an_example_for_each_command(void **state)
{
    (void)state;
    const outcome *run = run_bilevel("--help");
    assert_int_equal(run->status, 0);
    assert_contains(run->out, "$ bilevel clean --train");
    assert_contains(run->out, "$ bilevel info");
    assert_contains(run->out, "$ bilevel solve");
}

static void every_library_option_is_a_flag(void **state)
{
    (void)state;
    const outcome *run = run_bilevel("clean --help");
    assert_int_equal(run->status, 0);
    assert_non_null(bl_option_name(0));
    for (int i = 0; bl_option_name(i); i++) {
        char flag[64];
        snprintf(flag, sizeof flag, "--%s=", bl_option_name(i));
        assert_contains(run->out, flag);
    }
}

static void version_and_info_describe_the_library(void **state)
{
    (void)state;
    assert_contains(run_bilevel("--version")->out, bl_version());
    const outcome *run = run_bilevel("info");
    assert_int_equal(run->status, 0);
    assert_contains(run->out, bl_instruction_set());
    assert_contains(run->out, bl_blas_core());

    json_t *lines = run_for_json("info");
    assert_int_equal((int)figure(lines, 0, "threads"), bl_default_threads());
    json_decref(lines);
}

static void bad_usage_is_named(void **state)
{
    (void)state;
    assert_refused("", "Usage:");
    assert_refused("claen", "\"claen\" is not a command");
    assert_refused("info --data data", "--data: unknown option");
    assert_refused("solve", "needs a problem file");
    assert_refused("clean", "needs --data");
    assert_refused("clean --data", "--data: missing argument");
    assert_refused("clean data", "unexpected argument \"data\"");
}

static void bad_values_are_named(void **state)
{
    (void)state;
    assert_refused("clean --data data --method rhg,sgd", "\"sgd\"");
    assert_refused("clean --data data --method rhg,", "method");
    assert_refused("clean --data data -K 5,-1", "\"-1\"");
    assert_refused("clean --data data --lr fast", "\"fast\"");
    assert_refused("clean --data data --dtype f16", "f32 or f64");
    assert_refused("clean --data data --noise 50", "--noise takes a number from 0 to 1");
    assert_refused("clean --data data --noise nan", "--noise");
    assert_refused("clean --data data --train-rows 1.5", "--train-rows takes a whole number");
    assert_refused("clean --data data --train-rows 1000 --valid-rows 1000", "none of the 2000");
}

static void a_bad_formula_for_alpha_is_bad_usage(void **state)
{
    (void)state;
    const outcome *run = run_bilevel("clean --data data --method bda --alpha often");
    assert_int_equal(run->status, 2);
    assert_contains(run->err, "often");
}

static void options_are_checked_before_data_is_read(void **state)
{
    (void)state;
    assert_refused("clean --data nowhere --memory plenty", "\"plenty\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(help_has_an_example_for_each_command),
        scratch_test(every_library_option_is_a_flag),
        scratch_test(version_and_info_describe_the_library),
        scratch_test(bad_usage_is_named),
        scratch_test(bad_values_are_named),
        scratch_test(a_bad_formula_for_alpha_is_bad_usage),
        scratch_test(options_are_checked_before_data_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
