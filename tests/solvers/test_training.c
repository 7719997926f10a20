/* A neural network as the lower level, under the defaults. */
#include "support/support.h"

enum {
    ROWS = 48,
    FEATURES = 4,
    HIDDEN = 12
};

static bl_value error_of(bl_graph *g, uint64_t seed, double noise, bl_value first, bl_value second)
{
    bl_value data = random_data(g, seed, DIMS(ROWS, FEATURES));
    bl_value clean = bl_matmul(g, data, random_data(g, 1, DIMS(FEATURES)));
    bl_value targets = bl_add(g, clean, bl_scale(g, noise, random_data(g, seed + 1, DIMS(ROWS))));
    bl_value outputs = bl_matmul(g, bl_relu(g, bl_matmul(g, data, first)), second);
    return bl_mean(g, bl_square(g, bl_sub(g, outputs, targets)));
}

/* x is the logarithm of the weight decay. Only the training targets are noisy. */
static test_problem weight_decay(bl_dtype real, int64_t batch)
{
    bl_graph *g = bl_graph_create(real);
    bl_value x = bl_upper(g, "x", bl_scalar(g, -9));
    bl_value first = bl_lower(g, "first", random_data(g, 2, DIMS(FEATURES, HIDDEN)));
    bl_value second = bl_lower(g, "second", random_data(g, 3, DIMS(HIDDEN)));
    bl_value squares = bl_add(g, bl_sum(g, bl_square(g, first)), bl_dot(g, second, second));
    bl_set_objectives(
        g, error_of(g, 10, 0, first, second),
        bl_add(g, error_of(g, 20, 1, first, second), bl_mul(g, bl_exp(g, x), squares)));
    if (batch)
        assert_int_equal(bl_estimate_by_batches(g, batch), BL_OK);
    return (test_problem){g, x, second};
}

static double *saved(bl_solver *solver, bl_part part, int64_t *count)
{
    *count = bl_solver_part_size(solver, part);
    double *numbers = calloc((size_t)*count, sizeof *numbers);
    assert_status(solver, bl_solver_save(solver, part, numbers, *count), BL_OK);
    return numbers;
}

static void hand_over(bl_solver *from, bl_solver *to)
{
    for (bl_part part = BL_PART_X; part <= BL_PART_PROGRESS; part++) {
        int64_t count;
        double *numbers = saved(from, part, &count);
        assert_status(to, bl_solver_restore(to, part, numbers, count), BL_OK);
        free(numbers);
    }
}

static void assert_same_state(bl_solver *a, bl_solver *b)
{
    for (bl_part part = BL_PART_X; part <= BL_PART_PROGRESS; part++) {
        int64_t count;
        double *expected = saved(a, part, &count);
        double *actual = saved(b, part, &count);
        assert_memory_equal(actual, expected, (size_t)count * sizeof *actual);
        free(expected);
        free(actual);
    }
}

static int stop_at_seven(bl_solver *solver, void *user)
{
    (void)user;
    return bl_solver_stat(solver, BL_STAT_UPPER) > 0 &&
           bl_solver_stat(solver, BL_STAT_ITERATIONS) == 7;
}

TEST(tuning_beats_training_at_the_given_x_and_says_what_it_did)
{
    for (int i = 0; i < 4; i++) {
        test_problem problem = weight_decay(i % 2 ? BL_F32 : BL_F64, i / 2 ? 16 : 0);
        bl_solver *solver = solver_with(problem.graph, "");
        const char *plan;
        assert_status(solver, bl_solver_evaluate(solver), BL_OK);
        const double untuned = bl_solver_stat(solver, BL_STAT_UPPER);
        assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_TRAINED);
        assert_true(bl_solver_stat(solver, BL_STAT_UPPER) < 0.8 * untuned);
        assert_status(solver, bl_solver_diagnose(solver), BL_OK);
        assert_null(bl_solver_warning(solver, 0));
        assert_contains(bl_solver_note(solver, 0), "steps of Adam");
        assert_status(solver, bl_solver_plan(solver, &plan), BL_OK);
        assert_contains(plan, "a neural network of 60 weights");
        assert_status(solver, bl_solver_hypergradient(solver), BL_UNSOLVED);
        assert_status(solver, bl_solver_profile(solver, &plan), BL_OK);
        bl_solver_destroy(solver);
        bl_graph_destroy(problem.graph);
    }
}

TEST(a_resumed_solve_has_the_same_bits)
{
    static const char *const settings[] = {"", "optimizer=adam inner=momentum iters=12"};
    for (int i = 0; i < 4; i++) {
        test_problem problem = weight_decay(i % 2 ? BL_F32 : BL_F64, i % 2 ? 16 : 0);
        bl_solver *whole = solver_with(problem.graph, settings[i / 2]);
        bl_solver *first = solver_with(problem.graph, settings[i / 2]);
        bl_solver *second = solver_with(problem.graph, settings[i / 2]);
        assert_status(whole, bl_solver_solve(whole, NULL, NULL), BL_TRAINED);
        assert_status(first, bl_solver_solve(first, stop_at_seven, NULL), BL_STOPPED);
        hand_over(first, second);
        assert_status(second, bl_solver_solve(second, NULL, NULL), BL_TRAINED);
        assert_same_state(whole, second);
        hand_over(whole, first);
        assert_status(first, bl_solver_solve(first, NULL, NULL), BL_TRAINED);
        assert_true(bl_solver_stat(first, BL_STAT_UPPER) == bl_solver_stat(whole, BL_STAT_UPPER));
        bl_solver_destroy(whole);
        bl_solver_destroy(first);
        bl_solver_destroy(second);
        bl_graph_destroy(problem.graph);
    }
}

TEST(the_progress_of_a_nested_solve_opens)
{
    test_problem problem = weight_decay(BL_F64, 0);
    bl_solver *nested = solver_with(problem.graph, "method=bda K=5 iters=2");
    bl_solver *solver = solver_with(problem.graph, "");
    assert_true(bl_solver_solve(nested, NULL, NULL) > BL_OK);
    hand_over(nested, solver);
    assert_true(read_scalar(solver, problem.x) == read_scalar(nested, problem.x));
    assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_TRAINED);
    bl_solver_destroy(nested);
    bl_solver_destroy(solver);
    bl_graph_destroy(problem.graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tuning_beats_training_at_the_given_x_and_says_what_it_did),
        cmocka_unit_test(a_resumed_solve_has_the_same_bits),
        cmocka_unit_test(the_progress_of_a_nested_solve_opens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
