/* The option table. */
#include "solvers/api/option_table.h"
#include "support/support.h"

static bl_status set(options *all, const char *name, const char *text, fault *failure)
{
    option_reach reach;
    return options_set(all, name, text, &reach, failure);
}

TEST(every_default_is_a_value_that_its_option_takes)
{
    options all = {0};
    for (int i = 0; bl_option_name(i); i++)
        assert_int_equal(set(&all, bl_option_name(i), bl_option_default(i), &(fault){0}), BL_OK);
}

TEST(sizes_and_words_are_read_as_people_type_them)
{
    options all = options_default();
    const char *const sizes[] = {"512M", "512m", "512MB", "512 MiB", "0.5G", "536870912"};
    for (int i = 0; i < COUNT(sizes); i++) {
        all.memory = 0;
        assert_int_equal(set(&all, "memory", sizes[i], &(fault){0}), BL_OK);
        assert_int_equal(all.memory, 512 << 20);
    }
    assert_int_equal(set(&all, "method", "RHG", &(fault){0}), BL_OK);
    assert_string_equal(method_of(&all)->name, "rhg");
    assert_int_equal(set(&all, "K", "1e3", &(fault){0}), BL_OK);
    assert_int_equal(all.steps, 1000);
}

TEST(a_refused_value_is_explained_and_changes_nothing)
{
    const char *const refusals[][3] = {
        {"steps", "3", "there is no option \"steps\""},
        {"method", "sgd", "one of rhg, trhg, bda"},
        {"K", "0", "whole number from 1"},
        {"K", "2.5", "whole number from 1"},
        {"K", "", "whole number from 1"},
        {"lr", "nan", "positive number"},
        {"lr", "0,5", "positive number"},
        {"memory", "5X", "such as 512M"},
    };
    options all = options_default();
    for (int i = 0; i < COUNT(refusals); i++) {
        fault failure;
        assert_int_equal(set(&all, refusals[i][0], refusals[i][1], &failure), BL_BAD_OPTION);
        assert_contains(failure.message, refusals[i][2]);
    }
    assert_int_equal(all.steps, options_default().steps);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_default_is_a_value_that_its_option_takes),
        cmocka_unit_test(sizes_and_words_are_read_as_people_type_them),
        cmocka_unit_test(a_refused_value_is_explained_and_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
