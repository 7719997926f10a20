/* Large and deep texts work up to the limits, and are refused past them. */
#include "parsing.h"

#include <pthread.h>

/* A problem whose F is `core` between `count` openings and closings. The caller frees it. */
static char *repeated(const char *opening, const char *core, const char *closing, int count)
{
    char *text = malloc((size_t)count * (strlen(opening) + strlen(closing)) + 256);
    char *end = stpcpy(text, VARIABLES "f = sum(y^2)\nF = ");
    for (int i = 0; i < count; i++)
        end = stpcpy(end, opening);
    end = stpcpy(end, core);
    for (int i = 0; i < count; i++)
        end = stpcpy(end, closing);
    return text;
}

static void *parse_on_thread(void *text)
{
    bl_problem_file *file = bl_problem_file_create(BL_F64);
    parse_into(file, text);
    return file;
}

TEST(a_thousand_levels_parse_on_a_small_stack)
{
    char *text = repeated("1 + -abs(", "x", ")", 1000);
    pthread_attr_t small;
    pthread_t thread;
    void *file = NULL;
    pthread_attr_init(&small);
    assert_int_equal(pthread_attr_setstacksize(&small, 128 << 10), 0);
    assert_int_equal(pthread_create(&thread, &small, parse_on_thread, text), 0);
    pthread_join(thread, &file);
    pthread_attr_destroy(&small);
    assert_string_equal(bl_problem_file_error(file), "");
    assert_near(number_named(file, "F"), 1, 0); /* 3, -2, -1, 0, 1, 0, 1, ... */
    bl_problem_file_destroy(file);
    free(text);
}

TEST(the_level_past_a_thousand_is_refused)
{
    const char *const rows[][2] = {
        {"(", "4:1005"}, {"[", "4:1005"}, {"-", "4:1005"}, {"x^", "4:2006"}};
    for (int i = 0; i < COUNT(rows); i++) {
        char *text = repeated(rows[i][0], "x", "", 100000);
        assert_refused(text, BL_TOO_LARGE, rows[i][1], "1000 levels");
        free(text);
    }
}

TEST(a_sum_of_100000_terms_works)
{
    char *text = repeated("x + ", "0", "", 100000);
    bl_problem_file *file = parsed(text);
    assert_near(number_named(file, "F"), 300000, 0);
    bl_problem_file_destroy(file);
    free(text);
}

TEST(a_file_of_100000_names_and_options_works)
{
    const int count = 100000;
    char *text = malloc((size_t)count * 64);
    char *end = stpcpy(text, VARIABLES "let a0 = 0" OBJECTIVES);
    for (int i = 1; i <= count; i++)
        end += sprintf(end, "let a%d = a%d + 1\noption K = 1\n", i, i - 1);
    bl_problem_file *file = parsed(text);
    assert_near(number_named(file, "a100000"), count, 0);
    assert_string_equal(bl_problem_file_option_place(file, count - 1), "t.blp:200005:12");
    bl_problem_file_destroy(file);
    free(text);
}

TEST(sizes_past_the_limits_are_refused)
{
    assert_refused("upper x[100000, 100000]", BL_TOO_LARGE, "1:17", "1000000000 elements");
    assert_refused("upper x[1, 1, 1, 1, 1, 1, 1]", BL_TOO_LARGE, "1:27", "6 axes");
    assert_refused("data A = [[[[[[[1]]]]]]]", BL_TOO_LARGE, "1:10", "6 axes");
    const int64_t length = (64 << 20) + 1;
    char *text = calloc((size_t)length, 1);
    bl_problem_file *file = bl_problem_file_create(BL_F64);
    assert_int_equal(bl_problem_file_parse(file, "t", text, length), BL_TOO_LARGE);
    assert_contains(bl_problem_file_error(file), "64 MiB");
    bl_problem_file_destroy(file);
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thousand_levels_parse_on_a_small_stack),
        cmocka_unit_test(the_level_past_a_thousand_is_refused),
        cmocka_unit_test(a_sum_of_100000_terms_works),
        cmocka_unit_test(a_file_of_100000_names_and_options_works),
        cmocka_unit_test(sizes_past_the_limits_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
