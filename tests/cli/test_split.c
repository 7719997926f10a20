/* The split: every example lands in one set, and only the stated labels change. */
#include "harness.h"

#include "clean/split.h"

#include <math.h>

enum {
    COUNT = 1000
};

/* The one feature of an example is its number, which also gives its true label. */
static examples numbered_examples(void)
{
    examples all = examples_create(COUNT, 1);
    all.classes = CLASSES;
    for (int i = 0; i < COUNT; i++) {
        all.features[i] = (float)i;
        all.labels[i] = i % CLASSES;
    }
    return all;
}

static void rows_keep_their_labels_unless_changed(void **state)
{
    (void)state;
    examples all = numbered_examples();
    split sets;
    assert_true(split_examples(&all, (split_request){300, 200, 0.4, 1, 0}, &sets));
    assert_int_equal(sets.changed, 120);
    assert_ptr_equal(sets.train.labels, all.labels);
    assert_ptr_equal(sets.valid.labels, all.labels + 300);
    assert_ptr_equal(sets.test.labels, all.labels + 500);
    assert_int_equal(sets.test.count, 500);

    float lowest = INFINITY;
    for (int i = 0; i < COUNT; i++)
        lowest = fminf(lowest, all.features[i]);
    int seen[COUNT] = {0};
    for (int i = 0; i < COUNT; i++) {
        long number = lroundf(all.features[i] - lowest);
        assert_int_equal(seen[number]++, 0);
        assert_int_equal(all.labels[i] != number % CLASSES, i < sets.changed);
    }
    examples_destroy(&all);
}

static void the_centre_is_that_of_the_training_and_validation_rows(void **state)
{
    (void)state;
    examples all = numbered_examples();
    split sets;
    assert_true(split_examples(&all, (split_request){30, 20, 0, 1, 0}, &sets));
    double sum = 0;
    for (int i = 0; i < 50; i++)
        sum += all.features[i];
    assert_true(fabs(sum / 50) < 1e-3);
    examples_destroy(&all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_keep_their_labels_unless_changed),
        cmocka_unit_test(the_centre_is_that_of_the_training_and_validation_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
