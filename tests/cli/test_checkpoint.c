/* Checkpoint files that fit a run, and those that do not. */
#include "drawings.h"
#include "harness.h"

#include "files/npz.h"
#include "program.h"
#include "run/checkpoint.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define CLEAN "clean --data data --method bda -K 5 --iters 2 --quiet --out run"
#define SAVED "run/bda-K5.npz"

static void assert_not_resumed(const char *command, const char *cause)
{
    char *line = format_text("%s --resume --json", command);
    assert_refused(line, cause);
    free(line);
}

static size_t size_of(const char *path)
{
    struct stat info;
    assert_int_equal(stat(path, &info), 0);
    return (size_t)info.st_size;
}

static void copy_file(const char *from, const char *to)
{
    char *bytes = read_file(from);
    write_bytes(to, bytes, size_of(from));
    free(bytes);
}

static void the_stored_sample_of_version_1_resumes(void **state)
{
    (void)state;
    copy_file("samples/version-1.blp", "sample.blp");
    json_t *whole = run_for_json("solve sample.blp --out run --iters 8");
    copy_file("samples/version-1.npz", SAVED);
    const outcome *run = run_bilevel("solve sample.blp --out run --iters 8 --resume --json");
    assert_contains(run->err, "resumes from iteration 3");
    json_t *resumed = parse_lines(run->out);
    assert_near(element(resumed, 0, "x", 0), element(whole, 0, "x", 0), 1e-12);
    json_decref(whole);
    json_decref(resumed);
}

/* Both are of two-scales.blp by BDA with no K given, after one step. K was 1000 in the first. */
static void samples_with_the_default_K_resume_as_they_began(void **state)
{
    (void)state;
    static const struct {
        const char *sample, *saved, *same_as;
    } cases[] = {
        {"samples/default-K-1.npz", "old/bda-K1000.npz", "-K 1000"},
        {"samples/progress-2.npz", "old/bda-Kauto.npz", ""},
    };
    assert_int_equal(mkdir("old", 0700), 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *line = format_text("solve samples/two-scales.blp --method bda %s", cases[i].same_as);
        json_t *whole = run_for_json(line);
        copy_file(cases[i].sample, cases[i].saved);
        const outcome *run =
            run_bilevel("solve samples/two-scales.blp --method bda --out old --resume --json");
        assert_contains(run->err, "resumes from iteration 1");
        json_t *resumed = parse_lines(run->out);
        assert_near(element(resumed, 0, "x", 1), element(whole, 0, "x", 1), 1e-7);
        assert_int_equal(remove(cases[i].saved), 0);
        json_decref(whole);
        json_decref(resumed);
        free(line);
    }
}

#define COLOURS                                                                                \
    "clean --train samples/labels/colours-train.csv --valid samples/labels/colours-valid.csv " \
    "--method bda --iters 5"

/* Both are after two steps. Version 2 numbered the categories as they came, and 3 sorts them. */
TEST(samples_of_a_table_with_categories_resume)
{
    json_t *whole = run_for_json(COLOURS);
    assert_int_equal(mkdir("old", 0700), 0);
    for (int version = 2; version <= 3; version++) {
        copy_file(version == 2 ? "samples/colours-2.npz" : "samples/colours-3.npz",
                  "old/bda-K50.npz");
        const outcome *run = run_bilevel(COLOURS " --out old --resume --json");
        assert_contains(run->err, "resumes from iteration 2");
        assert_int_equal(strstr(run->err, "by other rules") != NULL, version == 2);
        json_t *resumed = parse_lines(run->out);
        assert_near(figure(resumed, 0, "F"), figure(whole, 0, "F"), 1e-4);
        json_decref(resumed);
    }
    json_decref(whole);
}

#define FEWSHOT                                                            \
    "fewshot --data drawings --ways 3 --iters 2 --episodes 3 --dtype f64 " \
    "--method bda,maml,reptile --out run"

/* A network is too large to store, so the sample is the settings that version 0.1 wrote for this
 * command. The figures are its too. */
static void few_shot_checkpoints_of_version_1_keep_their_recipe(void **state)
{
    (void)state;
    const char *const paths[] = {SAVED, "run/maml-K1.npz", "run/reptile-K5.npz"};
    write_drawings("drawings", 16, 5);
    json_t *made = run_for_json(FEWSHOT " --recipe 1");
    assert_near(figure(made, 0, "F"), 0.262160762379235, 1e-9);
    assert_near(figure(made, 1, "F"), 0.628815740599180, 1e-9);
    char *sample = read_file("samples/fewshot-1.jsonl");
    json_t *settings = parse_lines(sample);
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        checkpoint saved;
        assert_null(checkpoint_read(&saved, paths[i]));
        json_decref(saved.settings);
        saved.settings = json_incref(json_array_get(settings, i));
        assert_int_equal(checkpoint_write(&saved, paths[i]), 0);
        checkpoint_release(&saved);
    }
    json_t *resumed = run_for_json(FEWSHOT " --resume");
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        assert_near(figure(resumed, i, "F"), figure(made, i, "F"), 1e-12);
    write_drawings("support", 2, 1);
    write_drawing("query.png", 1, 9);
    json_t *labels = run_for_json("classify --model run/maml-K1.npz --support support query.png");
    assert_near(figure(labels, 0, "probability"), 0.550487433103640, 1e-9);
    json_decref(labels);
    json_decref(resumed);
    json_decref(settings);
    json_decref(made);
    free(sample);
}

