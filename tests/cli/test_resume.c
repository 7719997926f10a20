/* Runs that stop for any reason, and go on from their checkpoints. */
#include "drawings.h"
#include "harness.h"

#include "program.h"
#include "run/checkpoint.h"
#include "run/history.h"
#include "run/interrupt.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define CLEAN "clean --data data --method bda -K 5 --quiet"
#define FEWSHOT "fewshot --data drawings --ways 2 --queries 1 --tasks 1 -K 2 --episodes 2 --quiet"

/* Long enough to be stopped, and yet it ends should a failed test leave it running. */
#define LONG_CLEAN CLEAN " --iters 100000 --minutes 2"

static checkpoint open_checkpoint(const char *path)
{
    checkpoint saved;
    char *fault = checkpoint_read(&saved, path);
    if (fault)
        fail_msg("%s: %s", path, fault);
    free(fault);
    return saved;
}

/* Each of the steps has a row in the history, as the start has. -1 without a file. */
static int64_t steps_in(const char *path)
{
    if (access(path, F_OK) != 0)
        return -1;
    checkpoint saved = open_checkpoint(path);
    checkpoint_release(&saved);
    return saved.history.shape[0] - 1;
}

static void assert_same_numbers(const number_array *a, const number_array *b)
{
    assert_int_equal(a->shape[0], b->shape[0]);
    assert_memory_equal(a->numbers, b->numbers, (size_t)a->shape[0] * sizeof(double));
}

static void assert_same_bits(const char *path, const char *other_path)
{
    checkpoint a = open_checkpoint(path);
    checkpoint b = open_checkpoint(other_path);
    assert_int_equal(a.ending, b.ending);
    assert_same_numbers(&a.x, &b.x);
    assert_same_numbers(&a.progress, &b.progress);
    assert_memory_equal(a.history.shape, b.history.shape, sizeof a.history.shape);
    for (int64_t row = 0; row < a.history.shape[0]; row++)
        assert_memory_equal(a.history.numbers + row * a.history.shape[1],
                            b.history.numbers + row * b.history.shape[1],
                            HISTORY_SECONDS * sizeof(double));
    checkpoint_release(&a);
    checkpoint_release(&b);
}

static void succeed(const char *command, const char *more)
{
    char *line = format_text("%s %s", command, more);
    json_decref(run_for_json(line));
    free(line);
}

static void nap(long milliseconds)
{
    nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000000}, NULL);
}

/* Signals the run as soon as its checkpoint has advanced. */
static const outcome *stop_with(int number, const char *command, const char *path)
{
    const int64_t before = steps_in(path);
    char *line = format_text("%s --out broken --resume --save-every 0", command);
    const pid_t child = start_bilevel(line);
    free(line);
    for (const double start = seconds_now();
         steps_in(path) <= before + 1 && seconds_now() < start + 60;)
        nap(1);
    kill(child, number);
    const outcome *run = await_bilevel(child);
    assert_int_equal(run->status, 128 + number);
    return run;
}

static void more_iters_lead_to_the_bits_of_a_longer_run(void **state)
{
    (void)state;
    const char *const commands[] = {
        CLEAN,
        CLEAN " --optimizer lbfgs --dtype f64",
        CLEAN " --warm-start on",
        "solve problems/problem3.blp --method bda -K 5 --optimizer gd --lr 0.01 --check",
    };
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        succeed(commands[i], "--iters 6 --out whole");
        succeed(commands[i], "--iters 3 --out parts");
        assert_int_equal(steps_in("parts/bda-K5.npz"), 3);
        succeed(commands[i], "--iters 6 --out parts --resume --threads 1 --tape recompute");
        assert_same_bits("whole/bda-K5.npz", "parts/bda-K5.npz");
    }
}

static void kills_and_signals_do_not_change_the_result(void **state)
{
    (void)state;
    const char *path = "broken/bda-K5.npz";
    const char *command = LONG_CLEAN " --method bda,rhg";
    for (int i = 0; i < 8; i++)
        stop_with(SIGKILL, command, path);
    assert_contains(stop_with(SIGINT, command, path)->err, "--resume");
    assert_contains(stop_with(SIGTERM, command, path)->err, "is saved in broken/bda-K5.npz");
    assert_int_equal(steps_in("broken/rhg-K5.npz"), -1);

    char *to_the_end = format_text(CLEAN " --iters %d", (int)steps_in(path) + 3);
    succeed(to_the_end, "--out broken --resume");
    succeed(to_the_end, "--out whole");
    assert_same_bits("whole/bda-K5.npz", path);
    free(to_the_end);
}

