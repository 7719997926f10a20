/* SOBA, SABA, BAMM and F2SA. */
#include "support/support.h"

enum {
    ROWS = 200,
    WIDTH = 3
};

static const char *const methods[] = {"soba", "saba", "bamm", "f2sa"};

/* The mean of |y - a_i - x|^2 below, and of |y - b_i|^2 with |x|^2 above. So y = x + mean a, and
 * the best x is (mean b - mean a) / 2. */
static test_problem noisy_quadratic(bl_dtype real, int64_t batch, double *best)
{
    bl_graph *g = bl_graph_create(real);
    const bl_value x = bl_upper(g, "x", bl_full(g, DIMS(WIDTH), 0));
    const bl_value y = bl_lower(g, "y", bl_full(g, DIMS(WIDTH), 0));
    const bl_value a = random_data(g, 1, DIMS(ROWS, WIDTH));
    const bl_value b = bl_add(g, random_data(g, 2, DIMS(ROWS - 23, WIDTH)), bl_scalar(g, 3));
    const bl_value misfit = bl_scale(g, WIDTH, bl_mean(g, bl_square(g, bl_sub(g, y, b))));
    bl_set_objectives(g, bl_add(g, misfit, bl_dot(g, x, x)),
                      bl_mean(g, bl_square(g, bl_sub(g, bl_sub(g, y, x), a))));
    if (batch)
        assert_int_equal(bl_estimate_by_batches(g, batch), BL_OK);
    double *gap =
        evaluate(g, bl_sub(g, bl_mean_along(g, b, 0), bl_mean_along(g, a, 0)), "auto", "1");
    for (int i = 0; i < WIDTH; i++)
        best[i] = gap[i] / 2;
    free(gap);
    return (test_problem){g, x, y};
}

static bl_solver *solver_of(const bl_graph *graph, const char *method, const char *options)
{
    bl_solver *solver = solver_with(graph, options);
    assert_status(solver, bl_solver_set(solver, "method", method), BL_OK);
    return solver;
}

static double distance_from(bl_solver *solver, bl_value x, const double *best)
{
    double found[WIDTH];
    assert_status(solver, bl_solver_read(solver, x, found, WIDTH), BL_OK);
    return relative_error(WIDTH, found, best);
}

TEST(each_reaches_the_optimum_of_a_stochastic_quadratic)
{
    double best[WIDTH];
    for (bl_dtype real = BL_F32; real <= BL_F64; real++) {
        test_problem problem = noisy_quadratic(real, 16, best);
        for (int m = 0; m < COUNT(methods); m++) {
            bl_solver *solver = solver_of(problem.graph, methods[m], "");
            assert_true(bl_solver_solve(solver, NULL, NULL) > 0);
            assert_near(distance_from(solver, problem.x, best), 0, 1e-2);
            bl_solver_destroy(solver);
        }
        bl_graph_destroy(problem.graph);
    }
}

/* 16 divides neither set, so the stored batches alone would count some rows twice. */
TEST(saba_converges_on_batches_and_all_do_without)
{
    double best[WIDTH];
    for (int m = -1; m < COUNT(methods); m++) {
        test_problem problem = noisy_quadratic(BL_F64, m < 0 ? 16 : 0, best);
        bl_solver *solver = solver_of(problem.graph, m < 0 ? "saba" : methods[m], "");
        assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_CONVERGED);
        assert_near(distance_from(solver, problem.x, best), 0, m < 2 ? 1e-7 : 1e-5);
        assert_status(solver, bl_solver_diagnose(solver), BL_OK);
        assert_null(bl_solver_warning(solver, 0));
        bl_solver_destroy(solver);
        bl_graph_destroy(problem.graph);
    }
}

TEST(on_the_counter_example_blends_are_right_and_soba_is_warned)
{
    test_problem problem = counter_example(BL_F64, 0, 0);
    for (int m = 0; m < COUNT(methods); m++) {
        bl_solver *solver = solver_of(problem.graph, methods[m], "");
        assert_true(bl_solver_solve(solver, NULL, NULL) > 0);
        assert_near(read_scalar(solver, problem.x), m < 2 ? 0.5 : 1, 1e-3);
        assert_status(solver, bl_solver_diagnose(solver), BL_OK);
        if (m < 2)
            assert_contains(bl_solver_warning(solver, 0), "many solutions");
        else
            assert_null(bl_solver_warning(solver, 0));
        bl_solver_destroy(solver);
    }
    bl_graph_destroy(problem.graph);
}

