/* A table's columns get the same roles and its labels the same classes, however they are spelt. */
#include "support/support.h"

#include <stdio.h>

enum {
    ROWS = 40,
    LONGEST = 32
};

/* One column, whose row i holds i modulo `period` after a prefix. */
static bl_column_role role_of(const char *name, const char *prefix, int period)
{
    bl_table *table = bl_table_create(1, &name);
    for (int i = 0; i < ROWS; i++) {
        char text[LONGEST];
        snprintf(text, sizeof text, "%s%d", prefix, i % period);
        assert_int_equal(bl_table_survey(table, 1, 0, 1, NULL, &(const char *){text}), BL_OK);
    }
    assert_int_equal(bl_table_settle(table), BL_OK);
    const bl_column_role role = bl_table_role(table, 0);
    bl_table_destroy(table);
    return role;
}

TEST(columns_are_told_by_their_names_and_values)
{
    assert_int_equal(role_of("age", "", ROWS), BL_COLUMN_NUMBERS);
    assert_int_equal(role_of("year", "202", 4), BL_COLUMN_NUMBERS);
    assert_int_equal(role_of("town", "t", 4), BL_COLUMN_CATEGORIES);
    assert_int_equal(role_of("remark", "seen ", ROWS), BL_COLUMN_FREE_TEXT);
    assert_int_equal(role_of("Unnamed: 0", "", ROWS), BL_COLUMN_INDEX);
    assert_int_equal(role_of("customerId", "", ROWS), BL_COLUMN_IDENTIFIERS);
    assert_int_equal(role_of("zone_id", "", 4), BL_COLUMN_CATEGORIES);
    assert_int_equal(role_of("label_weight", "0.", 9), BL_COLUMN_VERDICTS);
    assert_int_equal(role_of("label_weight", "7", 9), BL_COLUMN_NUMBERS);
}

TEST(cells_are_read_as_people_type_them)
{
    static const struct {
        const char *text;
        bl_cell_kind kind;
        double number;
    } cases[] = {
        {"1,5", BL_CELL_NUMBER, 1.5},   {"1.234,5", BL_CELL_NUMBER, 1234.5},
        {"$5", BL_CELL_NUMBER, 5},      {"1,234", BL_CELL_DOUBTFUL, 1.234},
        {"-nan", BL_CELL_MISSING, NAN}, {"NaN", BL_CELL_MISSING, NAN},
        {"?", BL_CELL_MISSING, NAN},    {"five", BL_CELL_TEXT, NAN},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        double number;
        assert_int_equal(bl_read_cell(cases[i].text, &(char){0}, &number), cases[i].kind);
        assert_true(isnan(cases[i].number) ? isnan(number) : number == cases[i].number);
    }
}

TEST(numbers_held_as_text_encode_as_numbers_do)
{
    const double numbers[] = {1.5, NAN, NAN, NAN, 4, NAN, NAN, NAN};
    const char *const texts[] = {NULL, "West", "2,5", "east", NULL, "west", "NA", "east"};
    const float expected[4][3] = {{1.5F, 0, 1}, {2.5F, 1, 0}, {4, 0, 1}, {NAN, 1, 0}};
    float features[4][3] = {0};
    bl_table *table = bl_table_create(2, (const char *[]){"size", "side"});
    assert_int_equal(bl_table_survey(table, 4, 0, 2, numbers, texts), BL_OK);
    assert_int_equal(bl_table_settle(table), BL_OK);
    assert_int_equal(bl_table_width(table), 3);
    assert_int_equal(bl_table_encode(table, 4, 0, 2, numbers, texts, *features), BL_OK);
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 3; j++)
            assert_true(isnan(expected[i][j]) ? isnan(features[i][j])
                                              : features[i][j] == expected[i][j]);
    assert_string_equal(bl_table_feature_name(table, 2), "side");
    bl_table_destroy(table);
}

TEST(times_keep_their_differences_in_a_float)
{
    const double times[] = {1.7e9, 1.7e9 + 1, 1.7e9 + 2, 1.7e9 + 3};
    float features[4] = {0};
    bl_table *table = bl_table_create(1, NULL);
    bl_table_survey(table, 4, 0, 1, times, NULL);
    bl_table_settle(table);
    assert_int_equal(bl_table_encode(table, 4, 0, 1, times, NULL, features), BL_OK);
    for (int i = 0; i < 4; i++)
        assert_true(features[i] + bl_table_feature_origin(table, 0) == times[i]);
    bl_table_destroy(table);
}

TEST(labels_merge_only_where_they_mean_one_class)
{
    static const struct {
        const char *labels[3];
        int32_t classes;
    } cases[] = {
        {{"Cat", "cat", "dog"}, 2},
        {{"1", "1.0", "2"}, 2},
        {{"250.1", "250.10", "401.9"}, 3},
        {{"007", "7", "8"}, 3},
        {{"9007199254740992", "9007199254740993", "9007199254740994"}, 3},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        bl_table *table = bl_table_create(0, NULL);
        assert_int_equal(bl_table_add_labels(table, 3, NULL, cases[i].labels, 0, 0), BL_OK);
        assert_int_equal(bl_table_settle(table), BL_OK);
        assert_int_equal(bl_table_classes(table), cases[i].classes);
        assert_string_equal(bl_table_class_name(table, bl_table_labels(table)[1]),
                            i == 1 ? "1" : cases[i].labels[1]);
        bl_table_destroy(table);
    }
}

TEST(faults_are_named_with_their_cell)
{
    const char *const texts[] = {"1", "2", "3", "four", "5", "6"};
    float features[6] = {0};
    bl_table *table = bl_table_create(1, NULL);
    assert_int_equal(bl_table_survey(table, 6, 1, 1, NULL, texts), BL_BAD_SHAPE);
    assert_int_equal(bl_table_encode(table, 6, 0, 1, NULL, texts, features), BL_BAD_ARGUMENT);
    assert_int_equal(bl_table_add_labels(table, 2, NULL, (const char *[]){"a", NULL}, 0, 0),
                     BL_BAD_DATA);
    assert_int_equal(bl_table_error_cell(table), 1);
    assert_int_equal(bl_table_add_labels(table, 1, (double[]){2}, NULL, 0, 0), BL_OK);
    bl_table_survey(table, 6, 0, 1, NULL, texts);
    assert_int_equal(bl_table_settle(table), BL_OK);
    assert_int_equal(bl_table_survey(table, 6, 0, 1, NULL, texts), BL_BAD_ARGUMENT);
    assert_int_equal(bl_table_encode(table, 6, 0, 1, NULL, texts, features), BL_BAD_DATA);
    assert_int_equal(bl_table_error_cell(table), 3);
    assert_contains(bl_table_error(table), "four");
    bl_table_destroy(table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_are_told_by_their_names_and_values),
        cmocka_unit_test(cells_are_read_as_people_type_them),
        cmocka_unit_test(numbers_held_as_text_encode_as_numbers_do),
        cmocka_unit_test(times_keep_their_differences_in_a_float),
        cmocka_unit_test(labels_merge_only_where_they_mean_one_class),
        cmocka_unit_test(faults_are_named_with_their_cell),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
