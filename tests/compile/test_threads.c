/* How many threads a run gets. */
#include "compile/engine.h"
#include "compile/team.h"
#include "kernels/blas.h"
#include "support/support.h"

#include <stdio.h>
#include <sys/stat.h>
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

TEST(the_least_quota_of_a_group_and_those_above_it_counts)
{
    mkdir("groups", 0700);
    mkdir("groups/a", 0700);
    mkdir("groups/a/b", 0700);
    write_file("groups/cpu.max", "800000 100000\n");
    write_file("groups/a/cpu.max", "250000 100000\n");
    write_file("groups/a/b/cpu.max", "max 100000\n");
    assert_int_equal(cores_by_quota("groups", "/a/b\nmore"), 3);
    assert_int_equal(cores_by_quota("groups", "/"), 8);
    assert_true(cores_by_quota("nowhere", "") > 1024);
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
        cmocka_unit_test(a_core_of_openblas_is_known_in_any_letter_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
