/* `bilevel clean` finds the labels that were changed in a table, and few others. */
#include "harness.h"

#include "generator.h"
#include "program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CLEAN "clean --train train.csv --valid valid.csv --quiet"

enum {
    ROWS = 300,
    WRONG = 60
};

static const char *const names[] = {"=cmd()", "<b>", "rare\033[2J"};

/* Three clouds that overlap a little, with 70%, 20% and 10% of the rows. */
static void write_clouds(const char *path, int rows, int wrong)
{
    generator source = generator_from((uint64_t)rows);
    FILE *file = or_exit(fopen(path, "w"));
    fputs("a,b,kind\n", file);
    for (int i = 0; i < rows; i++) {
        const int kind = (i % 10 >= 7) + (i % 10 == 9);
        for (int axis = 1; axis <= 2; axis++)
            fprintf(file, "%.3f,",
                    2.5 * (kind == axis) + draw_signed(&source) + draw_signed(&source) / 2);
        fprintf(file, "%s\n", names[(kind + (i < wrong ? 1 + i % 2 : 0)) % 3]);
    }
    fclose(file);
}

/* Checks the file's order and flags, and returns the F1 of its flags in percent. */
static double flags_f1(const char *path)
{
    char *text = read_file(path);
    assert_string_equal(strtok(text, "\n"), "row,label,weight,flagged,suggested");
    int rows = 0;
    int flagged = 0;
    int found = 0;
    double previous = 0;
    for (char *line; (line = strtok(NULL, "\n")); rows++) {
        char *end;
        const long row = strtol(line, &end, 10);
        const double weight = strtod(strchr(end + 1, ',') + 1, &end);
        assert_in_range(row, 1, ROWS);
        assert_true(weight >= previous && weight <= 1);
        assert_int_equal(end[1], weight < 0.5 ? '1' : '0');
        previous = weight;
        flagged += weight < 0.5;
        found += weight < 0.5 && row <= WRONG;
    }
    assert_int_equal(rows, ROWS);
    free(text);
    return 200.0 * found / (flagged + WRONG);
}

static void changed_labels_are_found_by_every_model(void **state)
{
    (void)state;
    const char *const flags[] = {"", "--hidden 8", "--batch 32"};
    write_clouds("train.csv", ROWS, WRONG);
    write_clouds("valid.csv", 60, 0);
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        char *line = format_text(CLEAN " --out run %s", flags[i]);
        assert_int_equal(run_bilevel(line)->status, 0);
        assert_true(flags_f1("run/weights.csv") > 92);
        assert_int_equal(remove("run/bda-K50.npz"), 0);
        free(line);
    }
}

static void a_clean_unbalanced_set_has_few_flags(void **state)
{
    (void)state;
    write_clouds("train.csv", ROWS, 0);
    write_clouds("valid.csv", 60, 0);
    write_clouds("test.csv", 100, 0);
    json_t *lines = run_for_json(CLEAN " --test test.csv");
    assert_true(figure(lines, 0, "flagged") < 0.02 * ROWS);
    assert_true(figure(lines, 0, "accuracy") > 95);
    json_decref(lines);
}

static void several_runs_get_a_folder_each_and_labels_stay_text(void **state)
{
    (void)state;
    write_clouds("train.csv", ROWS, WRONG);
    write_clouds("valid.csv", 60, 0);
    const outcome *run = run_bilevel(CLEAN " --method rhg,bda -K 20 --iters 9 --show 60 --out run");
    assert_contains(run->out, "rare [2J");
    assert_null(strchr(run->out, '\033'));
    assert_int_equal(access("run/rhg-K20/weights.csv", F_OK), 0);
    char *weights = read_file("run/bda-K20/weights.csv");
    assert_contains(weights, ",\"'=cmd()\",");
    assert_null(strstr(weights, "\"=cmd"));
    char *page = read_file("run/report.html");
    assert_contains(page, "rows under 0.5 are flagged");
    assert_contains(page, "The commonest confusions");
    assert_contains(page, "&#60;b&#62;");
    free(weights);
    free(page);
}

static void flagged_images_are_shown(void **state)
{
    (void)state;
    const char *header = "label,pixel1,pixel2,pixel3,pixel4\n";
    const char *rows = "0,9,9,0,0\n1,0,0,9,9\n0,8,9,1,0\n1,0,1,9,8\n0,9,7,0,2\n1,2,0,7,9\n";
    char *valid = format_text("%s%s", header, rows);
    char *train = format_text("%s1,9,8,0,0\n%s", valid, rows);
    write_text("train.csv", train);
    write_text("valid.csv", valid);
    assert_int_equal(run_bilevel(CLEAN " --out run")->status, 0);
    char *page = read_file("run/report.html");
    assert_contains(page, "<figcaption>row 7<br>1 → 0");
    free(page);
    free(train);
    free(valid);
}

static void the_two_modes_do_not_mix(void **state)
{
    (void)state;
    assert_refused(CLEAN " --noise 0.2", "--noise is for the experiment");
    assert_refused("clean --train train.csv", "--valid FILE");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(changed_labels_are_found_by_every_model),
        scratch_test(a_clean_unbalanced_set_has_few_flags),
        scratch_test(several_runs_get_a_folder_each_and_labels_stay_text),
        scratch_test(flagged_images_are_shown),
        scratch_test(the_two_modes_do_not_mix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
