/* Tables as people save them give the examples of the clean file, or a message with the place. */
#include "harness.h"

#include "data/dataset.h"
#include "program.h"

#include <stdlib.h>
#include <string.h>

#define CLEAN "clean --train train.csv --valid valid.csv"
#define HEADER "length,width,label\n"
#define ROWS "1.5,1200.25,cat\n2.5,-3,dog\n0.125,4,cat\n"

static dataset read_tables(const char *path, const char *label, const char *ignore)
{
    const source_request train = {path, .labels_flag = "", .label = label, .encoding = "utf-8"};
    source_request valid = train;
    valid.path = "valid.csv";
    dataset data;
    assert_true(dataset_read(&data, &(dataset_request){{train, valid}, ignore}));
    return data;
}

static double feature(const dataset *data, int row, int column)
{
    const feature_scale scale = data->scales[column];
    return scale.centre + scale.scale * data->all.features[row * data->all.width + column];
}

static void assert_noted(const dataset *data, const char *note)
{
    if (text_list_find(&data->notes, note) < 0)
        fail_msg("no note says: %s", note);
}

static void assert_reads_as_rows(const char *path, const char *label)
{
    const double expected[3][2] = {{1.5, 1200.25}, {2.5, -3}, {0.125, 4}};
    dataset data = read_tables(path, label, NULL);
    assert_int_equal(data.sets[TRAIN_SET].count, 3);
    assert_int_equal(data.all.width, 2);
    assert_int_equal(data.classes.count, 2);
    for (int row = 0; row < 6; row++) {
        assert_string_equal(data.classes.items[data.all.labels[row]], row % 3 == 1 ? "dog" : "cat");
        for (int column = 0; column < 2; column++)
            assert_near(feature(&data, row, column), expected[row % 3][column], 1e-3);
    }
    dataset_release(&data);
}

static void every_way_of_saving_gives_the_same_examples(void **state)
{
    (void)state;
    const char *const files[] = {
        HEADER ROWS,
        ROWS,
        "length,width,label,remarks\n1.5,1200.25,cat,ok\n2.5,-3,dog,5'11\" tall\n0.125,4,cat,ok\n",
        "\xEF\xBB\xBF" HEADER ROWS,
        "\n" HEADER "\n,,\n" ROWS "\n\n",
        "Animals, spring\n\n" HEADER ROWS,
        "Animals,,\n" HEADER ROWS,
        HEADER "1.5,1200.25,cat\n" HEADER "2.5,-3,dog\n0.125,4,cat\n",
        HEADER ROWS "\x1a",
        "length,width,label\r\n1.5,1200.25,cat\r\n2.5,-3,dog\r\n0.125,4,cat",
        "length,width,label\r1.5,1200.25,cat\r2.5,-3,dog\r0.125,4,cat\r",
        "length\twidth\tlabel\n1.5\t1200.25\tcat\n2.5\t-3\tdog\n0.125\t4\tcat\n",
        "length;width;label\n1,5;1200,25;cat\n2,5;-3;dog\n0,125;4;cat\n",
        "length;width;label\n1,5;1.200,25;cat\n2,5;−3;dog\n0,125;4;cat\n",
        "length|width|label\n1.5|1200.25|cat\n2.5|-3|dog\n0.125|4|cat\n",
        "length  width   label\n1.5     1200.25 cat\n2.5     -3      dog\n0.125   4       cat\n",
        "\"length\",\"width\",\"label\"\n\"1.5\",\"1,200.25\",\"cat\"\n2.5,-3,dog\n.125,4,cat\n",
        "length, width, label\n1.5, 1200.25, cat\n2.5, -3, dog\n1.25e-1, +4, cat \n",
        HEADER "1.5,$1200.25,cat\n2.5,(3),dog\n12.5%,4,cat\n",
        HEADER "1.5,1 200.25,cat\n2.5,3-,dog\n0.125,4,cat\n",
        "LENGTH,Width,Label\n1.5,1200.25,Cat\n2.5,-3,dog\n0.125,4,cat\n",
        "label,length,width\ncat,1.5,1200.25\ndog,2.5,-3\ncat,0.125,4\n",
        ",length,width,label\n0,1.5,1200.25,cat\n1,2.5,-3,dog\n2,0.125,4,cat\n",
        HEADER "7,1.5,1200.25,cat\n8,2.5,-3,dog\n9,0.125,4,cat\n",
        "length,width,label,\n1.5,1200.25,cat,\n2.5,-3,dog,\n0.125,4,cat,\n",
    };
    write_text("valid.csv", HEADER ROWS);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *path = i % 2 ? "train.csv" : "train.csv.gz";
        write_text(path, files[i]);
        assert_reads_as_rows(path, NULL);
    }
}

