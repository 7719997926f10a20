/* Two processes under mpirun give the results of one. */
#include "drawings.h"
#include "harness.h"

#include "program.h"

#include <bilevel/bilevel.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define CLEAN "clean --data data -K 5 --dtype f64 --train-rows 201"
#define FEWSHOT "fewshot --data drawings --ways 2 --queries 1 -K 2 --episodes 5 --dtype f64"

static json_t *run_both(const char *line)
{
    char *flags = format_text("-n 2 " PROGRAM " %s --json --quiet --threads 1", line);
    const outcome *run = await_bilevel(start_program(MPIRUN, flags));
    free(flags);
    if (run->status != 0)
        fail_msg("%s", run->err);
    return parse_lines(run->out);
}

static void assert_same_results(json_t *alone, json_t *shared)
{
    const char *const keys[] = {"iterations", "F", "f", "accuracy"};
    assert_int_equal(json_array_size(shared), json_array_size(alone));
    for (size_t i = 0; i < json_array_size(alone); i++)
        for (size_t key = 0; key < COUNT_OF(keys); key++) {
            const double expected = figure(alone, i, keys[key]);
            assert_near(figure(shared, i, keys[key]), expected, 1e-7 * fabs(expected));
        }
    json_decref(alone);
    json_decref(shared);
}

static void clean_shares_its_rows(void **state)
{
    (void)state;
    const char *const lines[] = {CLEAN " --iters 4", CLEAN " --iters 2 --hidden 3 --method bda"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_same_results(run_for_json(lines[i]), run_both(lines[i]));
}

static void a_single_loop_is_refused_with_the_reason(void **state)
{
    (void)state;
    const outcome *run =
        await_bilevel(start_program(MPIRUN, "-n 2 " PROGRAM " " CLEAN " --method soba"));
    assert_int_equal(run->status, 2);
    assert_contains(run->err, "soba runs in one process");
}

static void fewshot_shares_its_tasks(void **state)
{
    (void)state;
    const char *line = FEWSHOT " --tasks 3 --iters 2 --test-steps 1 --method bda,maml,reptile";
    write_drawings("drawings", 8, 2);
    assert_same_results(run_for_json(line), run_both(line));
}

static void a_job_goes_on_from_its_checkpoint(void **state)
{
    (void)state;
    json_decref(run_both(CLEAN " --method bda --iters 2 --out run"));
    assert_same_results(run_for_json(CLEAN " --method bda --iters 5"),
                        run_both(CLEAN " --method bda --iters 5 --out run --resume"));
}

static void a_rank_that_fails_ends_the_job_and_says_why(void **state)
{
    (void)state;
    assert_int_equal(mkdir("empty", 0700), 0);
    const outcome *run = await_bilevel(
        start_program(MPIRUN, "-n 1 " PROGRAM " " CLEAN " : -n 1 -wdir empty " PROGRAM " " CLEAN));
    assert_int_equal(run->status, 2);
    assert_contains(run->err, "rank 1 of 2 failed: data");
    assert_contains(run->err, "--resume");
}

TEST(ranks_share_the_cores)
{
    const int cores = bl_default_threads();
    const outcome *run =
        await_bilevel(start_program(MPIRUN, "-n 2 --bind-to none " PROGRAM " info --json"));
    json_t *lines = parse_lines(run->out);
    assert_int_equal((int)figure(lines, 0, "threads"),
                     getenv("OMP_NUM_THREADS") || cores == 1 ? cores : cores / 2);
    json_decref(lines);
}

int main(void)
{
    if (!*MPIRUN) {
        puts("skipped: the program was built without MPI, or mpirun is missing");
        return 77;
    }
    const struct CMUnitTest tests[] = {
        scratch_test(a_single_loop_is_refused_with_the_reason),
        scratch_test(ranks_share_the_cores),
        scratch_test(clean_shares_its_rows),
        scratch_test(fewshot_shares_its_tasks),
        scratch_test(a_job_goes_on_from_its_checkpoint),
        scratch_test(a_rank_that_fails_ends_the_job_and_says_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
