/* What the library's tests share. */
#ifndef BILEVEL_TESTS_SUPPORT_H
#define BILEVEL_TESTS_SUPPORT_H

#include <bilevel/bilevel.h>

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

/* A rank and its lengths, as two arguments. */
#define DIMS(...) COUNT(((int64_t[]){__VA_ARGS__})), ((const int64_t[]){__VA_ARGS__})

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_near(actual, expected, tolerance) \
    check_near(actual, expected, tolerance, #actual, __FILE__, __LINE__)
void check_near(double actual, double expected, double tolerance, const char *what,
                const char *file, int line);

void assert_contains(const char *text, const char *part);

/* Fails with the solver's message unless the status is the expected one. */
void assert_status(const bl_solver *solver, bl_status actual, bl_status expected);

/* Checks the graph's sticky error, and clears it. */
void assert_graph_error(bl_graph *graph, bl_status expected, const char *part);

/* The kernel sets that this processor runs, "plain" first; NULL past the last. */
const char *kernel_level_name(int index);

/* How many seeded trials to run: BILEVEL_TRIALS if that is set, and otherwise `usual`. */
uint64_t trial_count(uint64_t usual);

/* Seeded numbers in [low, high). The caller frees them. */
double *random_numbers(uint64_t seed, int64_t count, double low, double high);

/* Data that is bound to seeded numbers in [-1, 1), or to seeded labels. */
bl_value random_data(bl_graph *graph, uint64_t seed, int rank, const int64_t *dim);
bl_value random_labels(bl_graph *graph, uint64_t seed, int rank, const int64_t *dim, int64_t limit);

/* The elements of a value. The caller frees them. */
double *evaluate(const bl_graph *graph, bl_value value, const char *kernels, const char *threads);
double evaluate_scalar(const bl_graph *graph, bl_value value);

/* The largest difference, over the largest expected magnitude or 1e-300. NaN if either has any. */
double relative_error(int64_t count, const double *actual, const double *expected);

/* A solver with options given as "name=value name=value". */
bl_solver *solver_with(const bl_graph *graph, const char *options);
void set_options(bl_solver *solver, const char *options);

double read_scalar(bl_solver *solver, bl_value value);

/* The hypergradient's error against central differences of F, relative to their largest. */
double hypergradient_error(bl_solver *solver, const bl_graph *graph, bl_value x);

typedef struct test_problem {
    bl_graph *graph;
    bl_value x, y;
} test_problem;

/* The paper's counter-example, from x and y = (y0, y0). */
test_problem counter_example(bl_dtype real, double x0, double y0);

/* Hyper-cleaning of a softmax model on seeded data. */
test_problem cleaning_problem(bl_dtype real, int64_t rows, int64_t features, int64_t classes);

#endif
