/* How many threads a run gets. */
#define _GNU_SOURCE // NOLINT: the C library's switch for sched_setaffinity
#include "compile/cores.h"
#include "compile/team.h"
#include "kernels/blas.h"
#include "support/support.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* The seconds for 10,000 pieces of work that take one thread a millisecond each. */
static double simulate(team *state, double *now, double with_two)
{
    const double start = *now;
    for (int i = 0; i < 10000; i++) {
        const bool has_two = team_size(state, 2, *now) == 2;
        *now += has_two ? with_two : 1e-3;
        if (has_two)
            team_review(state, with_two, 1e-3, *now);
    }
    return *now - start;
}

TEST(threads_are_dropped_while_they_lose_time_and_taken_up_again)
{
    team crew = {0};
    double now = 1;
    assert_near(simulate(&crew, &now, 10e-3), 10, 0.2);
    simulate(&crew, &now, 0.5e-3);
    assert_near(simulate(&crew, &now, 0.5e-3), 5, 1e-6);
    team_review(&crew, 0.05, 1e-3, now);
    assert_int_equal(team_size(&crew, 2, now), 2); /* one hiccup is no reason */
    assert_true(simulate(&crew, &now, 10e-3) < 13);
}

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static int quota_of(const char *groups, const char *mounts)
{
    write_file("groups/own", groups);
    write_file("groups/mounts", mounts);
    return cores_by_quota("groups/own", "groups/mounts");
}

#define VERSION_2 \
    "1 0 0:1 / / rw - ext4 /dev/a rw\n2 1 0:2 / groups rw shared:4 - cgroup2 none rw\n"

TEST(the_least_quota_of_a_group_and_those_above_it_counts)
{
    mkdir("groups", 0700);
    mkdir("groups/a", 0700);
    mkdir("groups/a/b", 0700);
    write_file("groups/cpu.max", "800000 100000\n");
    write_file("groups/a/cpu.max", "250000 100000\n");
    write_file("groups/a/b/cpu.max", "max 100000\n");
    assert_int_equal(quota_of("0::/a/b\n", VERSION_2), 3);
    assert_int_equal(quota_of("0::/\n", VERSION_2), 8);
    assert_int_equal(quota_of("4:memory:/x/0::/\n0::/a\n", VERSION_2), 3);
    assert_int_equal(quota_of("0::/a\n", ""), INT_MAX);
    assert_int_equal(cores_by_quota("nowhere", "nowhere"), INT_MAX);
}

#define VERSION_1(root)                                       \
    VERSION_2 "3 1 0:3 / groups rw - cgroup none rw,cpuset\n" \
              "4 1 0:4 " root " groups/cpu\\0401 rw - cgroup none rw,cpuacct,cpu\n"

TEST(version_1_is_read_at_the_group_of_the_process)
{
    mkdir("groups", 0700);
    mkdir("groups/cpu 1", 0700);
    mkdir("groups/cpu 1/job", 0700);
    mkdir("groups/cpu 1/job/step", 0700);
    write_file("groups/cpu 1/cpu.cfs_quota_us", "600000\n");
    write_file("groups/cpu 1/cpu.cfs_period_us", "100000\n");
    write_file("groups/cpu 1/job/cpu.cfs_quota_us", "100000\n");
    write_file("groups/cpu 1/job/cpu.cfs_period_us", "50000\n");
    write_file("groups/cpu 1/job/step/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(quota_of("0::/a\n3:cpuset:/\n2:cpuacct,cpu:/job/step\n", VERSION_1("/")), 2);
    assert_int_equal(quota_of("2:cpu:/box/job\n0::/\n", VERSION_1("/box")), 2);
    assert_int_equal(quota_of("2:cpu:/box\n", VERSION_1("/box")), 6);
    assert_int_equal(quota_of("2:cpu:/boxes/job\n", VERSION_1("/box")), INT_MAX);
}

/* This process stands for the launcher. */
TEST(ranks_share_the_mask_of_their_launcher)
{
    cpu_set_t usual;
    cpu_set_t narrow;
    assert_int_equal(sched_getaffinity(0, sizeof usual, &usual), 0);
    CPU_ZERO(&narrow);
    for (int core = 0; core < CPU_SETSIZE && CPU_COUNT(&narrow) < 4; core++)
        if (CPU_ISSET(core, &usual))
            CPU_SET(core, &narrow);
    assert_int_equal(sched_setaffinity(0, sizeof narrow, &narrow), 0);
    const pid_t rank = fork();
    if (rank == 0) {
        setenv("MPI_LOCALNRANKS", "2", 1);
        _exit(10 * cores_of_rank(INT_MAX) + cores_of_rank(3));
    }
    int status;
    assert_int_equal(waitpid(rank, &status, 0), rank);
    assert_int_equal(sched_setaffinity(0, sizeof usual, &usual), 0);
    assert_int_equal(WEXITSTATUS(status), CPU_COUNT(&narrow) == 4 ? 21 : 11);
    assert_int_equal(cores_of_rank(3), 3);
}

TEST(a_core_of_openblas_is_known_in_any_letter_case)
{
    assert_int_equal(blas_vector_bytes("SKYLAKEX"), 64);
    assert_int_equal(blas_vector_bytes("Zen"), 32);
    assert_int_equal(blas_vector_bytes(""), 16);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_are_dropped_while_they_lose_time_and_taken_up_again),
        cmocka_unit_test(the_least_quota_of_a_group_and_those_above_it_counts),
        cmocka_unit_test(version_1_is_read_at_the_group_of_the_process),
        cmocka_unit_test(ranks_share_the_mask_of_their_launcher),
        cmocka_unit_test(a_core_of_openblas_is_known_in_any_letter_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