static void few_shot_schedules_go_on_where_they_stopped(void **state)
{
    (void)state;
    const char *const methods[] = {"bda", "reptile"};
    write_drawings("drawings", 8, 2);
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        char *command = format_text(FEWSHOT " --iters 30 --test-steps 1 --method %s", methods[i]);
        char *broken = format_text("broken/%s-K2.npz", methods[i]);
        char *whole = format_text("whole/%s-K2.npz", methods[i]);
        stop_with(SIGINT, command, broken);
        assert_in_range(steps_in(broken), 1, 29);
        succeed(command, "--out broken --resume");
        succeed(command, "--out whole");
        assert_same_bits(whole, broken);
        free(command);
        free(broken);
        free(whole);
    }
    const outcome *run = run_bilevel(FEWSHOT " --iters 31 --out whole --resume");
    assert_int_equal(run->status, 2);
    assert_contains(run->err, "--iters is 30 there and 31 here");
    write_drawing("drawings/class000/00.png", 0, 99);
    assert_contains(run_bilevel(FEWSHOT " --iters 30 --out whole --resume")->err, "other data");
}

static void a_finished_run_prints_again_and_leaves_its_file_alone(void **state)
{
    (void)state;
    const char *const lines[] = {
        CLEAN " --iters 3 --out a --resume",
        CLEAN " --iters 1e9 --minutes 0.001 --out b --resume",
        "solve problems/counter-example.blp --method bda -K 5 --out c --resume",
    };
    const char *const paths[] = {"a/bda-K5.npz", "b/bda-K5.npz", "c/bda-K5.npz"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        json_t *first = run_for_json(lines[i]);
        checkpoint before = open_checkpoint(paths[i]);
        json_t *again = run_for_json(lines[i]);
        checkpoint after = open_checkpoint(paths[i]);
        json_object_del(json_array_get(first, 0), "seconds");
        json_object_del(json_array_get(again, 0), "seconds");
        assert_true(json_equal(first, again));
        assert_true(before.seconds == after.seconds);
        checkpoint_release(&before);
        checkpoint_release(&after);
        json_decref(first);
        json_decref(again);
    }
}

static void minutes_count_the_time_already_used(void **state)
{
    (void)state;
    const char *path = "run/bda-K5.npz";
    succeed(CLEAN, "--iters 2 --out run");
    checkpoint saved = open_checkpoint(path);
    saved.ending = BL_OK;
    saved.seconds = 600;
    assert_int_equal(checkpoint_write(&saved, path), 0);
    checkpoint_release(&saved);

    json_t *lines = run_for_json(CLEAN " --iters 9 --minutes 10 --out run --resume");
    assert_string_equal(text_at(lines, 0, "status"), "out_of_time");
    assert_true(figure(lines, 0, "seconds") > 600);
    assert_int_equal(steps_in(path), 2);
    succeed(CLEAN, "--iters 9 --minutes 20 --out run --resume");
    assert_int_equal(steps_in(path), 9);
    json_decref(lines);
}

static void a_full_disk_leaves_the_last_good_checkpoint(void **state)
{
    (void)state;
    succeed(CLEAN, "--iters 2 --out run");
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, usual.rlim_max}), 0);
    const pid_t child = start_bilevel(CLEAN " --iters 5 --out run --resume --save-every 0");
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    const outcome *run = await_bilevel(child);
    assert_int_equal(run->status, 1);
    assert_contains(run->err, "cannot write run/bda-K5.npz");
    assert_contains(run->out, "accuracy");
    assert_int_equal(steps_in("run/bda-K5.npz"), 2);
    assert_int_not_equal(access("run/bda-K5.npz.tmp", F_OK), 0);
}

static void a_new_start_sets_unfinished_work_aside(void **state)
{
    (void)state;
    stop_with(SIGTERM, LONG_CLEAN, "broken/bda-K5.npz");
    const int64_t steps = steps_in("broken/bda-K5.npz");
    assert_contains(run_bilevel(CLEAN " --iters 1 --out broken")->err, "broken/bda-K5.old1.npz");
    assert_int_equal(steps_in("broken/bda-K5.old1.npz"), steps);
    assert_int_equal(steps_in("broken/bda-K5.npz"), 1);
    succeed(CLEAN, "--iters 1 --out broken");
    assert_int_equal(steps_in("broken/bda-K5.old2.npz"), -1);
}

static void a_second_signal_ends_at_once_but_an_echo_does_not(void **state)
{
    (void)state;
    write_text("stdout", "");
    write_text("stderr", "");
    const pid_t child = fork();
    if (child == 0) {
        interrupt_defer();
        raise(SIGINT);
        raise(SIGINT);
        nap(300);
        raise(SIGTERM);
        _exit(0);
    }
    assert_int_equal(await_bilevel(child)->status, 128 + SIGTERM);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(more_iters_lead_to_the_bits_of_a_longer_run),
        scratch_test(kills_and_signals_do_not_change_the_result),
        scratch_test(few_shot_schedules_go_on_where_they_stopped),
        scratch_test(a_finished_run_prints_again_and_leaves_its_file_alone),
        scratch_test(minutes_count_the_time_already_used),
        scratch_test(a_full_disk_leaves_the_last_good_checkpoint),
        scratch_test(a_new_start_sets_unfinished_work_aside),
        scratch_test(a_second_signal_ends_at_once_but_an_echo_does_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
