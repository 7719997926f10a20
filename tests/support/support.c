/* Assertions, seeded data, and shorthands for functions and solvers. */
#include "support/support.h"

#include "core/random.h"

#include <stdio.h>

void check_near(double actual, double expected, double tolerance, const char *what,
                const char *file, int line)
{
    if (!(fabs(actual - expected) <= tolerance))
        fail_msg("%s:%d: %s is %.16g, not %.16g within %g", file, line, what, actual, expected,
                 tolerance);
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" lacks \"%s\"", text, part);
}

void assert_status(const bl_solver *solver, bl_status actual, bl_status expected)
{
    if (actual != expected)
        fail_msg("the status is %s, not %s: %s", bl_status_name(actual), bl_status_name(expected),
                 bl_solver_error(solver));
}

void assert_graph_error(bl_graph *graph, bl_status expected, const char *part)
{
    assert_contains(bl_graph_error(graph), part);
    assert_int_equal(bl_graph_status(graph), expected);
    bl_graph_clear_error(graph);
}

const char *kernel_level_name(int index)
{
    static const char *const names[] = {"plain", "baseline", "avx2", "avx512"};
    for (int i = 0; i < index; i++)
        if (strcmp(names[i], bl_instruction_set()) == 0)
            return NULL;
    return names[index];
}

uint64_t trial_count(uint64_t usual)
{
    const char *text = getenv("BILEVEL_TRIALS");
    return text ? strtoull(text, NULL, 10) : usual;
}

double *random_numbers(uint64_t seed, int64_t count, double low, double high)
{
    double *numbers = calloc((size_t)count, sizeof *numbers);
    assert_non_null(numbers);
    for (int64_t i = 0; i < count; i++)
        numbers[i] = low + (high - low) * (random_signed(&seed) + 1) / 2;
    return numbers;
}

bl_value random_data(bl_graph *graph, uint64_t seed, int rank, const int64_t *dim)
{
    bl_value data = bl_data(graph, "random", rank, dim);
    double *numbers = random_numbers(seed, bl_size(graph, data), -1, 1);
    assert_int_equal(bl_bind(graph, data, BL_F64, numbers, bl_size(graph, data)), BL_OK);
    free(numbers);
    return data;
}

bl_value random_labels(bl_graph *graph, uint64_t seed, int rank, const int64_t *dim, int64_t limit)
{
    bl_value labels = bl_labels(graph, "labels", rank, dim, limit);
    int64_t count = bl_size(graph, labels);
    double *numbers = random_numbers(seed, count, 0, (double)limit);
    for (int64_t i = 0; i < count; i++)
        numbers[i] = floor(numbers[i]);
    assert_int_equal(bl_bind(graph, labels, BL_F64, numbers, count), BL_OK);
    free(numbers);
    return labels;
}

double *evaluate(const bl_graph *graph, bl_value value, const char *kernels, const char *threads)
{
    bl_function *function = bl_function_create(graph, 1, &value);
    if (bl_function_set(function, "kernels", kernels) < 0 ||
        bl_function_set(function, "threads", threads) < 0 || bl_function_run(function) < 0)
        fail_msg("%s", bl_function_error(function));
    double *numbers = calloc((size_t)bl_size(graph, value), sizeof *numbers);
    assert_int_equal(bl_function_read(function, value, numbers, bl_size(graph, value)), BL_OK);
    bl_function_destroy(function);
    return numbers;
}

double evaluate_scalar(const bl_graph *graph, bl_value value)
{
    double *numbers = evaluate(graph, value, "auto", "auto");
    double number = numbers[0];
    free(numbers);
    return number;
}

double relative_error(int64_t count, const double *actual, const double *expected)
{
    double error = 0;
    double scale = 1e-300;
    for (int64_t i = 0; i < count; i++) {
        if (isnan(actual[i] - expected[i]))
            return NAN;
        error = fmax(error, fabs(actual[i] - expected[i]));
        scale = fmax(scale, fabs(expected[i]));
    }
    return error / scale;
}

void set_options(bl_solver *solver, const char *options)
{
    char name[64];
    char value[64];
    for (int used; sscanf(options, " %63[^=]=%63s%n", name, value, &used) == 2; options += used)
        assert_status(solver, bl_solver_set(solver, name, value), BL_OK);
}

bl_solver *solver_with(const bl_graph *graph, const char *options)
{
    bl_solver *solver = bl_solver_create(graph);
    set_options(solver, options);
    return solver;
}

double read_scalar(bl_solver *solver, bl_value value)
{
    double number = NAN;
    assert_status(solver, bl_solver_read(solver, value, &number, 1), BL_OK);
    return number;
}

static double upper_at(bl_solver *solver, bl_value x, const double *point, int64_t size)
{
    assert_status(solver, bl_solver_write(solver, x, point, size), BL_OK);
    assert_status(solver, bl_solver_evaluate(solver), BL_OK);
    return bl_solver_stat(solver, BL_STAT_UPPER);
}

double hypergradient_error(bl_solver *solver, const bl_graph *graph, bl_value x)
{
    const double h = 1e-6;
    int64_t size = bl_size(graph, x);
    double *point = calloc(3 * (size_t)size, sizeof *point);
    double *gradient = point + size;
    double *differences = gradient + size;
    assert_status(solver, bl_solver_read(solver, x, point, size), BL_OK);
    assert_status(solver, bl_solver_read_hypergradient(solver, x, gradient, size), BL_OK);
    for (int64_t i = 0; i < size; i++) {
        double centre = point[i];
        point[i] = centre + h;
        double above = upper_at(solver, x, point, size);
        point[i] = centre - h;
        differences[i] = (above - upper_at(solver, x, point, size)) / (2 * h);
        point[i] = centre;
    }
    upper_at(solver, x, point, size);
    double error = relative_error(size, gradient, differences);
    free(point);
    return error;
}