static void columns_match_by_name_in_any_order_and_case(void **state)
{
    (void)state;
    write_text("train.csv", "Pet Kind,length,width\ncat,1.5,1200.25\ndog,2.5,-3\ncat,0.125,4\n");
    write_text("valid.csv", "WIDTH;pet_kind;Length\n1200,25;cat;1,5\n-3;dog;2,5\n4;cat;0,125\n");
    assert_reads_as_rows("train.csv", "PET KIND");
}

static void each_kind_of_column_is_handled_and_noted(void **state)
{
    (void)state;
    const char *header = "customer_id,size,colour,remark,secret,label\n";
    char *train = format_text("%s%s", header,
                              "9,1,red,\"fine,\nreally\",1,a\n4,NA,blue,late,0,b\n"
                              "7,,Red,torn,1,a\n2,5,blue,wet,0,b\n");
    char *valid = format_text("%s%s", header, "5,6,red,new,1,a\n1,4,blue,old,0,b\n");
    write_text("train.csv", train);
    write_text("valid.csv", valid);
    dataset data = read_tables("train.csv", NULL, "Secret");
    dataset_standardise(&data);
    assert_int_equal(data.all.width, 3);
    assert_near(feature(&data, 1, 0), 4, 1e-5);
    assert_near(feature(&data, 2, 0), 4, 1e-5);
    for (int row = 0; row < 6; row++)
        assert_near(feature(&data, row, 2), row % 2 == 0, 1e-5);
    assert_noted(&data, "empty cells filled with the mean: size");
    assert_noted(&data, "read as categories: colour");
    assert_noted(&data, "left out as identifiers: customer_id");
    assert_noted(&data, "left out as identifiers or free text: remark");
    assert_noted(&data, "left out by --ignore: secret");
    dataset_release(&data);
    free(train);
    free(valid);
}

static void what_is_broken_or_ambiguous_is_named_with_its_place(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {HEADER ROWS "1,2,\n", "the label is missing"},
        {HEADER ROWS "1,2\n", "line 5, column 3: the row has 2 cells"},
        {HEADER ROWS "1,2,3,cat\n", "line 5, column 4: the row has 4 cells"},
        {HEADER ROWS "1,2..5,cat\n", "\"2..5\" is not a number"},
        {HEADER ROWS "1,inf,cat\n", "line 5, column 2"},
        {HEADER ROWS "1,1e300,cat\n", "too large"},
        {HEADER ROWS "1,2,\"cat\n", "a quote opens here"},
        {HEADER ROWS "1,2,caf\xE9\n", "--encoding"},
        {HEADER "1,\"1,234\",cat\n2,5,dog\n", "line 2, column 2"},
        {"length,depth,label\n" ROWS, "valid.csv has no column \"depth\""},
        {"length,Length,label\n" ROWS, "more than once"},
        {HEADER, "no rows"},
        {"\n\n", "the file is empty"},
    };
    write_text("valid.csv", HEADER ROWS);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_text("train.csv", cases[i][0]);
        assert_refused(CLEAN, cases[i][1]);
    }
    write_text("train.csv", HEADER ROWS);
    assert_refused(CLEAN " --label kind", "no column \"kind\" for --label; its columns are length");
    assert_refused(CLEAN " --ignore depth", "no column \"depth\" for --ignore");
    assert_refused(CLEAN " --test absent.csv", "absent.csv: No such file");
}

static void accents_match_in_either_unicode_form(void **state)
{
    (void)state;
    write_text("train.csv", HEADER "1,2,E\u0301meu\n3,4,cat\n");
    write_text("valid.csv", HEADER "1,2,\u00E9meu\n3,4,cat\n");
    dataset data = read_tables("train.csv", NULL, NULL);
    assert_int_equal(data.classes.count, 2);
    assert_int_equal(data.all.labels[0], data.all.labels[2]);
    dataset_release(&data);
}

