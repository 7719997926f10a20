/* A table's first row is read as what it is, or the program says why it cannot tell. */
#include "harness.h"

#include "data/numbers.h"
#include "data/source.h"
#include "program.h"

#include <stdlib.h>
#include <string.h>

#define PROBLEM "upper x\nlower y\nF = (y - sum(A))^2\nf = (y - x)^2\n"
#define SOLVE "solve a.blp --method rhg"
#define TEN(row) row row row row row row row row row row

static double total(const char *line)
{
    json_t *lines = run_for_json(line);
    const double x = element(lines, 0, "x", 0);
    json_decref(lines);
    return x;
}

static void assert_names(const char *table, const char *header, const char *expected)
{
    write_text("t.csv", table);
    sheet *read = text_sheet_open("t.csv", "utf-8", header);
    if (!read)
        fail_msg("refused: %s", table);
    char *names = text_list_join(&read->names);
    assert_string_equal(names, expected);
    free(names);
    sheet_close(read);
}

TEST(a_clear_first_row_needs_no_word)
{
    const char *const cases[][2] = {
        {"x1\n3\n4\n", "x1"},
        {",0,1\n0,5,6\n1,7,8\n", ", 0, 1"},
        {"0,1\n1.5,cat\n2.5,dog\n", "0, 1"},
        {"0,1,label\n1.5,2.5,0\n2.5,0.5,1\n", "0, 1, label"},
        {"a,b,2020\n1,2,3\n", "a, b, 2020"},
        {"country,2019,2020\nChad,1,2\nPeru,3,4\n", "country, 2019, 2020"},
        {"y,400.5,410.5\n" TEN("1,0.2,0.3\n"), "y, 400.5, 410.5"},
        {"colour,size\nred,big\nred,small\n", "colour, size"},
        {"1,2,3\n4,5,6\n", ""},
        {"1.5,2,cat\n2.5,1,cat\n", ""},
        {"NA,2\n3,4\n", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_names(cases[i][0], NULL, cases[i][1]);
        assert_null(strstr(run_bilevel("clean --train t.csv")->err, "may be"));
    }
}

TEST(a_row_that_may_be_either_is_refused_until_the_user_says)
{
    const char *const cases[][2] = {
        {"0,1\n1.5,2.5\n1.5,2.5\n", "it counts from 0"},
        {"0\n1.5\n2.5\n", "it counts from 0"},
        {"0,1,2\n1.5,2,3\n", "it counts from 0"},
        {"2019,2020\n1.5,2\n", "its numbers are in order"},
        {"1.5,2..5,3\n4,5,6\n", "it has both text and numbers"},
        {"1,2,x\n4,5,6\n", "it has both text and numbers"},
        {"O.5,cat\n2.5,cat\n", "its one text above numbers"},
        {"1.5x\n2\n3\n", "its one text above numbers"},
        {"item,1,2\nnail,3,4\n", "it has numbers, but its text"},
    };
    write_text("a.blp", "data A = \"t.csv\"\n" PROBLEM);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *message = format_text("t.csv: line 1 may be a header or data: %s", cases[i][1]);
        write_text("t.csv", cases[i][0]);
        assert_refused(SOLVE, message);
        assert_refused("clean --train t.csv", message);
        free(message);
    }
    write_text("t.csv", cases[0][0]);
    assert_near(total(SOLVE " --header yes"), 8, 1e-4);
    assert_near(total(SOLVE " --header no"), 9, 1e-4);
    assert_refused(SOLVE " --header maybe", "--header takes yes, no");
    write_text("t.csv", cases[4][0]);
    assert_refused(SOLVE " --header no", "line 1, column 2: \"2..5\" is not a number");
}

TEST(the_likelier_reading_is_named)
{
    write_text("a.blp", "data A = \"t.csv\"\n" PROBLEM);
    write_text("t.csv", "0,1,2\n1.5,2.0,3.0\n");
    assert_near(total(SOLVE), 6.5, 1e-4);
    assert_contains(run_bilevel(SOLVE " --quiet")->err, "line 1 is read as a header, but may be");
    assert_near(total(SOLVE " --header no"), 9.5, 1e-4);
    write_text("t.csv", "0,1\n1,0\n");
    assert_near(total(SOLVE), 2, 1e-4);
    assert_contains(run_bilevel(SOLVE " --quiet")->err, "line 1 is read as data, but may be");
    assert_string_equal(run_bilevel(SOLVE " --quiet --header no")->err, "");
    assert_names("label,1,2\n0,5,6\n1,7,8\n", NULL, "label, 1, 2");
    assert_names("a.png,1.5,2.5,0\nb.png,0.5,3.5,1\n", NULL, "");
}