/* y = min(3 - weight, cap), by g and by a bound. F wants the cap far off, or low enough to hold. */
TEST(x_acts_through_g_and_through_bounds)
{
    for (int trial = 0; trial < 2 * COUNT(methods); trial++) {
        const bool is_held = trial % 2;
        bl_graph *g = bl_graph_create(BL_F64);
        const bl_value weight = bl_upper(g, "weight", bl_scalar(g, 1));
        const bl_value cap = bl_upper(g, "cap", bl_scalar(g, is_held ? 1 : 4));
        const bl_value y = bl_lower(g, "y", bl_scalar(g, 0));
        bl_add_penalty(g, y, BL_L1, weight);
        bl_set_bounds(g, y, BL_NONE, cap);
        bl_set_bounds(g, weight, bl_scalar(g, 0), bl_scalar(g, 2));
        const bl_value misses[] = {bl_sub(g, y, bl_scalar(g, 1)),
                                   bl_sub(g, weight, bl_scalar(g, 1)),
                                   bl_sub(g, cap, bl_scalar(g, is_held ? 1.4 : 5))};
        bl_value upper = bl_scalar(g, 0);
        for (int i = 0; i < COUNT(misses); i++)
            upper = bl_add(g, upper, bl_square(g, misses[i]));
        bl_set_objectives(g, upper, bl_scale(g, 0.5, bl_square(g, bl_sub(g, y, bl_scalar(g, 3)))));
        bl_solver *solver = solver_of(g, methods[trial / 2], "");
        assert_true(bl_solver_solve(solver, NULL, NULL) > 0);
        assert_near(read_scalar(solver, weight), is_held ? 1 : 1.5, 1e-4);
        assert_near(read_scalar(solver, cap), is_held ? 1.2 : 5, 1e-4);
        bl_solver_destroy(solver);
        bl_graph_destroy(g);
    }
}

TEST(x_stays_on_a_ball)
{
    double best[WIDTH];
    test_problem problem = noisy_quadratic(BL_F64, 0, best);
    bl_set_ball(problem.graph, problem.x, 1);
    const double length = sqrt(best[0] * best[0] + best[1] * best[1] + best[2] * best[2]);
    for (int i = 0; i < WIDTH; i++)
        best[i] /= length;
    bl_solver *solver = solver_of(problem.graph, "soba", "");
    assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_CONVERGED);
    assert_near(distance_from(solver, problem.x, best), 0, 1e-6);
    bl_solver_destroy(solver);
    bl_graph_destroy(problem.graph);
}

static void run_cosh(const void *const *in, void *out, void *user)
{
    *(double *)out = (user ? sinh : cosh)(*(const double *)in[0]);
}

static bl_value cosh_rule(bl_graph *graph, int which, const bl_value *operands, bl_value output,
                          bl_value cotangent, void *user)
{
    (void)which, (void)output, (void)user;
    static int is_slope;
    return bl_mul(graph, cotangent,
                  bl_custom(graph, "sinh", run_cosh, NULL, &is_slope, 1, operands, 0, NULL));
}

TEST(f2sa_takes_an_op_with_no_second_derivative)
{
    bl_graph *g = bl_graph_create(BL_F64);
    const bl_value x = bl_upper(g, "x", bl_scalar(g, 0));
    const bl_value y = bl_lower(g, "y", bl_scalar(g, 0));
    const bl_value gap = bl_sub(g, y, x);
    bl_set_objectives(g, bl_add(g, bl_square(g, bl_sub(g, y, bl_scalar(g, 2))), bl_square(g, x)),
                      bl_custom(g, "cosh", run_cosh, cosh_rule, NULL, 1, &gap, 0, NULL));
    bl_solver *solver = solver_of(g, "soba", "");
    assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_BAD_ARGUMENT);
    assert_contains(bl_solver_error(solver), "sinh has no derivative");
    set_options(solver, "method=f2sa");
    assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_CONVERGED);
    assert_near(read_scalar(solver, x), 1, 1e-5);
    assert_status(solver, bl_solver_diagnose(solver), BL_OK);
    assert_null(bl_solver_warning(solver, 0));
    bl_solver_destroy(solver);
    bl_graph_destroy(g);
}

static test_problem batched_cleaning(int64_t rows)
{
    test_problem problem = cleaning_problem(BL_F32, rows, 20, 3);
    assert_int_equal(bl_estimate_by_batches(problem.graph, 8), BL_OK);
    return problem;
}

TEST(an_iteration_works_on_its_batch_alone)
{
    test_problem problem = batched_cleaning(997);
    double *start = evaluate(problem.graph, random_data(problem.graph, 1, DIMS(997)), "auto", "1");
    for (int m = 0; m < COUNT(methods); m++) {
        bl_solver *solver = solver_of(problem.graph, methods[m], "iters=3");
        const char *text;
        double x[997];
        int moved = 0;
        assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_OUT_OF_ITERATIONS);
        assert_status(solver, bl_solver_read(solver, problem.x, x, 997), BL_OK);
        for (int i = 0; i < 997; i++)
            moved += x[i] != start[i];
        assert_in_range(moved, 8, 24);
        assert_status(solver, bl_solver_profile(solver, &text), BL_OK);
        assert_contains(text, "gather [997]");
        assert_null(strstr(text, "-> [997"));
        bl_solver_destroy(solver);
    }
    free(start);
    bl_graph_destroy(problem.graph);
}

