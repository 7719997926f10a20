/* IDX folders as people have them, and broken ones. */
#include "harness.h"

#include <sys/stat.h>
#include <unistd.h>

#define IMAGES "data/train-images-idx3-ubyte.gz"
#define LABELS "data/train-labels-idx1-ubyte.gz"
#define T10K_IMAGES_FILE "data/t10k-images-idx3-ubyte.gz"
#define T10K_LABELS_FILE "data/t10k-labels-idx1-ubyte.gz"
#define CLEAN "clean --data data --method rhg -K 5 --iters 1"

static double upper_objective(void)
{
    json_t *lines = run_for_json(CLEAN);
    double upper = figure(lines, 0, "F");
    json_decref(lines);
    return upper;
}

static void unpacked_files_read_the_same(void **state)
{
    (void)state;
    double packed = upper_objective();
    write_images("data/train-images-idx3-ubyte", TRAIN_IMAGES, SIDE);
    assert_true(upper_objective() == packed);

    /* Some tools unpack each file into a folder of its name, with a dot in the file's. */
    assert_int_equal(unlink(LABELS), 0);
    assert_int_equal(mkdir("data/train-labels-idx1-ubyte", 0700), 0);
    write_labels("data/train-labels.idx1-ubyte", TRAIN_IMAGES, 0, CLASSES);
    assert_true(upper_objective() == packed);
}

static void labels_need_not_start_at_zero(void **state)
{
    (void)state;
    double from_zero = upper_objective();
    write_labels(LABELS, TRAIN_IMAGES, 7, CLASSES);
    write_labels(T10K_LABELS_FILE, T10K_IMAGES, 7, CLASSES);
    assert_true(upper_objective() == from_zero);
}

static void the_t10k_pair_is_optional_but_not_half_of_it(void **state)
{
    (void)state;
    assert_int_equal(unlink(T10K_LABELS_FILE), 0);
    assert_refused(CLEAN, "no t10k-labels-idx1-ubyte");
    assert_int_equal(unlink(T10K_IMAGES_FILE), 0);
    assert_contains(run_bilevel(CLEAN)->out, "150 for validation, 1200 for testing");
}

static void a_wrong_folder_is_named(void **state)
{
    (void)state;
    assert_refused("clean --data nowhere", "nowhere: No such file");
    assert_refused("clean --data .", "no train-images-idx3-ubyte");
    assert_refused("clean --data " IMAGES, "give the folder");
}

static void broken_headers_are_named(void **state)
{
    (void)state;
    static const struct {
        const char *bytes;
        size_t size;
        const char *cause;
    } cases[] = {
        {"", 0, "ends after 0 of the 4 bytes of its header"},
        {"<html>", 6, "not an IDX file"},
        {"\0\0\x0d\1", 4, "type 0x0d"},
        {"\0\0\x08\1\0\0", 6, "bytes of its shape"},
        {"\0\0\x08\1\0\0\0\0", 8, "empty"},
        {"\0\0\x08\2\0\1\0\0\xff\xff\xff\xff", 12, "past the limit"},
        {"\0\0\x08\1\0\0\0\3\1\2", 10, "ends after 2 of the 3 bytes of its elements"},
        {"\0\0\x08\1\0\0\0\1\1\2", 10, "longer than its header says"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_bytes(LABELS, cases[i].bytes, cases[i].size);
        assert_refused(CLEAN, cases[i].cause);
        assert_refused(CLEAN, LABELS);
    }
}

static void an_interrupted_download_is_named(void **state)
{
    (void)state;
    struct stat whole;
    assert_int_equal(stat(IMAGES, &whole), 0);
    assert_int_equal(truncate(IMAGES, whole.st_size - 4), 0);
    assert_refused(CLEAN, "damaged or incomplete");
    assert_int_equal(truncate(IMAGES, whole.st_size / 2), 0);
    assert_refused(CLEAN, "damaged or incomplete");
}

/* zlib fills a large read directly, and may then stop short of the checksum. */
static void a_large_file_needs_its_checksum_too(void **state)
{
    (void)state;
    struct stat whole;
    write_images(IMAGES, TRAIN_IMAGES, 2 * SIDE);
    assert_int_equal(stat(IMAGES, &whole), 0);
    assert_int_equal(truncate(IMAGES, whole.st_size - 6), 0);
    assert_refused(CLEAN, "damaged or incomplete");
}

static void files_that_do_not_match_are_named(void **state)
{
    (void)state;
    write_images(T10K_IMAGES_FILE, T10K_IMAGES, SIDE + 1);
    assert_refused(CLEAN, "16 pixels but the t10k images 25");
    write_labels(LABELS, TRAIN_IMAGES - 1, 0, CLASSES);
    assert_refused(CLEAN, "1500 train images but 1499 labels");
    write_images(LABELS, TRAIN_IMAGES, SIDE);
    assert_refused(CLEAN, "labels have 16 numbers each");
}

static void one_class_is_too_few(void **state)
{
    (void)state;
    write_labels(LABELS, TRAIN_IMAGES, 3, 1);
    write_labels(T10K_LABELS_FILE, T10K_IMAGES, 3, 1);
    assert_refused(CLEAN, "at least two classes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(unpacked_files_read_the_same),
        scratch_test(labels_need_not_start_at_zero),
        scratch_test(the_t10k_pair_is_optional_but_not_half_of_it),
        scratch_test(a_wrong_folder_is_named),
        scratch_test(broken_headers_are_named),
        scratch_test(an_interrupted_download_is_named),
        scratch_test(a_large_file_needs_its_checksum_too),
        scratch_test(files_that_do_not_match_are_named),
        scratch_test(one_class_is_too_few),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
