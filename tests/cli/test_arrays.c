/* NumPy files of any number type and order give the same examples. */
#include "harness.h"

#include "data/dataset.h"
#include "files/npy_element.h"
#include "files/npz.h"
#include "program.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The features are [[1, 2], [3, 0], [0, 1]], and the labels [0, 1, 0]. */
static const uint8_t plain[] = {1, 2, 3, 0, 0, 1};
static const npy_array features = {"|u1", false, 2, {3, 2}, plain, 6};
static const npy_array labels = {"|b1", false, 1, {3}, "\0\1\0", 3};

static void save(const char *path, npy_array array)
{
    size_t size;
    void *bytes = npy_encode(&array, &size);
    write_bytes(path, bytes, size);
    free(bytes);
}

static void save_archive(const npz_member *members, size_t count)
{
    size_t size;
    void *bytes = npz_encode(members, count, &size);
    write_bytes("set.npz", bytes, size);
    free(bytes);
}

static void assert_reads_as_plain(const char *path, const char *labels_path)
{
    const source_request set = {path, labels_path, "labels", NULL, "utf-8", NULL};
    dataset data;
    assert_true(dataset_read(&data, &(dataset_request){.sets = {set, set}}));
    assert_int_equal(data.sets[TRAIN_SET].count, 3);
    assert_int_equal(data.all.width, 2);
    assert_memory_equal(data.all.labels, ((int32_t[]){0, 1, 0}), 3 * sizeof(int32_t));
    for (int i = 0; i < 6; i++)
        assert_near(data.scales[i % 2].centre + data.scales[i % 2].scale * data.all.features[i],
                    plain[i], 1e-6);
    dataset_release(&data);
}

static void types_and_orders_read_alike(void **state)
{
    (void)state;
    const npy_array forms[] = {
        features,
        {"|i1", true, 2, {3, 2}, "\1\3\0\2\0\1", 6},
        {">i2", false, 2, {3, 2}, "\0\1\0\2\0\3\0\0\0\0\0\1", 12},
        {"<u2", false, 3, {3, 1, 2}, "\1\0\2\0\3\0\0\0\0\0\1\0", 12},
        {">f2", false, 2, {3, 2}, "\x3C\0\x40\0\x42\0\0\0\0\0\x3C\0", 12},
        {"=f4", true, 2, {3, 2}, (float[]){1, 3, 0, 2, 0, 1}, 24},
        {NPY_INT64, false, 2, {3, 2}, (int64_t[]){1, 2, 3, 0, 0, 1}, 48},
        {NPY_DOUBLE, false, 2, {3, 2}, (double[]){1, 2, 3, 0, 0, 1}, 48},
    };
    save("y.npy", labels);
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        save("x.npy", forms[i]);
        assert_reads_as_plain("x.npy", "y.npy");
    }
}

static void labels_come_in_every_usual_form(void **state)
{
    (void)state;
    save("x.npy", features);
    save("y.npy", (npy_array){"|S3", false, 1, {3}, "catdogcat", 9});
    assert_reads_as_plain("x.npy", "y.npy");
    save("y.npy", (npy_array){"|u1", false, 2, {3, 2}, "\1\0\0\1\1\0", 6});
    assert_reads_as_plain("x.npy", "y.npy");
    write_text("y.csv", "kind\n7\n10\n7.0\n");
    assert_reads_as_plain("x.npy", "y.csv");
    save("both.npy", (npy_array){"|u1", false, 2, {3, 3}, "\1\2\0\3\0\1\0\1\0", 9});
    assert_reads_as_plain("both.npy", NULL);
    save_archive((npz_member[]){{"arr_0", labels}, {"arr_1", features}}, 2);
    assert_reads_as_plain("set.npz", NULL);
    save_archive((npz_member[]){{"ids", labels}, {"Y", labels}, {"X", features}}, 3);
    assert_reads_as_plain("set.npz", NULL);
    assert_reads_as_plain("set.npz:X", "set.npz:ids");
}

static void faults_are_named(void **state)
{
    (void)state;
    const char *line =
        "clean --train x.npy --train-labels y.npy --valid x.npy --valid-labels y.npy";
    save("x.npy", features);
    save("y.npy", (npy_array){"|u1", false, 1, {2}, "\0\1", 2});
    assert_refused(line, "x.npy has 3 rows, but y.npy has 2 labels");
    save("y.npy", labels);
    save("x.npy", (npy_array){"|u1", false, 2, {3, 1000000000000}, plain, 6});
    assert_refused(line, "x.npy");
    save("x.npy", (npy_array){"<c8", false, 1, {3}, (double[3]){0}, 24});
    assert_refused(line, "complex");
    save_archive((npz_member[]){{"a", labels}, {"b", labels}, {"c", features}}, 3);
    assert_refused("clean --train set.npz --valid set.npz", "FILE:NAME");
}

static void assert_text(npy_array array, const char *expected)
{
    const npy_element form = npy_element_of(&array);
    char *text = npy_text_at(&array, &form, 0, "latin1");
    assert_string_equal(text ? text : "no text", expected);
    free(text);
}

