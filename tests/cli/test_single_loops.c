/* Single-loop methods, mini-batches and repeats, from the command line. */
#include "harness.h"

#include "program.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define CLEAN "clean --data data --batch 16 --method "
#define TABLE "a,label\n-3,cat\n-2,cat\n-1,cat\n1,dog\n2,dog\n3,dog\n"

TEST(each_finds_the_wrong_labels)
{
    json_t *lines = run_for_json(CLEAN "soba,saba,bamm,f2sa --iters 1000");
    for (size_t i = 0; i < 4; i++) {
        assert_true(figure(lines, i, "f1") > 90);
        assert_true(figure(lines, i, "accuracy") > 95);
    }
    json_decref(lines);
}

TEST(a_users_own_wrong_label_is_flagged)
{
    write_text("valid.csv", TABLE);
    write_text("train.csv", TABLE "-2.5,cat\n2.5,dog\n-2.8,dog\n");
    json_t *lines =
        run_for_json("clean --train train.csv --valid valid.csv --method soba --iters 300");
    assert_near(figure(lines, 0, "flagged"), 1, 0);
    json_decref(lines);
}

TEST(a_run_resumes_to_the_same_bits)
{
    json_t *whole = run_for_json(CLEAN "saba,f2sa --iters 200");
    json_decref(run_for_json(CLEAN "saba,f2sa --iters 77 --out run"));
    json_t *resumed = run_for_json(CLEAN "saba,f2sa --iters 200 --out run --resume");
    for (size_t i = 0; i < 2; i++)
        assert_near(figure(resumed, i, "F"), figure(whole, i, "F"), 0);
    char *csv = read_file("run/history.csv");
    assert_contains(csv, ",saba,50,192,");
    assert_contains(csv, ",saba,50,200,");
    assert_null(strstr(csv, ",saba,50,100,"));
    free(csv);
    json_decref(whole);
    json_decref(resumed);
}

TEST(the_stored_sample_resumes)
{
    assert_int_equal(mkdir("old", 0700), 0);
    assert_int_equal(
        await_bilevel(start_program("/bin/cp", "samples/version-2.npz old/saba.npz"))->status, 0);
    const outcome *run =
        run_bilevel("solve samples/batches.blp --iters 20000 --out old --resume --json");
    assert_contains(run->err, "resumes from iteration 10");
    json_t *lines = parse_lines(run->out);
    assert_string_equal(text_at(lines, 0, "status"), "converged");
    assert_near(element(lines, 0, "x", 0), 1, 1e-6);
    json_decref(lines);
}

TEST(seeds_repeat_a_run_and_draw_a_band)
{
    json_t *lines = run_for_json(CLEAN "soba --iters 40 --seed 5 --seeds 3 --out run");
    assert_int_equal(json_array_size(lines), 3);
    assert_near(figure(lines, 2, "seed"), 7, 0);
    assert_true(figure(lines, 0, "F") != figure(lines, 1, "F"));
    json_decref(lines);
    const char *const files[][2] = {{"run/accuracy.svg", "<polygon"},
                                    {"run/accuracy.svg", ">seconds<"},
                                    {"run/upper-time.svg", "<polygon"},
                                    {"run/history.csv", "seconds,seed\n"}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char *text = read_file(files[i][0]);
        assert_contains(text, files[i][1]);
        free(text);
    }
    assert_contains(run_bilevel("solve samples/batches.blp --seeds 2")->out,
                    "Over 2 seeds, saba ends with a median F of 8,");
}

TEST(batches_need_rows)
{
    assert_refused("solve problems/problem2.blp --batch 2", "rows of data");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(each_finds_the_wrong_labels),
        scratch_test(a_users_own_wrong_label_is_flagged),
        scratch_test(a_run_resumes_to_the_same_bits),
        scratch_test(the_stored_sample_resumes),
        scratch_test(seeds_repeat_a_run_and_draw_a_band),
        scratch_test(batches_need_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
