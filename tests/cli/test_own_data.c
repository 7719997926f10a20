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
    const char *const flags[] = {"", "--method bda", "--method bda --hidden 8",
                                 "--method bda --batch 32"};
    write_clouds("train.csv", ROWS, WRONG);
    write_clouds("valid.csv", 60, 0);
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        char *line = format_text(CLEAN " --out run %s", flags[i]);
        assert_int_equal(run_bilevel(line)->status, 0);
        assert_true(flags_f1("run/weights.csv") > 92);
        assert_int_equal(remove("run/bda-K50.npz") == 0, i > 0);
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
    char *valid = format_text("%s0,8,8,0,1\n1,1,0,8,8\n0,7,9,1,1\n1,0,2,9,7\n", header);
    char *train =
        format_text("%s%s1,9,8,0,0\n0,8,7,2,0\n1,1,1,9,9\n0,9,9,1,2\n1,2,1,8,7\n", header, rows);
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
    assert_refused("clean --train train.csv --method rhg", "--method is for hyper-cleaning");
    assert_refused(CLEAN " --iters 5", "--iters has no effect on the audit");
}

TEST(rings_with_no_wrong_label_get_no_flag)
{
    json_t *lines = run_for_json(
        "clean --train samples/labels/rings-train.csv --valid samples/labels/rings-valid.csv");
    assert_true(figure(lines, 0, "flagged") == 0);
    assert_string_not_equal(text_at(lines, 0, "model"), "linear");
    json_decref(lines);
}

TEST(a_placeholder_is_named_and_does_no_harm)
{
    const outcome *run = run_bilevel("clean --train samples/labels/sentinel-train.csv --valid "
                                     "samples/labels/sentinel-valid.csv");
    assert_contains(run->out, "flags 30 of 400 rows");
    assert_contains(run->err, "-9999 in temp");
}

TEST(no_trusted_set_is_needed)
{
    write_clouds("train.csv", ROWS, WRONG);
    write_clouds("test.csv", 100, 0);
    json_t *lines = run_for_json("clean --train train.csv --test test.csv --out run");
    assert_true(flags_f1("run/weights.csv") > 92);
    assert_true(figure(lines, 0, "accuracy") > 95);
    assert_true(baseline_figure(lines, 0, "noisy") > 70);
    char *page = read_file("run/report.html");
    assert_contains(page, "Which class is mistaken for which");
    free(page);
    json_decref(lines);
}

TEST(a_checkpoint_of_bda_resumes_without_naming_the_method)
{
    write_clouds("train.csv", ROWS, WRONG);
    write_clouds("valid.csv", 60, 0);
    assert_int_equal(run_bilevel(CLEAN " --method bda --out run")->status, 0);
    json_t *lines = run_for_json(CLEAN " --out run --resume");
    assert_string_equal(text_at(lines, 0, "method"), "bda");
    json_decref(lines);
}

TEST(the_table_comes_back_with_verdicts_and_can_be_read_again)
{
    FILE *file = or_exit(fopen("train.csv", "w"));
    fputs("Spring count\nid;size;remark;kind\n1;-2,5;=1+1;cta\n", file);
    for (int i = 2; i <= 60; i++)
        fprintf(file, "%d;%d,%d;\"seen; %d\";%s\n", i, i % 2 ? -2 : 2, i % 10, i,
                i % 2 ? "cat" : "dog");
    fclose(file);
    write_text("valid.csv", "size,kind\n-2.1,cat\n2.2,dog\n");
    assert_contains(run_bilevel(CLEAN " --out run")->err, "the validation set lacks: cta");
    assert_int_equal(run_bilevel("clean --train run/verdicts.csv --out run")->status, 2);
    assert_contains(run_bilevel("clean --train run/verdicts.csv --out again")->out,
                    "flags 1 of 60");
    for (int i = 0; i < 2; i++) {
        char *text = read_file(i ? "again/verdicts.csv" : "run/verdicts.csv");
        assert_contains(text,
                        "\"remark\";\"kind\";label_weight;label_flagged;label_suggested\n1;-2,5;");
        assert_contains(text,
                        ";\"'=1+1\";\"cta\";0,000000;1;\"cat\"\n2;2,2;\"seen; 2\";\"dog\";0,9");
        free(text);
    }
}

/* Sixty rows of two plain classes, of which the first has the wrong label. */
static void write_two_classes(const char *header, const char *more, const char *const labels[2])
{
    FILE *file = or_exit(fopen("train.csv", "w"));
    fputs(header, file);
    for (int i = 0; i < 60; i++)
        fprintf(file, "%d.%02d,%s%s\n", i % 2 ? -2 : 2, i, more, labels[i % 2 || i == 0]);
    fclose(file);
}