TEST(each_file_can_have_its_own_answer)
{
    write_text("data/t.csv", "0,1\n1.5,2.5\n");
    write_text("data/at.csv", "0,1\n10.5,20.5\n");
    write_text(
        "a.blp",
        "data B = \"data/t.csv\"\ndata C = \"data/at.csv\"\nlet A = sum(B) + 2*sum(C)\n" PROBLEM);
    assert_near(total(SOLVE " --header t.csv=yes,no"), 68, 1e-4);
    assert_near(total(SOLVE " --header yes,data/t.csv=no"), 67, 1e-4);
    assert_refused(SOLVE " --header t.csv=yes", "at.csv: line 1 may be");

    write_text("x.csv", "0,1\n" TEN("1.5,2.5\n"));
    write_text("y.csv", "7\n8\n7\n8\n7\n8\n7\n8\n7\n8\n");
    const outcome *run = run_bilevel("clean --train x.csv --train-labels y.csv --header x.csv=yes");
    assert_contains(run->out, "10 training rows");
}

TEST(a_problem_file_can_say_how_to_read_its_data)
{
    write_text("t.csv", "0,1\n1.5,2.5\n");
    write_text("a.blp", "option header = yes\ndata A = \"t.csv\"\n" PROBLEM);
    assert_near(total(SOLVE), 4, 1e-4);
    assert_near(total(SOLVE " --header no"), 5, 1e-4);
    write_text("t.csv", "5,6\n1,2\n");
    write_text("a.blp", "data A = \"t.csv\"\n" PROBLEM "option header = yes\n");
    assert_near(total(SOLVE), 3, 1e-4);
    write_text("t.csv", "caf\xE9\n1\n2\n");
    write_text("a.blp", "option encoding = latin1\ndata A = \"t.csv\"\n" PROBLEM);
    assert_near(total(SOLVE), 3, 1e-4);
}

TEST(the_comment_that_savetxt_writes_is_a_header)
{
    const char *const tables[] = {
        "# label a b\n0 1 2\n1 3 4.5\n",
        "# label,a,b\n0 1 2\n1 3 4.5\n",
        "# label, a, b\n0 1 2\n1 3 4.5\n",
        "# label a b\n0,1,2\n1,3,4.5\n",
        "# label a b\n0\t1\t2\n1\t3\t4.5\n",
        "# label,a,b\n0,1,2\n1,3,4.5\n# the end\n",
        "#label a b\n0 1 2\n1 3 4.5\n# the end\n",
        "# a run\n# label a b\n0 1 2\n1 3 4.5\n",
        "# my own run\nlabel a b\n0 1 2\n1 3 4.5\n",
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        write_text("t.csv", tables[i]);
        source set;
        assert_true(source_open(&set, &(source_request){"t.csv", .encoding = "utf-8"}, NULL));
        assert_int_equal(set.label_column, 0);
        assert_string_equal(set.features->names.items[2], "b");
        source_release(&set);
        number_file read;
        assert_true(numbers_read(&read, "t.csv", "A", "utf-8", NULL));
        assert_int_equal(read.count, 6);
        assert_memory_equal(read.elements, ((double[]){0, 1, 2, 1, 3, 4.5}), 6 * sizeof(double));
        free(read.elements);
    }
    assert_names(tables[0], "yes", "label, a, b");
    assert_names(tables[0], "no", "");
    assert_names("# my data\n5 1 2\n3 3 4\n", NULL, "");
    assert_names("# a b\n1 1 2\n2 3 4\n", NULL, "#, a, b");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_clear_first_row_needs_no_word),
        scratch_test(a_row_that_may_be_either_is_refused_until_the_user_says),
        scratch_test(the_likelier_reading_is_named),
        scratch_test(each_file_can_have_its_own_answer),
        scratch_test(a_problem_file_can_say_how_to_read_its_data),
        scratch_test(the_comment_that_savetxt_writes_is_a_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