static void another_encoding_can_be_named(void **state)
{
    (void)state;
    write_text("train.csv", HEADER "1,2,caf\xE9\n3,4,th\xE9\n");
    write_text("valid.csv", HEADER "1,2,caf\xE9\n3,4,th\xE9\n");
    assert_int_equal(run_bilevel(CLEAN " --encoding windows-1252 --out run")->status, 0);
    char *verdicts = read_file("run/verdicts.csv");
    assert_contains(verdicts, "café");
    free(verdicts);
    /* This decoder holds each letter back until it has seen the next. */
    write_text("train.csv", HEADER "1,2,cat\n3,4,emu");
    write_text("valid.csv", HEADER "3,4,emu\n1,2,cat");
    assert_int_equal(run_bilevel(CLEAN " --encoding windows-1258")->status, 0);
}

static void problem_files_read_tables_beside_them(void **state)
{
    (void)state;
    write_text("data/A.csv", "first;second\n1,5;0\n0;2\n");
    write_text("data/b.txt", "3\n8\n");
    write_text("data/fit.blp", "data A = \"A.csv\"\ndata b = \"b.txt\"\n"
                               "upper x[2] in [-9, 9]\nlower y[2]\n"
                               "F = sum((A @ y - b)^2)\nf = sum((y - x)^2)\n");
    json_t *lines = run_for_json("solve data/fit.blp --method rhg -K 100");
    assert_near(element(lines, 0, "x", 0), 2, 1e-4);
    assert_near(element(lines, 0, "x", 1), 4, 1e-4);
    json_decref(lines);
    write_text("data/b.txt", "3\n\n8\nnine\n");
    assert_refused("solve data/fit.blp", "b.txt: line 4, column 1");
}

TEST(remarks_after_the_labels_are_left_out)
{
    write_text("valid.csv", "length,width,kind\n" ROWS);
    write_text("train.csv",
               "length,width,kind,remarks\n1.5,1200.25,cat,\n2.5,-3,dog,wet\n0.125,4,cat,\n");
    assert_reads_as_rows("train.csv", NULL);
}

TEST(text_after_a_closing_quote_merges_no_rows)
{
    write_text("valid.csv", HEADER ROWS);
    write_text("train.csv", HEADER "1,2,cat\n3,4,\"big\" dog\n5,6,cat\n7,8,\"dog\"\n");
    assert_refused(CLEAN, "line 3, column 3: a quote opens here");
}

TEST(quotes_are_text_in_a_bare_cell_and_doubled_in_a_quoted_one)
{
    const char *const labels[] = {"5'11\"", "a \"b\" c", "\"", "say \"hi\",\nthen go"};
    write_text("valid.csv", HEADER
               "1,2,5'11\"\n3,4,a \"b\" c\n5,6,\"\"\"\"\n7,\"8\", \"say \"\"hi\"\",\nthen go\" ");
    dataset data = read_tables("valid.csv", NULL, NULL);
    assert_int_equal(data.sets[TRAIN_SET].count, 4);
    for (int row = 0; row < 4; row++)
        assert_string_equal(data.classes.items[data.all.labels[row]], labels[row]);
    dataset_release(&data);
}

TEST(a_table_past_the_column_limit_is_told_so)
{
    const size_t size = 2000004;
    char *row = allocate(size + 1, 1);
    for (size_t i = 0; i < size; i++)
        row[i] = "1,"[i % 2];
    write_text("valid.csv", HEADER ROWS);
    write_text("train.csv", row);
    free(row);
    assert_refused(CLEAN, "1000000 columns");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(remarks_after_the_labels_are_left_out),
        scratch_test(text_after_a_closing_quote_merges_no_rows),
        scratch_test(quotes_are_text_in_a_bare_cell_and_doubled_in_a_quoted_one),
        scratch_test(a_table_past_the_column_limit_is_told_so),
        scratch_test(every_way_of_saving_gives_the_same_examples),
        scratch_test(columns_match_by_name_in_any_order_and_case),
        scratch_test(each_kind_of_column_is_handled_and_noted),
        scratch_test(what_is_broken_or_ambiguous_is_named_with_its_place),
        scratch_test(accents_match_in_either_unicode_form),
        scratch_test(another_encoding_can_be_named),
        scratch_test(problem_files_read_tables_beside_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