static double *saved(bl_solver *solver, bl_part part, int64_t *count)
{
    *count = bl_solver_part_size(solver, part);
    double *numbers = calloc((size_t)*count, sizeof *numbers);
    assert_status(solver, bl_solver_save(solver, part, numbers, *count), BL_OK);
    return numbers;
}

static int read_upper(bl_solver *solver, void *user)
{
    (void)user;
    return !isfinite(bl_solver_stat(solver, BL_STAT_UPPER));
}

TEST(neither_a_resume_nor_a_look_changes_a_bit)
{
    test_problem problem = batched_cleaning(60);
    for (int m = 0; m < COUNT(methods); m++) {
        bl_solver *whole = solver_of(problem.graph, methods[m], "iters=150");
        bl_solver *first = solver_of(problem.graph, methods[m], "iters=64");
        bl_solver *second = solver_of(problem.graph, methods[m], "iters=100");
        assert_status(whole, bl_solver_solve(whole, NULL, NULL), BL_OUT_OF_ITERATIONS);
        assert_status(first, bl_solver_solve(first, read_upper, NULL), BL_OUT_OF_ITERATIONS);
        int64_t count;
        for (bl_part part = BL_PART_X; part <= BL_PART_PROGRESS; part++) {
            double *numbers = saved(first, part, &count);
            assert_status(second, bl_solver_restore(second, part, numbers, count), BL_OK);
            free(numbers);
        }
        assert_status(second, bl_solver_solve(second, NULL, NULL), BL_OUT_OF_ITERATIONS);
        set_options(second, "threads=1 iters=150");
        double *progress = saved(second, BL_PART_PROGRESS, &count);
        assert_status(second, bl_solver_restore(second, BL_PART_PROGRESS, progress, count), BL_OK);
        free(progress);
        assert_status(second, bl_solver_solve(second, NULL, NULL), BL_OUT_OF_ITERATIONS);
        for (bl_part part = BL_PART_X; part <= BL_PART_PROGRESS; part++) {
            double *expected = saved(whole, part, &count);
            double *actual = saved(second, part, &count);
            assert_memory_equal(actual, expected, (size_t)count * sizeof *actual);
            free(expected);
            free(actual);
        }
        bl_solver_destroy(whole);
        bl_solver_destroy(first);
        bl_solver_destroy(second);
    }
    bl_graph_destroy(problem.graph);
}

TEST(what_cannot_work_is_refused_with_the_reason)
{
    double best[WIDTH];
    test_problem problem = noisy_quadratic(BL_F64, 1, best);
    bl_solver *solver = solver_of(problem.graph, "saba", "memory=1K");
    assert_status(solver, bl_solver_step(solver), BL_TOO_LARGE);
    assert_contains(bl_solver_error(solver), "200 batches");
    set_options(solver, "method=soba lower-step=100");
    assert_status(solver, bl_solver_hypergradient(solver), BL_BAD_OPTION);
    assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_DIVERGED);
    assert_contains(bl_solver_error(solver), "lower-step may be too large");
    bl_add_constraint(problem.graph, BL_LOWER_LEVEL, "cap", problem.y, BL_AT_MOST, problem.x);
    assert_status(solver, bl_solver_step(solver), BL_BAD_OPTION);
    assert_contains(bl_solver_error(solver), "use auto");
    bl_solver_destroy(solver);
    bl_graph_destroy(problem.graph);

    problem = counter_example(BL_F64, 0, 0);
    bl_estimate_by_batches(problem.graph, 1);
    assert_graph_error(problem.graph, BL_BAD_ARGUMENT, "rows of data");
    bl_graph_destroy(problem.graph);
}

/* The root of a batch's mean would be too small on average. */
TEST(only_what_an_objective_is_linear_in_is_estimated)
{
    bl_graph *g = bl_graph_create(BL_F64);
    const bl_value x = bl_upper(g, "x", bl_scalar(g, 0));
    const bl_value y = bl_lower(g, "y", bl_scalar(g, 0));
    const bl_value mean = bl_mean(g, bl_square(g, bl_sub(g, y, random_data(g, 1, DIMS(50)))));
    bl_set_objectives(g, bl_mul(g, mean, mean), bl_add(g, bl_sqrt(g, mean), x));
    bl_estimate_by_batches(g, 5);
    assert_graph_error(g, BL_BAD_ARGUMENT, "rows of data");
    bl_graph_destroy(g);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_reaches_the_optimum_of_a_stochastic_quadratic),
        cmocka_unit_test(saba_converges_on_batches_and_all_do_without),
        cmocka_unit_test(on_the_counter_example_blends_are_right_and_soba_is_warned),
        cmocka_unit_test(x_acts_through_g_and_through_bounds),
        cmocka_unit_test(x_stays_on_a_ball),
        cmocka_unit_test(f2sa_takes_an_op_with_no_second_derivative),
        cmocka_unit_test(an_iteration_works_on_its_batch_alone),
        cmocka_unit_test(neither_a_resume_nor_a_look_changes_a_bit),
        cmocka_unit_test(what_cannot_work_is_refused_with_the_reason),
        cmocka_unit_test(only_what_an_objective_is_linear_in_is_estimated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
