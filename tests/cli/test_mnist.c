/* With its defaults, `bilevel clean` reaches the paper's accuracies on MNIST. */
#include "harness.h"

#include <string.h>
#include <unistd.h>

enum {
    SKIPPED = 77 /* for CTest */
};

static void defaults_reach_the_paper_at_K_50(void **state)
{
    (void)state;
    const double paper[] = {88.96, 87.90, 89.12};
    assert_int_equal(symlink(MNIST, "mnist"), 0);
    json_t *lines = run_for_json("clean --data mnist --method rhg,trhg,bda -K 50 --diagnose off");
    for (size_t i = 0; i < 3; i++) {
        assert_true(figure(lines, i, "accuracy") >= paper[i]);
        assert_true(figure(lines, i, "f1") > 90);
    }
    json_decref(lines);
}

static void the_table_shows_the_paper_only_for_its_own_settings(void **state)
{
    (void)state;
    assert_int_equal(symlink(MNIST, "mnist"), 0);
    const outcome *run =
        run_bilevel("clean --data mnist --method trhg,bda --truncate 5 --iters 0 --diagnose off");
    assert_contains(run->out, "paper (MNIST)");
    assert_contains(run->out, "          89.12");
    assert_contains(run->out, "              -");
}

static void other_data_of_the_same_size_has_no_paper_column(void **state)
{
    (void)state;
    write_text("script", "mkdir other; cp " MNIST "/*.gz other; cd other; gunzip train-labels*\n"
                         "printf '\\001' | dd of=train-labels-idx1-ubyte seek=8 bs=1 conv=notrunc");
    assert_int_equal(await_bilevel(start_program("/bin/sh", "script"))->status, 0);
    const outcome *run = run_bilevel("clean --data other --method rhg --iters 0 --diagnose off");
    assert_int_equal(run->status, 0);
    assert_null(strstr(run->out, "paper"));
}

static void soba_cleans_with_its_defaults(void **state)
{
    (void)state;
    json_t *lines = run_for_json("clean --data " MNIST " --method soba");
    assert_true(figure(lines, 0, "accuracy") >= 90.2);
    assert_true(figure(lines, 0, "f1") >= 93);
    json_decref(lines);
}

int main(void)
{
    if (access(MNIST, R_OK) != 0) {
        puts("skipped: this needs MNIST; set BILEVEL_MNIST to its folder");
        return SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        scratch_test(soba_cleans_with_its_defaults),
        scratch_test(defaults_reach_the_paper_at_K_50),
        scratch_test(the_table_shows_the_paper_only_for_its_own_settings),
        scratch_test(other_data_of_the_same_size_has_no_paper_column),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
