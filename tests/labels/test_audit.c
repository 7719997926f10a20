/* The audit finds changed labels whatever the classes' shapes, and flags little else. */
#include "support/support.h"

#include "core/random.h"

enum {
    ROWS = 600,
    WIDTH = 4
};

typedef struct drawn {
    float features[ROWS][WIDTH];
    int32_t truth[ROWS], labels[ROWS];
} drawn;

typedef int32_t (*rule)(const float *row);

static int32_t by_line(const float *row)
{
    return row[0] + row[1] > 0;
}

static int32_t by_circle(const float *row)
{
    return row[0] * row[0] + row[1] * row[1] < 0.6F;
}

static int32_t by_quadrant(const float *row)
{
    return (row[0] > 0) != (row[1] > 0);
}

static int32_t by_thirds(const float *row)
{
    return (row[0] > -0.33F) + (row[0] > 0.33F);
}

/* Every `period`th row gets the next class. */
static drawn draw(rule class_of, int32_t classes, int period)
{
    drawn made;
    uint64_t state = 7;
    for (int i = 0; i < ROWS; i++) {
        for (int j = 0; j < WIDTH; j++)
            made.features[i][j] = (float)random_signed(&state);
        made.truth[i] = class_of ? class_of(made.features[i]) : random_signed(&state) > 0;
        made.labels[i] = (made.truth[i] + (period && i % period == 0)) % classes;
    }
    return made;
}

static bl_audit *audit_of(const drawn *rows, int32_t classes, int64_t doubted, int64_t trusted)
{
    bl_audit *audit = bl_audit_create();
    assert_int_equal(bl_audit_lend(audit, ROWS, WIDTH, *rows->features), BL_OK);
    assert_int_equal(bl_audit_run(audit, rows->labels, classes, doubted, trusted), BL_OK);
    return audit;
}

/* The rows whose suggestion is not their true class. */
static int count_misses(const bl_audit *audit, const drawn *rows, int first)
{
    int misses = 0;
    for (int i = first; i < ROWS; i++)
        misses += bl_audit_suggestions(audit)[i] != rows->truth[i];
    return misses;
}

TEST(most_wrong_labels_are_mended_and_right_ones_kept)
{
    const rule rules[] = {by_line, by_circle, by_quadrant};
    for (int i = 0; i < 2 * COUNT(rules); i++) {
        const drawn rows = draw(rules[i / 2], 2, i % 2 ? 6 : 0);
        bl_audit *audit = audit_of(&rows, 2, ROWS, 0);
        assert_in_range(count_misses(audit, &rows, 0), 0, i % 2 ? ROWS / 6 / 4 : 2);
        assert_contains(bl_audit_note(audit, 0), bl_audit_model(audit));
        assert_null(bl_audit_warning(audit, 0));
        bl_audit_destroy(audit);
    }
}

TEST(the_confusions_are_estimated)
{
    const drawn rows = draw(by_thirds, 3, 4);
    bl_audit *audit = audit_of(&rows, 3, ROWS, 0);
    for (int32_t truth = 0; truth < 3; truth++) {
        assert_true(fabs(bl_audit_confusion(audit, truth, (truth + 1) % 3) - 0.25) < 0.07);
        assert_true(bl_audit_confusion(audit, truth, (truth + 2) % 3) < 0.03);
    }
    assert_true(isnan(bl_audit_confusion(audit, 0, 3)));
    bl_audit_destroy(audit);
}

TEST(pure_noise_gets_a_warning_and_no_flag)
{
    const drawn rows = draw(NULL, 2, 0);
    bl_audit *audit = audit_of(&rows, 2, ROWS - 60, 60);
    assert_string_equal(bl_audit_model(audit), "none");
    assert_contains(bl_audit_warning(audit, 0), "better than guessing");
    for (int i = 0; i < ROWS; i++)
        assert_true(bl_audit_weights(audit)[i] == 1);
    bl_audit_destroy(audit);
}

TEST(units_tails_gaps_and_placeholders_do_no_harm)
{
    drawn rows = draw(by_thirds, 3, 6);
    for (int i = 0; i < ROWS; i++) {
        rows.features[i][0] = i == 5 ? -9999 : 1e-3F * rows.features[i][0];
        rows.features[i][1] = expf(12 * rows.features[i][1]);
        rows.features[i][2] = i % 5 ? rows.features[i][2] : NAN;
        rows.features[i][3] = 7;
    }
    bl_audit *audit = audit_of(&rows, 3, ROWS, 0);
    assert_in_range(count_misses(audit, &rows, 0), 0, 10);
    for (int i = 0; i < 2 * WIDTH; i++) {
        const double found = bl_audit_placeholder(audit, i / 2, i % 2);
        assert_true(i == 0 ? found == -9999 : isnan(found));
    }
    bl_audit_destroy(audit);
}

