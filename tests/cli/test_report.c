/* The files that --out writes, and the manual's figures. */
#include "harness.h"

#include "program.h"
#include "report/axis.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIGURE_1 "solve figures/from-0-0.blp figures/from-2-2.blp"
#define FIGURE_2 "solve figures/from-0-0.blp -K 8,16,64"

static int occurrences(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void the_history_has_a_row_for_each_run_and_iteration(void **state)
{
    (void)state;
    json_t *lines = run_for_json("solve figures/from-0-0.blp --iters 3 --out new/folder");
    char *csv = read_file("new/folder/history.csv");
    assert_int_equal(occurrences(csv, "\n"), 1 + 2 * 4);
    assert_contains(csv, "problem,method,K,iteration,F,f,hypergradient_norm,seconds\n"
                         "\"figures/from-0-0.blp\",rhg,16,0,0.5,0,");
    char *last =
        format_text(",bda,16,3,%.17g,%.17g,", figure(lines, 1, "F"), figure(lines, 1, "f"));
    assert_contains(csv, last);
    free(last);
    free(csv);
    json_decref(lines);
}

static void the_page_holds_results_curves_diagnosis_and_settings(void **state)
{
    (void)state;
    assert_int_equal(
        run_bilevel("solve problems/counter-example.blp --method rhg,bda -K 500 --out out")->status,
        0);
    char *html = read_file("out/report.html");
    const char *parts[] = {"<td>converged</td>",      "differ because", "outer iteration</text>",
                           "bda with K = 500</text>", "rhg is biased",  "alpha_K is 0.004",
                           "<dt>K</dt><dd>500</dd>"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_contains(html, parts[i]);
    assert_int_equal(occurrences(html, "<svg "), 5);
    assert_int_equal(occurrences(html, "src=") + occurrences(html, "href="), 0);
    free(html);
}

static void clean_writes_a_report_too(void **state)
{
    (void)state;
    json_decref(run_for_json("clean --data data --method rhg -K 10 --iters 2 --out out"));
    char *html = read_file("out/report.html");
    char *csv = read_file("out/history.csv");
    assert_contains(html, "noisy labels");
    assert_int_equal(occurrences(html, "<svg "), 5);
    assert_int_equal(occurrences(csv, "\"data\",rhg,10,"), 3);
    free(html);
    free(csv);
}

static void a_failed_run_is_in_the_report(void **state)
{
    (void)state;
    assert_int_equal(run_bilevel("solve figures/from-0-0.blp --upper-step 1e200 --out out")->status,
                     1);
    char *html = read_file("out/report.html");
    assert_int_equal(occurrences(html, "<b>Failed.</b>"), 1);
    assert_null(strstr(html, "nan"));
    free(html);
}

static void names_stay_text(void **state)
{
    (void)state;
    assert_int_equal(symlink("figures/from-0-0.blp", "=<i>&\",.blp"), 0);
    assert_int_equal(run_bilevel("solve =<i>&\",.blp figures/from-2-2.blp --out out")->status, 0);
    const char *markup[] = {"out/report.html", "out/upper.svg"};
    for (size_t i = 0; i < COUNT_OF(markup); i++) {
        char *text = read_file(markup[i]);
        assert_contains(text, "=&#60;i&#62;&#38;&#34;,.blp");
        assert_null(strstr(text, "<i>"));
        free(text);
    }
    char *csv = read_file("out/history.csv");
    assert_contains(csv, "\n\"'=<i>&\"\",.blp\",rhg,");
    free(csv);
}

static void failures_to_write_are_reported(void **state)
{
    (void)state;
    write_text("file", "text");
    assert_refused(FIGURE_2 " --out file", "Not a directory");

    assert_int_equal(mkdir("out", 0700), 0);
    assert_int_equal(symlink("/dev/full", "out/report.html"), 0);
    const outcome *run = run_bilevel(FIGURE_2 " --out out");
    assert_int_equal(run->status, 1);
    assert_contains(run->err, "cannot write out/report.html: No space left");
    assert_contains(run->out, "K = 64");
}

static void an_axis_covers_any_range_with_a_few_ticks(void **state)
{
    (void)state;
    const double ranges[][2] = {{0, 0},          {-3, -3},    {0.1, 0.97}, {1, 1 + 1e-15},
                                {-1e299, 1e299}, {0, 5e-324}, {-7, 12345}};
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        axis scale = axis_covering(ranges[i][0], ranges[i][1], false);
        assert_in_range(scale.intervals, 1, 10);
        assert_near(axis_share(&scale, ranges[i][0]), 0.5, 0.5);
        assert_near(axis_share(&scale, ranges[i][1]), 0.5, 0.5);
    }
}

static void assert_draws(const char *line, const char *path)
{
    assert_int_equal(run_bilevel(line)->status, 0);
    char *drawn = read_file("out/value0.svg");
    char *committed = read_file(path);
    assert_string_equal(drawn, committed);
    free(drawn);
    free(committed);
}

static void the_figures_are_what_their_commands_draw(void **state)
{
    (void)state;
    assert_draws(FIGURE_1 " --out out", "figures/figure1.svg");
    assert_draws(FIGURE_2 " --out out", "figures/figure2.svg");
}

static void the_curves_of_figure_1_end_at_the_exact_minimisers(void **state)
{
    (void)state;
    const double exact[] = {0.4997962759756, 0.9167598496488};
    json_t *lines = run_for_json(FIGURE_1);
    for (size_t i = 0; i < 2; i++) {
        assert_near(element(lines, i, "x", 0), exact[i], 1e-3);
        assert_near(element(lines, i + 2, "x", 0), 2 - exact[i], 1e-3);
    }
    json_decref(lines);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_history_has_a_row_for_each_run_and_iteration),
        scratch_test(the_page_holds_results_curves_diagnosis_and_settings),
        scratch_test(clean_writes_a_report_too),
        scratch_test(a_failed_run_is_in_the_report),
        scratch_test(names_stay_text),
        scratch_test(failures_to_write_are_reported),
        scratch_test(an_axis_covers_any_range_with_a_few_ticks),
        scratch_test(the_figures_are_what_their_commands_draw),
        scratch_test(the_curves_of_figure_1_end_at_the_exact_minimisers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
