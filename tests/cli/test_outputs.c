/* Every output is written whole or not at all, and the last good one stays. */
#include "harness.h"

#include "files/atomic_file.h"
#include "program.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define AUDIT "clean --train t.csv --out out"
#define SOLVE "solve problems/counter-example.blp --method rhg -K 5 --out out"

static void write_table(int wrong_row)
{
    FILE *file = or_exit(fopen("t.csv", "w"));
    fputs("note,a,label\n", file);
    for (int i = 0; i < 300; i++)
        fprintf(file, "a long remark on the row %d,%g,%d\n", i, i % 2 * 4 + i % 7 * 0.1,
                (i + (i == wrong_row)) % 2);
    fclose(file);
}

static int run_on_full_disk(const char *line, rlim_t bytes)
{
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, usual.rlim_max}), 0);
    const pid_t child = start_bilevel(line);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    return await_bilevel(child)->status;
}

static void assert_holds(const char *path, const char *expected)
{
    char *text = read_file(path);
    assert_string_equal(text, expected);
    free(text);
}

static size_t count_files(const char *pattern)
{
    glob_t found;
    const size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

TEST(the_last_good_verdicts_outlast_any_number_of_failures)
{
    write_table(1);
    assert_int_equal(run_bilevel(AUDIT)->status, 0);
    char *weights = read_file("out/weights.csv");
    char *verdicts = read_file("out/verdicts.csv");
    write_table(2);
    /* The larger limit has room for the weights, but not for the verdicts. */
    for (int i = 0; i < 4; i++) {
        assert_int_equal(run_on_full_disk(AUDIT, i < 2 ? 10000 : 2000), 1);
        assert_holds("out/weights.old.csv", weights);
        assert_holds("out/verdicts.old.csv", verdicts);
        assert_int_equal(count_files("out/*s.csv") + count_files("out/*.tmp*"), 0);
    }
    assert_int_equal(run_bilevel(AUDIT)->status, 0);
    assert_int_equal(count_files("out/*s.csv"), 2);
    assert_int_equal(count_files("out/*.old.csv"), 0);
    free(weights);
    free(verdicts);
}

TEST(no_file_of_a_report_is_cut_short)
{
    assert_int_equal(run_bilevel(SOLVE)->status, 0);
    glob_t files;
    assert_int_equal(glob("out/*", 0, NULL, &files), 0);
    assert_true(files.gl_pathc >= 5);
    for (rlim_t room = 100; room <= 10000; room *= 10) {
        for (size_t i = 0; i < files.gl_pathc; i++)
            write_text(files.gl_pathv[i], "earlier");
        assert_int_equal(run_on_full_disk(SOLVE " --json", room), 1);
        assert_holds("out/report.html", "earlier");
        for (size_t i = 0; i < files.gl_pathc; i++) {
            struct stat info;
            if (stat(files.gl_pathv[i], &info) == 0)
                assert_in_range(info.st_size, sizeof "earlier" - 1, room - 1);
        }
        assert_int_equal(count_files("out/*.tmp*"), 0);
    }
    globfree(&files);
}

TEST(a_replaced_file_keeps_its_permissions_and_its_link)
{
    assert_int_equal(mkdir("out", 0700), 0);
    write_text("kept.csv", "earlier");
    assert_int_equal(chmod("kept.csv", 0600), 0);
    assert_int_equal(symlink("../kept.csv", "out/history.csv"), 0);
    assert_int_equal(run_bilevel(SOLVE)->status, 0);
    char *text = read_file("kept.csv");
    assert_contains(text, "problem,method");
    free(text);
    struct stat info;
    assert_int_equal(stat("kept.csv", &info), 0);
    assert_int_equal(info.st_mode & 0777, 0600);
}

static bool give_up(FILE *file, const void *content)
{
    fputs(content, file);
    return false;
}

TEST(a_writer_can_call_it_off)
{
    write_text("file", "earlier");
    assert_int_equal(replace_file_by("file", give_up, "half"), ECANCELED);
    assert_holds("file", "earlier");
    assert_int_equal(count_files("file*"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_last_good_verdicts_outlast_any_number_of_failures),
        scratch_test(no_file_of_a_report_is_cut_short),
        scratch_test(a_replaced_file_keeps_its_permissions_and_its_link),
        scratch_test(a_writer_can_call_it_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
