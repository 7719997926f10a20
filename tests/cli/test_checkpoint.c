/* Checkpoint files that fit a run, and those that do not. */
#include "drawings.h"
#include "harness.h"

#include "files/npz.h"
#include "program.h"
#include "run/checkpoint.h"

#include <math.h>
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
            run_bilevel("solve samples/two-scales.blp --iters 1000 --out old --resume --json");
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

/* Of version-2.blp, in the middle of a search: by version 0.2, and with named sections. */
TEST(samples_of_a_search_show_their_result_again_or_go_on)
{
    assert_int_equal(mkdir("old", 0700), 0);
    for (int i = 0; i < 2; i++) {
        copy_file(i ? "samples/search-4.npz" : "samples/search-2.npz", "old/auto-Kauto.npz");
        json_t *again = run_for_json("solve samples/version-2.blp --out old --resume");
        json_t *further = run_for_json("solve samples/version-2.blp --out old --resume --iters 99");
        assert_near(figure(again, 0, "iterations"), 25, 0);
        assert_near(figure(again, 0, "F"), 4.5, 1e-6);
        assert_near(figure(further, 0, "F"), 4.5, 1e-6);
        assert_near(figure(further, 0, "F_bound"), 4.5, 1e-6);
        json_decref(again);
        json_decref(further);
    }
}

/* Versions 0.1 and 0.2 wrote these, and gave these figures. The first two have the plain shape. */
TEST(stored_networks_classify_and_score_as_they_did)
{
    static const struct {
        const char *sample, *saved;
        double probability, loss; /* NaN for the one that is unfinished */
    } cases[] = {
        {"samples/network-bda-1.npz", SAVED, 0.85633524007819561, NAN},
        {"samples/network-reptile-1.npz", "run/reptile-K5.npz", 0.96614259537222991,
         0.08840184130225782},
        {"samples/network-maml-2.npz", "run/maml-K1.npz", 0.93812906957950293, 0.22239294798303966},
    };
    write_drawings("drawings", 16, 5);
    write_drawings("support", 2, 1);
    write_drawing("query.png", 1, 9);
    assert_int_equal(mkdir("run", 0700), 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        copy_file(cases[i].sample, cases[i].saved);
        char *line = format_text("classify --model %s --support support query.png", cases[i].saved);
        json_t *labels = run_for_json(line);
        assert_near(figure(labels, 0, "probability"), cases[i].probability, 1e-9);
        const outcome *run =
            run_bilevel("fewshot --data drawings --episodes 3 --out run --resume --json");
        json_t *resumed = parse_lines(run->out);
        assert_int_equal(json_array_size(resumed), 1);
        assert_contains(run->err, i ? "has finished at iteration 2" : "resumes from iteration 9");
        if (i) {
            assert_near(figure(resumed, 0, "F"), cases[i].loss, 1e-9);
        } else {
            assert_near(figure(resumed, 0, "iterations"), 40, 0);
            assert_true(figure(resumed, 0, "accuracy") > 95);
            json_decref(run_for_json(line)); /* it is saved with its shape */
        }
        assert_int_equal(remove(cases[i].saved), 0);
        json_decref(resumed);
        json_decref(labels);
        free(line);
    }
}

TEST(a_resume_takes_what_is_unsaid_from_the_checkpoints)
{
    json_t *first =
        run_for_json("clean --data data --method trhg,soba -K 3,4 --iters 2 --lr 0.1 --seed 3 "
                     "--train-rows 50 --dtype f64 --out run");
    json_t *again = run_for_json("clean --data data --out run --resume");
    assert_int_equal(json_array_size(again), 4);
    for (size_t i = 0; i < 4; i++) {
        assert_near(figure(again, i, "F"), figure(first, i, "F"), 0);
        assert_near(figure(again, i, "iterations"), 2, 0);
    }
    json_t *one = run_for_json("clean --data data --out run --resume --method trhg -K 4 --iters 3");
    assert_int_equal(json_array_size(one), 1);
    assert_near(figure(one, 0, "iterations"), 3, 0);
    json_decref(one);
    json_decref(again);
    json_decref(first);
}

TEST(a_resume_makes_the_runs_that_had_not_begun_and_keeps_the_error_in_F)
{
    json_t *first =
        run_for_json("solve problems/problem2.blp --method rhg,bda -K auto,5 --out run");
    const char *const later[] = {"run/bda-Kauto.npz", "run/rhg-K5.npz", SAVED};
    for (size_t i = 0; i < COUNT_OF(later); i++)
        assert_int_equal(remove(later[i]), 0);
    json_t *again = run_for_json("solve problems/problem2.blp --out run --resume");
    assert_int_equal(json_array_size(again), 4);
    assert_near(figure(again, 0, "F_error"), figure(first, 0, "F_error"), 0);
    assert_near(figure(again, 3, "F"), figure(first, 3, "F"), 0);
    json_decref(again);
    json_decref(first);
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
        scratch_test(samples_of_a_search_show_their_result_again_or_go_on),
        scratch_test(stored_networks_classify_and_score_as_they_did),
        scratch_test(a_resume_takes_what_is_unsaid_from_the_checkpoints),
        scratch_test(a_resume_makes_the_runs_that_had_not_begun_and_keeps_the_error_in_F),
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