static void other_settings_are_refused_by_name(void **state)
{
    (void)state;
    json_decref(run_for_json(CLEAN));
    assert_not_resumed(CLEAN " --lr 0.1", "--lr is 0.3 there and 0.1 here");
    assert_not_resumed(
        CLEAN " --seed 4 --train-rows 100",
        ": --train-rows is not set there and 100 here; --seed is 0 there and 4 here\n");
    assert_not_resumed(CLEAN " --iters 1", "has taken 2 steps");
    assert_not_resumed("solve problems/lasso.blp --method bda -K 5 --out run",
                       "it comes from `bilevel clean`");
    assert_refused("clean --data data --resume", "needs --out");
    json_decref(run_for_json(CLEAN " --resume --lr 3e-1 --optimizer ADAM"));
}

static void data_is_known_by_its_content(void **state)
{
    (void)state;
    json_decref(run_for_json(CLEAN));
    assert_int_equal(rename("data", "moved"), 0);
    json_decref(run_for_json(CLEAN " --data moved --resume"));
    write_labels("moved/t10k-labels-idx1-ubyte.gz", T10K_IMAGES, 0, CLASSES - 1);
    assert_not_resumed(CLEAN " --data moved", "other data");
}

static void each_problem_file_has_its_own_checkpoint(void **state)
{
    (void)state;
    const char *line = "solve problems/problem1.blp problems/problem2.blp -K 5 --iters 1 --out run "
                       "--resume --method bda";
    json_decref(run_for_json(line));
    assert_contains(run_bilevel(line)->err, "run/2-bda-K5.npz has finished");
    assert_not_resumed("solve problems/problem2.blp problems/problem1.blp -K 5 --iters 1 --out run "
                       "--method bda",
                       "other data");
}

static void write_version(npy_array version)
{
    size_t size;
    void *bytes = npz_encode(&(npz_member){"version", version}, 1, &size);
    write_bytes(SAVED, bytes, size);
    free(bytes);
}

static void damaged_files_are_explained(void **state)
{
    (void)state;
    json_decref(run_for_json(CLEAN));
    const size_t size = size_of(SAVED);
    char *bytes = read_file(SAVED);
    write_bytes(SAVED, bytes, size / 2);
    assert_not_resumed(CLEAN, "cut short");
    write_text(SAVED, "");
    assert_not_resumed(CLEAN, "cannot resume from " SAVED);
    bytes[size / 2] ^= 1;
    write_bytes(SAVED, bytes, size);
    assert_not_resumed(CLEAN, "it is damaged");
    free(bytes);

    write_version(npy_integer(&(int64_t){99}));
    assert_not_resumed(CLEAN, "format version 99");
    write_version(npy_integer(&(int64_t){1}));
    assert_not_resumed(CLEAN, "no array \"settings\"");
    write_version(npy_text("1"));
    assert_not_resumed(CLEAN, "wrong type");
}

static void absurd_sizes_are_refused(void **state)
{
    (void)state;
    assert_int_equal(mkdir("run", 0700), 0);
    /* The product of this shape wraps around to the true size. */
    npy_array huge = npy_integer(&(int64_t){1});
    huge.rank = 1;
    huge.shape[0] = (INT64_C(1) << 61) + 1;
    write_version(huge);
    assert_not_resumed(CLEAN, "its shape does not match its size");

    /* The top byte of the unpacked size, in the archive's directory. */
    const size_t size = size_of(SAVED);
    char *bytes = read_file(SAVED);
    char *entry = bytes;
    while (memcmp(entry, "PK\1\2", 4) != 0)
        entry++;
    entry[27] = 0x7f;
    write_bytes(SAVED, bytes, size);
    assert_not_resumed(CLEAN, "too large");
    free(bytes);
}

static void arrays_that_do_not_fit_the_problem_are_refused(void **state)
{
    (void)state;
    json_decref(run_for_json(CLEAN));
    checkpoint saved;
    assert_null(checkpoint_read(&saved, SAVED));
    int64_t *const lengths[] = {saved.x.shape, saved.progress.shape, saved.history.shape,
                                saved.history.shape + 1};
    const char *const causes[] = {"x has", "the progress has", "its history", "its history"};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        --*lengths[i];
        assert_int_equal(checkpoint_write(&saved, SAVED), 0);
        assert_not_resumed(CLEAN, causes[i]);
        ++*lengths[i];
    }
    checkpoint_release(&saved);
}

static void no_part_of_an_npy_file_passes_for_the_whole(void **state)
{
    (void)state;
    const double numbers[] = {1, 2, 3, 4, 5, 6};
    npy_array array = npy_doubles(numbers, 2, (int64_t[]){2, 3});
    size_t size;
    void *bytes = npy_encode(&array, &size);
    for (size_t cut = 0; cut < size; cut++)
        assert_non_null(npy_decode(bytes, cut, &array));
    assert_null(npy_decode(bytes, size, &array));
    assert_int_equal(array.shape[1], 3);
    assert_memory_equal(array.data, numbers, sizeof numbers);
    free(bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_stored_sample_of_version_1_resumes),
        scratch_test(samples_with_the_default_K_resume_as_they_began),
        scratch_test(samples_of_a_table_with_categories_resume),
        scratch_test(few_shot_checkpoints_of_version_1_keep_their_recipe),
        scratch_test(other_settings_are_refused_by_name),
        scratch_test(data_is_known_by_its_content),
        scratch_test(each_problem_file_has_its_own_checkpoint),
        scratch_test(damaged_files_are_explained),
        scratch_test(absurd_sizes_are_refused),
        scratch_test(arrays_that_do_not_fit_the_problem_are_refused),
        cmocka_unit_test(no_part_of_an_npy_file_passes_for_the_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