TEST(trusted_rows_stand_and_unlabelled_ones_get_a_class)
{
    const drawn rows = draw(by_line, 2, 50);
    bl_audit *audit = audit_of(&rows, 2, 400, 100);
    assert_true(bl_audit_weights(audit)[450] == 1);
    assert_int_equal(bl_audit_suggestions(audit)[450], rows.labels[450]);
    assert_in_range(count_misses(audit, &rows, 500), 0, 4);
    bl_audit_destroy(audit);
}

TEST(a_class_of_one_row_is_a_slip)
{
    drawn rows = draw(by_line, 2, 0);
    rows.labels[9] = 2;
    bl_audit *audit = audit_of(&rows, 3, ROWS, 0);
    assert_true(bl_audit_weights(audit)[9] < 0.5);
    assert_int_equal(count_misses(audit, &rows, 0), 0);
    bl_audit_destroy(audit);
}

/* Each row has words of its class, and as many of any. */
TEST(wide_sparse_rows_are_judged)
{
    enum {
        WORDS = 12,
        COLUMNS = 5000
    };
    static int32_t indices[ROWS * WORDS];
    static float counts[ROWS * WORDS];
    int64_t starts[ROWS + 1] = {0};
    const drawn rows = draw(by_thirds, 3, 6);
    uint64_t seed = 1;
    for (int at = 0; at < ROWS * WORDS; at++) {
        const int32_t word = (int32_t)(random_bits(&seed) % COLUMNS);
        indices[at] = at % 2 ? word : 3 * (word % 40) + rows.truth[at / WORDS];
        counts[at] = 1;
        starts[at / WORDS + 1] = at + 1;
    }
    bl_audit *audit = bl_audit_create();
    assert_int_equal(bl_audit_lend_csr(audit, ROWS, COLUMNS, starts, indices, counts), BL_OK);
    assert_int_equal(bl_audit_run(audit, rows.labels, 3, ROWS, 0), BL_OK);
    assert_in_range(count_misses(audit, &rows, 0), 0, 6);
    bl_audit_destroy(audit);
}

TEST(tiny_tables_end_with_an_answer)
{
    const drawn rows = draw(by_line, 2, 0);
    bl_audit *audit = bl_audit_create();
    for (int count = 1; count < 12; count++) {
        assert_int_equal(bl_audit_lend(audit, count, WIDTH, *rows.features), BL_OK);
        assert_int_equal(bl_audit_run(audit, rows.labels, 2, count, 0), BL_OK);
        for (int i = 0; i < count; i++)
            assert_true(bl_audit_weights(audit)[i] >= 0.5);
    }
    bl_audit_destroy(audit);
}

static int count_down(void *left)
{
    return --*(int *)left < 0;
}

TEST(faults_are_named_and_a_poll_interrupts)
{
    drawn rows = draw(by_thirds, 3, 0);
    bl_audit *audit = bl_audit_create();
    assert_int_equal(bl_audit_run(audit, rows.labels, 3, ROWS, 0), BL_BAD_ARGUMENT);
    assert_int_equal(bl_audit_set(audit, "lr", "1"), BL_BAD_OPTION);
    assert_int_equal(bl_audit_set(audit, "threads", "some"), BL_BAD_OPTION);
    assert_int_equal(bl_audit_lend(audit, ROWS, WIDTH, *rows.features), BL_OK);
    assert_int_equal(bl_audit_run(audit, rows.labels, 3, ROWS, 1), BL_BAD_SHAPE);
    assert_int_equal(bl_audit_run(audit, rows.labels, 2, ROWS, 0), BL_BAD_DATA);
    assert_contains(bl_audit_error(audit), "has the label 2");
    for (int polls = 0; polls < 130; polls += 40) {
        int left = polls;
        bl_audit_set_poll(audit, count_down, &left);
        assert_int_equal(bl_audit_run(audit, rows.labels, 3, ROWS, 0), BL_INTERRUPTED);
        assert_null(bl_audit_weights(audit));
    }
    rows.features[3][2] = INFINITY;
    assert_int_equal(bl_audit_lend(audit, ROWS, WIDTH, *rows.features), BL_BAD_DATA);
    assert_contains(bl_audit_error(audit), "row 3, column 2");
    bl_audit_destroy(audit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(most_wrong_labels_are_mended_and_right_ones_kept),
        cmocka_unit_test(the_confusions_are_estimated),
        cmocka_unit_test(pure_noise_gets_a_warning_and_no_flag),
        cmocka_unit_test(units_tails_gaps_and_placeholders_do_no_harm),
        cmocka_unit_test(trusted_rows_stand_and_unlabelled_ones_get_a_class),
        cmocka_unit_test(a_class_of_one_row_is_a_slip),
        cmocka_unit_test(wide_sparse_rows_are_judged),
        cmocka_unit_test(tiny_tables_end_with_an_answer),
        cmocka_unit_test(faults_are_named_and_a_poll_interrupts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
