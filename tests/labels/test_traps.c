/* Copies, leaking columns, overlap and the order of the rows do not mislead the audit. */
#include "support/support.h"

#include "core/random.h"

enum {
    ROWS = 300,
    MOST_ROWS = 1200,
    WIDTH = 6,
    LAST = WIDTH - 1,
    PERIOD = 10,
    WRONG = ROWS / PERIOD
};

typedef struct drawn {
    int count;
    int32_t classes;
    float features[MOST_ROWS][WIDTH];
    int32_t truth[MOST_ROWS], labels[MOST_ROWS];
} drawn;

static float bell(uint64_t *state)
{
    return (float)(random_signed(state) + random_signed(state) + random_signed(state));
}

/* Three clouds so many deviations apart. Every `period`th row gets the next class. */
static drawn draw(float distance, int period, uint64_t seed)
{
    drawn made = {ROWS, .classes = 3};
    for (int i = 0; i < ROWS; i++) {
        made.truth[i] = i % 3;
        made.labels[i] = (i + (period && i % period == 0)) % 3;
        for (int j = 0; j < WIDTH; j++)
            made.features[i][j] = bell(&seed) + (j == made.truth[i] ? distance / sqrtf(2) : 0);
    }
    return made;
}

static void add_copies(drawn *rows, int count, float noise)
{
    uint64_t state = 3;
    for (int i = 0; i < count; i++, rows->count++) {
        rows->truth[rows->count] = rows->truth[i % ROWS];
        rows->labels[rows->count] = rows->labels[i % ROWS];
        for (int j = 0; j < WIDTH; j++)
            rows->features[rows->count][j] = rows->features[i % ROWS][j] + noise * bell(&state);
    }
}

static bl_audit *audit_of(const drawn *rows)
{
    bl_audit *audit = bl_audit_create();
    assert_int_equal(bl_audit_lend(audit, rows->count, WIDTH, *rows->features), BL_OK);
    assert_int_equal(bl_audit_run(audit, rows->labels, rows->classes, rows->count, 0), BL_OK);
    return audit;
}

static int count_misses(const bl_audit *audit, const drawn *rows)
{
    int misses = 0;
    for (int i = 0; i < rows->count; i++)
        misses += bl_audit_suggestions(audit)[i] != rows->truth[i];
    return misses;
}

/* What the audit misses of a table with no trap. Without its guards, a trap makes it miss all. */
static int plain_misses(void)
{
    const drawn rows = draw(7, PERIOD, 1);
    bl_audit *audit = audit_of(&rows);
    const int misses = count_misses(audit, &rows);
    bl_audit_destroy(audit);
    assert_in_range(misses, 0, WRONG / 3);
    return misses;
}

TEST(copies_and_near_copies_do_not_vouch_for_each_other)
{
    const float noises[] = {0, 0.001F, 0.03F};
    const int plain = plain_misses();
    for (int n = 0; n < COUNT(noises); n++) {
        drawn rows = draw(7, PERIOD, 1);
        add_copies(&rows, 2 * ROWS, noises[n]);
        bl_audit *audit = audit_of(&rows);
        assert_in_range(count_misses(audit, &rows), 0, 3 * (plain + 1));
        int found = 0;
        for (int i = 0; i < rows.count; i++)
            found += bl_audit_originals(audit)[i] == i % ROWS;
        assert_in_range(found, rows.count - 6, rows.count);
        assert_true(bl_audit_stat(audit, BL_AUDIT_ACCURACY) < 0.91);
        bl_audit_destroy(audit);
    }
}

TEST(copies_whose_labels_disagree_are_reported)
{
    drawn rows = draw(7, 0, 1);
    add_copies(&rows, 20, 0);
    rows.labels[ROWS + 4] = 0;
    bl_audit *audit = audit_of(&rows);
    assert_int_equal(count_misses(audit, &rows), 0);
    assert_int_equal(bl_audit_originals(audit)[ROWS + 4], 4);
    assert_contains(bl_audit_note(audit, 2), "disagree within 1 group");
    bl_audit_destroy(audit);
}

TEST(rows_that_are_alike_by_chance_are_no_copies)
{
    drawn rows = draw(7, PERIOD, 1);
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < WIDTH; j++)
            rows.features[i][j] = rows.features[i][j] > (j < 3 ? 2.5F : 0) ? 1 : 0;
    bl_audit *audit = audit_of(&rows);
    assert_in_range(count_misses(audit, &rows), 0, 6);
    for (int i = 0; i < ROWS; i++)
        assert_int_equal(bl_audit_originals(audit)[i], i);
    bl_audit_destroy(audit);
}

