/* The library as a guest: in its host's threads, and under its host's settings. */
#include "support/support.h"

#include <fenv.h>
#include <float.h>
#include <locale.h>
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROWS = 600,
    THREADS = 8
};

typedef struct job {
    const test_problem *problem;
    bl_solver *solver;
    bl_status status;
    double x[ROWS];
} job;

static void *run_job(void *argument)
{
    job *own = argument;
    own->status = bl_solver_solve(own->solver, NULL, NULL);
    bl_solver_read(own->solver, own->problem->x, own->x, ROWS);
    bl_solver_destroy(own->solver);
    return NULL;
}

static job job_for(const test_problem *problem, int index)
{
    static const char *const options[] = {"method=rhg", "method=bda alpha=0.5/k",
                                          "method=trhg truncate=2", "method=bda tape=checkpoint"};
    job made = {problem, solver_with(problem->graph, "K=5 iters=2 optimizer=adam"), BL_OK, {0}};
    set_options(made.solver, options[index % COUNT(options)]);
    return made;
}

TEST(solvers_in_eight_threads_give_what_they_give_alone)
{
    const test_problem problems[] = {cleaning_problem(BL_F32, ROWS, 100, 5),
                                     cleaning_problem(BL_F64, ROWS, 20, 3)};
    job together[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        together[i] = job_for(&problems[i / 4], i);
        assert_int_equal(pthread_create(&threads[i], NULL, run_job, &together[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        job alone = job_for(&problems[i / 4], i);
        run_job(&alone);
        pthread_join(threads[i], NULL);
        assert_int_equal(together[i].status, BL_OUT_OF_ITERATIONS);
        assert_memory_equal(together[i].x, alone.x, sizeof alone.x);
    }
    bl_graph_destroy(problems[0].graph);
    bl_graph_destroy(problems[1].graph);
}

/* Large enough for threads, and its last product for OpenBLAS. */
static void use_the_library(void)
{
    const test_problem problem = cleaning_problem(BL_F32, 2000, 100, 5);
    bl_graph *g = problem.graph;
    bl_solver *solver = solver_with(g, "K=3 iters=1 threads=2 alpha=0.5/k");
    assert_true(bl_solver_solve(solver, NULL, NULL) > 0);
    bl_solver_destroy(solver);
    bl_value wide = random_data(g, 1, DIMS(4096, 400));
    bl_value product = bl_matmul(g, bl_transpose(g, wide), wide);
    free(evaluate(g, product, "auto", "2"));
    bl_graph_destroy(g);
}

static bool keeps_subnormals(void)
{
    volatile double smallest_normal = DBL_MIN;
    return smallest_normal / 2 > 0;
}

TEST(the_hosts_settings_stay_as_they_were)
{
    enum {
        SIGNALS = 32
    };
    struct sigaction before[SIGNALS] = {0};
    for (int number = 1; number < SIGNALS; number++)
        sigaction(number, NULL, &before[number]);
    const int threads = omp_get_max_threads();
    omp_set_num_threads(5);
    fesetround(FE_TOWARDZERO);
    use_the_library();

    volatile double tiny = 1e-30;
    assert_true(1 - tiny < 1);
    fesetround(FE_TONEAREST);
    assert_int_equal(omp_get_max_threads(), 5);
    int keeping = 0;
#pragma omp parallel num_threads(2) reduction(+ : keeping)
    keeping += keeps_subnormals();
    assert_int_equal(keeping, 2);
    omp_set_num_threads(threads);
    for (int number = 1; number < SIGNALS; number++) {
        struct sigaction after = {0};
        sigaction(number, NULL, &after);
        assert_true(after.sa_handler == before[number].sa_handler);
    }
}

static job solve_in_threads(const test_problem *problem)
{
    job done = job_for(problem, 0);
    set_options(done.solver, "threads=2");
    run_job(&done);
    return done;
}

TEST(a_child_that_is_forked_after_a_solve_gets_the_same_answer)
{
    const test_problem problem = cleaning_problem(BL_F32, ROWS, 1000, 10);
    const job first = solve_in_threads(&problem);
    const pid_t child = fork();
    if (child == 0)
        alarm(60);
    const job second = solve_in_threads(&problem);
    bool is_same = second.status == BL_OUT_OF_ITERATIONS;
    for (int i = 0; i < ROWS; i++)
        is_same &= second.x[i] == first.x[i];
    if (child == 0)
        _exit(!is_same);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_true(is_same);
    bl_graph_destroy(problem.graph);
}

static double upper_from_text(void)
{
    static const char text[] = "upper x = 0.25\nlower y = 0\nF = 1.5*y^2\nf = 0.5*(y - x)^2\n";
    bl_problem_file *file = bl_problem_file_create(BL_F64);
    assert_int_equal(bl_problem_file_parse(file, "text", text, sizeof text - 1), BL_OK);
    bl_solver *solver = solver_with(bl_problem_file_graph(file), "K=2 lower-step=0.75 alpha=0.5/k");
    assert_status(solver, bl_solver_set_number(solver, "upper-step", 0.125), BL_OK);
    assert_status(solver, bl_solver_evaluate(solver), BL_OK);
    const double upper = bl_solver_stat(solver, BL_STAT_UPPER);
    bl_solver_destroy(solver);
    bl_problem_file_destroy(file);
    return upper;
}

TEST(numbers_read_alike_under_a_decimal_comma)
{
    const double usual = upper_from_text();
    assert_non_null(setlocale(LC_ALL, "comma"));
    assert_near(upper_from_text(), usual, 0);
    const test_problem problem = counter_example(BL_F64, 0, 0);
    bl_solver *solver = bl_solver_create(problem.graph);
    assert_status(solver, bl_solver_set(solver, "alpha", "1.5"), BL_BAD_OPTION);
    assert_contains(bl_solver_error(solver), "alpha is 1.5");
    bl_solver_destroy(solver);
    bl_graph_destroy(problem.graph);
    assert_string_equal(localeconv()->decimal_point, ",");
    assert_true(uselocale((locale_t)0) == LC_GLOBAL_LOCALE); // NOLINT(performance-no-int-to-ptr)
    setlocale(LC_ALL, "C");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(solvers_in_eight_threads_give_what_they_give_alone),
        cmocka_unit_test(the_hosts_settings_stay_as_they_were),
        cmocka_unit_test(a_child_that_is_forked_after_a_solve_gets_the_same_answer),
        cmocka_unit_test(numbers_read_alike_under_a_decimal_comma),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