TEST(a_column_of_the_users_own_is_never_replaced)
{
    write_two_classes("size,label_weight,kind\n", "70,", (const char *[]){"cat", "dog"});
    assert_contains(run_bilevel("clean --train train.csv --out run")->out, "flags 1 of 60");
    assert_contains(run_bilevel("clean --train run/verdicts.csv --out again")->out, "flags 1 of");
    for (int i = 0; i < 2; i++) {
        char *text = read_file(i ? "again/verdicts.csv" : "run/verdicts.csv");
        assert_contains(text, "\"size\",\"label_weight\",\"kind\",label_weight_2,label_flagged_2,"
                              "label_suggested_2\n2.00,70,");
        free(text);
    }
}

TEST(codes_and_long_identifiers_stay_two_classes)
{
    const char *const labels[][2] = {{"250.1", "250.10"}, {"9007199254740992", "9007199254740993"}};
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        write_two_classes("size,label\n", "", labels[i]);
        assert_contains(run_bilevel("clean --train train.csv --out run")->out, "flags 1 of 60");
        char *text = read_file("run/weights.csv");
        char *first_row = format_text("\n1,%s,0.", labels[i][1]);
        assert_contains(text, first_row);
        free(first_row);
        free(text);

        FILE *file = or_exit(fopen("train.svm", "w"));
        for (int row = 0; row < 60; row++)
            fprintf(file, "%s %d:1.%02d\n", labels[i][row % 2 || row == 0], 1 + row % 2, row);
        fclose(file);
        assert_contains(run_bilevel("clean --train train.svm")->out, "flags 1 of 60");
    }
}

TEST(copies_that_disagree_are_listed)
{
    generator source = generator_from(1);
    FILE *file = or_exit(fopen("train.csv", "w"));
    fputs("size,age,kind\n3.0123,0.0456,cat\n", file);
    for (int i = 1; i < 60; i++) {
        const double size = 3 * (i % 2) + draw_signed(&source);
        fprintf(file, "%.4f,%.4f,%s\n", size, draw_signed(&source), i % 2 ? "dog" : "cat");
    }
    fclose(file);
    write_text("valid.csv", "size,age,kind\n3.0123,0.0456,dog\n0.1,0.2,cat\n");
    const outcome *run = run_bilevel(CLEAN);
    assert_contains(run->out, "Copies whose labels disagree");
    assert_contains(run->out, "1 of --valid");
}

static void write_filed_rows(const char *path, int rows, int wrong)
{
    generator source = generator_from((uint64_t)rows);
    FILE *file = or_exit(fopen(path, "w"));
    fputs("size,folder,kind\n", file);
    for (int i = 0; i < rows; i++) {
        const int label = (i + (i < wrong)) % 2;
        fprintf(file, "%.4f,in/%d,%d\n", 3 * (i % 2) + draw_signed(&source), label, label);
    }
    fclose(file);
}

TEST(a_leaking_column_is_named_and_left_out_by_every_method)
{
    write_filed_rows("train.csv", ROWS, WRONG);
    write_filed_rows("valid.csv", 40, 0);
    for (int i = 0; i < 2; i++) {
        const outcome *run = run_bilevel(i ? CLEAN " --out run --method rhg" : CLEAN " --out run");
        assert_contains(run->err, "doubt them: folder");
        assert_true(flags_f1("run/weights.csv") > 98);
    }
}

TEST(a_numeric_target_is_refused)
{
    FILE *file = or_exit(fopen("train.csv", "w"));
    fputs("rooms,price\n", file);
    for (int i = 0; i < 100; i++)
        fprintf(file, "%d,%d\n", i % 7, 1000 + i * i % 997);
    fclose(file);
    assert_refused("clean --train train.csv", "for classes, and not for a numeric target");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(changed_labels_are_found_by_every_model),
        scratch_test(a_clean_unbalanced_set_has_few_flags),
        scratch_test(several_runs_get_a_folder_each_and_labels_stay_text),
        scratch_test(flagged_images_are_shown),
        scratch_test(the_two_modes_do_not_mix),
        scratch_test(rings_with_no_wrong_label_get_no_flag),
        scratch_test(a_placeholder_is_named_and_does_no_harm),
        scratch_test(no_trusted_set_is_needed),
        scratch_test(a_checkpoint_of_bda_resumes_without_naming_the_method),
        scratch_test(the_table_comes_back_with_verdicts_and_can_be_read_again),
        scratch_test(a_column_of_the_users_own_is_never_replaced),
        scratch_test(codes_and_long_identifiers_stay_two_classes),
        scratch_test(copies_that_disagree_are_listed),
        scratch_test(a_leaking_column_is_named_and_left_out_by_every_method),
        scratch_test(a_numeric_target_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
