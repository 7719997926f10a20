/* The program among pipes, signals, limits, launchers and other programs. */
#include "harness.h"

#include "program.h"
#include "run/interrupt.h"
#include "run/snapshot.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TABLE "a,b,label\n1,2,cat\n3,1,dog\n1,3,cat\n4,0,dog\n0,2,cat\n5,1,dog\n"
#define CLEAN PROGRAM " clean --valid valid.csv --method bda -K 3 --iters 2 --out . --train "
#define ENDLESS "clean --data data --method rhg -K 5 --iters 100000 --minutes 2 --out run --quiet"

static pid_t start_script(const char *text)
{
    write_text("script", text);
    return start_program("/bin/sh", "script");
}

static const outcome *run_script(const char *text)
{
    return await_bilevel(start_script(text));
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static void nap(long milliseconds)
{
    nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000000}, NULL);
}

static void await_file(const char *path)
{
    for (const double start = seconds_now(); !exists(path) && seconds_now() < start + 60;)
        nap(1);
    assert_true(exists(path));
}

TEST(an_input_with_an_outputs_name_is_kept)
{
    static const char *const names[] = {"weights.csv", "history.csv", "bda-K3.npz"};
    write_text("valid.csv", TABLE);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *script = format_text(CLEAN "./%s", names[i]);
        write_text(names[i], TABLE);
        assert_contains(run_script(script)->err, "is an input");
        char *text = read_file(names[i]);
        assert_string_equal(text, TABLE);
        free(text);
        free(script);
    }
}

TEST(files_are_written_past_a_closed_pipe_and_not_left_stale)
{
    write_text("valid.csv", TABLE);
    const outcome *run = run_script("(sleep 0.2; " CLEAN "valid.csv; echo status $? >&2) | true");
    assert_contains(run->err, "status 0");
    assert_true(exists("weights.csv") && exists("report.html"));
    assert_int_equal(run_script(CLEAN "valid.csv --lower-step 1e38")->status, 1);
    assert_true(!exists("weights.csv") && exists("weights.old.csv"));
}

TEST(a_second_program_on_a_checkpoint_is_refused)
{
    const pid_t first = start_bilevel(ENDLESS " --save-every 0");
    await_file("run/rhg-K5.npz");
    const outcome *second = run_script("exec " PROGRAM " " ENDLESS " --resume");
    assert_int_equal(second->status, 2);
    assert_contains(second->err, "another program is using run/rhg-K5.npz");
    kill(first, SIGTERM);
    assert_int_equal(await_bilevel(first)->status, 128 + SIGTERM);
}

TEST(an_ignored_interrupt_stays_ignored)
{
    const pid_t child = start_script("trap '' INT; exec " PROGRAM " " ENDLESS " --save-every 0");
    await_file("run/rhg-K5.npz");
    kill(child, SIGINT);
    nap(50);
    kill(child, SIGTERM);
    assert_int_equal(await_bilevel(child)->status, 128 + SIGTERM);
}

TEST(process_1_ends_on_sigterm)
{
    if (run_script("unshare --pid --fork true")->status != 0) {
        print_message("skipped: this needs the right to make a namespace of processes\n");
        skip();
    }
    const outcome *run = run_script("unshare --pid --fork env ASAN_OPTIONS=detect_leaks=0 " PROGRAM
                                    " " ENDLESS " --save-every 0 --method rhg,bda &\n"
                                    "until [ -e run/rhg-K5.npz ]; do sleep 0.01; done\n"
                                    "pkill -TERM -P $!; wait $!");
    assert_int_equal(run->status, 128 + SIGTERM);
    assert_false(exists("run/bda-K5.npz"));
}

/* The child stands for a run that is stuck in a long step. */
TEST(a_signal_saves_the_last_finished_step_at_once)
{
    const pid_t child = fork();
    if (child == 0) {
        bl_problem_file *file = bl_problem_file_create(BL_F64);
        bl_problem_file_load(file, "problems/problem2.blp");
        bl_solver *solver = bl_solver_create(bl_problem_file_graph(file));
        history figures = history_begin(NULL);
        interrupt_defer();
        snapshot *latest = snapshot_create("saved.npz", json_pack("{ss}", "command", "test"));
        history_record(&figures, solver, 7);
        snapshot_take(latest, solver, &figures, 7);
        raise(SIGTERM);
        sleep(100);
        _exit(0);
    }
    await_file("saved.npz");
    kill(child, SIGKILL);
    assert_int_equal(waitpid(child, NULL, 0), child);
    checkpoint saved;
    assert_null(checkpoint_read(&saved, "saved.npz"));
    assert_near(saved.seconds, 7, 0);
    checkpoint_release(&saved);
}

TEST(flags_may_follow_a_file_whatever_the_environment_or_its_name)
{
    assert_int_equal(symlink("problems/problem2.blp", "caf\xE9.blp"), 0);
    json_t *lines =
        parse_lines(run_script("POSIXLY_CORRECT=1 " PROGRAM " solve caf*.blp --json")->out);
    assert_string_equal(text_at(lines, 0, "file"), "caf\\xE9.blp");
    json_decref(lines);
}

TEST(a_foreign_launcher_is_refused)
{
    const outcome *run =
        run_script("PMI_RANK=1 PMI_SIZE=2 ASAN_OPTIONS=detect_leaks=0 " PROGRAM " info");
    assert_int_equal(run->status, 2);
    assert_contains(run->err, "MPI");
}

TEST(ranks_share_the_cores)
{
    assert_contains(
        run_script("unset OMP_NUM_THREADS; OMPI_COMM_WORLD_LOCAL_SIZE=4096 " PROGRAM " info")->out,
        "threads          1\n");
}

TEST(a_low_limit_on_memory_is_an_error_and_no_hang)
{
#ifdef __SANITIZE_ADDRESS__
    print_message("skipped: the sanitizer cannot start under such a limit\n");
    skip();
#endif
    const outcome *run =
        run_script("ulimit -v 150000; exec timeout -s KILL 20 " PROGRAM " --version");
    assert_int_equal(run->status, 1);
    assert_contains(run->err, "limit on memory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(an_input_with_an_outputs_name_is_kept),
        scratch_test(files_are_written_past_a_closed_pipe_and_not_left_stale),
        scratch_test(a_second_program_on_a_checkpoint_is_refused),
        scratch_test(an_ignored_interrupt_stays_ignored),
        scratch_test(process_1_ends_on_sigterm),
        scratch_test(a_signal_saves_the_last_finished_step_at_once),
        scratch_test(flags_may_follow_a_file_whatever_the_environment_or_its_name),
        scratch_test(a_foreign_launcher_is_refused),
        scratch_test(ranks_share_the_cores),
        scratch_test(a_low_limit_on_memory_is_an_error_and_no_hang),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