static void text_becomes_utf8_in_any_locale(void **state)
{
    (void)state;
    assert_text((npy_array){"=U4", false, 0, {0}, U"é猫🐈", 16}, "é猫🐈");
    assert_text((npy_array){"|S2", false, 0, {0}, "\xE9\xE8", 2}, "éè");
    assert_text((npy_array){">U1", false, 0, {0}, "\0\0\xD8\0", 4}, "no text");
}

enum {
    LARGE = 3 << 20
};

static void a_large_member_is_read_whole(void **state)
{
    (void)state;
    uint8_t *bytes = allocate(LARGE, 1);
    for (int i = 0; i < LARGE; i++)
        bytes[i] = (uint8_t)(i % 251);
    save_archive(&(npz_member){"x", {"|u1", false, 1, {LARGE}, bytes, LARGE}}, 1);
    npz_reader *archive = npz_open("set.npz", 0);
    npy_array array;
    assert_true(npz_read(archive, "x", &array));
    assert_int_equal(array.size, LARGE);
    assert_memory_equal(array.data, bytes, LARGE);
    npz_close(archive);
    free(bytes);
}

/* Each file is damaged far behind its header, which a reader that went on would report instead. */
static void a_false_header_ends_the_reading(void **state)
{
    (void)state;
    void *zeros = allocate(LARGE, 1);
    const int64_t lengths[] = {6, INT64_C(1) << 40};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        const npy_array array = {"|u1", false, 1, {lengths[i]}, zeros, LARGE};
        struct stat whole;
        save("x.npy.gz", array);
        assert_int_equal(stat("x.npy.gz", &whole), 0);
        assert_int_equal(truncate("x.npy.gz", whole.st_size / 2), 0);
        assert_refused("clean --train x.npy.gz --valid x.npy.gz", "its shape");

        size_t size;
        char *packed = npz_encode(&(npz_member){"x", array}, 1, &size);
        packed[size / 2] = 1;
        write_bytes("set.npz", packed, size);
        free(packed);
        assert_refused("clean --train set.npz --valid set.npz", "its shape");
    }
    free(zeros);
}

TEST(a_member_may_have_a_colon_in_its_name)
{
    save_archive((npz_member[]){{"dense:0", features}, {"y", labels}}, 2);
    assert_reads_as_plain("set.npz", NULL);
    assert_reads_as_plain("set.npz:dense:0", "set.npz:y");
}

TEST(one_set_may_hold_its_labels_in_its_last_column)
{
    const source_request sets[] = {{"set.npz", NULL, "", NULL, "utf-8", NULL},
                                   {"whole.npy", NULL, "", NULL, "utf-8", NULL}};
    save_archive((npz_member[]){{"x", features}, {"y", labels}}, 2);
    save("whole.npy",
         (npy_array){"|u1", false, 2, {3, 3}, (uint8_t[]){1, 2, 0, 3, 0, 1, 0, 1, 0}, 9});
    for (int first = 0; first < 2; first++) {
        dataset data;
        assert_true(dataset_read(&data, &(dataset_request){.sets = {sets[first], sets[!first]}}));
        assert_int_equal(data.all.width, 2);
        assert_memory_equal(data.all.features, data.all.features + 6, 6 * sizeof(float));
        assert_memory_equal(data.all.labels, ((int32_t[]){0, 1, 0, 0, 1, 0}), 6 * sizeof(int32_t));
        dataset_release(&data);
    }
}

TEST(labels_of_64_bits_stay_apart)
{
    const int64_t first = INT64_C(1) << 60;
    save("x.npy", features);
    save("y.npy", (npy_array){NPY_INT64, false, 1, {3}, (int64_t[]){first, first + 1, first}, 24});
    assert_reads_as_plain("x.npy", "y.npy");
}

TEST(byte_strings_have_one_encoding)
{
    save("x.npy", features);
    save("y.npy", (npy_array){"|S3", false, 1, {3}, "\xC3\xA9\0\xE9t\xE9\xC3\xA9\0", 9});
    assert_refused("clean --train x.npy --train-labels y.npy",
                   "y.npy: row 2, column 1: these bytes are not text in UTF-8");
    const source_request set = {"x.npy", "y.npy", .encoding = "windows-1252"};
    dataset data;
    assert_true(dataset_read(&data, &(dataset_request){.sets = {set}}));
    assert_string_equal(data.classes.items[data.all.labels[0]], "Ã©");
    assert_string_equal(data.classes.items[data.all.labels[1]], "été");
    dataset_release(&data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_member_may_have_a_colon_in_its_name),
        scratch_test(one_set_may_hold_its_labels_in_its_last_column),
        scratch_test(labels_of_64_bits_stay_apart),
        scratch_test(byte_strings_have_one_encoding),
        scratch_test(types_and_orders_read_alike),
        scratch_test(labels_come_in_every_usual_form),
        scratch_test(faults_are_named),
        scratch_test(text_becomes_utf8_in_any_locale),
        scratch_test(a_large_member_is_read_whole),
        scratch_test(a_false_header_ends_the_reading),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