TEST(a_column_is_left_out_if_it_follows_the_labels_and_kept_if_it_follows_the_truth)
{
    const int plain = plain_misses();
    for (int leaks = 0; leaks < 2; leaks++) {
        drawn rows = draw(7, PERIOD, 1);
        for (int i = 0; i < ROWS; i++)
            rows.features[i][LAST] = (float)(ROWS * (leaks ? rows.labels : rows.truth)[i] + i);
        bl_audit *audit = audit_of(&rows);
        assert_in_range(count_misses(audit, &rows), 0, plain + 1);
        for (int j = 0; j < WIDTH; j++)
            assert_int_equal(bl_audit_is_leak(audit, j), leaks && j == LAST);
        assert_int_equal(bl_audit_find_leaks(audit, rows.labels, 3, ROWS, 0), BL_OK);
        assert_int_equal(bl_audit_is_leak(audit, LAST), leaks);
        if (leaks)
            assert_contains(bl_audit_note(audit, 0), "column 5");
        bl_audit_destroy(audit);
    }
}

TEST(clean_classes_that_overlap_get_few_flags)
{
    for (int seed = 0; seed < 6; seed++) {
        const drawn rows = draw(0.5F * (float)(1 + seed % 3), 0, (uint64_t)seed);
        bl_audit *audit = audit_of(&rows);
        assert_in_range(count_misses(audit, &rows), 0, 3 * ROWS / 100 - 1);
        bl_audit_destroy(audit);
    }
}

TEST(two_clean_classes_that_overlap_beside_a_plain_one_get_few_flags)
{
    for (int seed = 0; seed < 6; seed++) {
        drawn rows = draw(0.5F * (float)(seed % 3), 0, (uint64_t)seed);
        for (int i = 2; i < ROWS; i += 3)
            rows.features[i][LAST] += 8;
        bl_audit *audit = audit_of(&rows);
        assert_in_range(count_misses(audit, &rows), 0, 3 * ROWS / 100 - 1);
        assert_false(bl_audit_is_leak(audit, LAST));
        bl_audit_destroy(audit);
    }
}

TEST(the_order_of_the_rows_changes_no_bit)
{
    drawn rows = draw(3, PERIOD, 2);
    add_copies(&rows, 50, 0);
    drawn reversed = rows;
    for (int i = 0; i < rows.count; i++) {
        reversed.labels[i] = rows.labels[rows.count - 1 - i];
        for (int j = 0; j < WIDTH; j++)
            reversed.features[i][j] = rows.features[rows.count - 1 - i][j];
    }
    bl_audit *first = audit_of(&rows);
    bl_audit *second = audit_of(&reversed);
    assert_in_range(count_misses(first, &rows), 0, WRONG - 1);
    for (int i = 0; i < rows.count; i++)
        assert_true(bl_audit_weights(first)[i] == bl_audit_weights(second)[rows.count - 1 - i]);
    bl_audit_destroy(first);
    bl_audit_destroy(second);
}

TEST(hundreds_of_small_classes_are_judged)
{
    drawn rows = {MOST_ROWS, .classes = MOST_ROWS / 4};
    uint64_t seed = 1;
    for (int i = 0; i < MOST_ROWS; i++) {
        uint64_t centre = (uint64_t)i / 4;
        rows.truth[i] = i / 4;
        rows.labels[i] = (i / 4 + (i % 40 ? 0 : 7)) % rows.classes;
        for (int j = 0; j < WIDTH; j++)
            rows.features[i][j] = 6 * bell(&centre) + bell(&seed) / 2;
    }
    bl_audit *audit = audit_of(&rows);
    assert_in_range(count_misses(audit, &rows), 0, 4);
    bl_audit_destroy(audit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_and_near_copies_do_not_vouch_for_each_other),
        cmocka_unit_test(copies_whose_labels_disagree_are_reported),
        cmocka_unit_test(rows_that_are_alike_by_chance_are_no_copies),
        cmocka_unit_test(
            a_column_is_left_out_if_it_follows_the_labels_and_kept_if_it_follows_the_truth),
        cmocka_unit_test(clean_classes_that_overlap_get_few_flags),
        cmocka_unit_test(two_clean_classes_that_overlap_beside_a_plain_one_get_few_flags),
        cmocka_unit_test(the_order_of_the_rows_changes_no_bit),
        cmocka_unit_test(hundreds_of_small_classes_are_judged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
