/* Mini-batches in the inner steps. */
#include "support/support.h"

enum {
    ROWS = 37,
    FEATURES = 5
};

static bl_value weighted_loss(bl_graph *g, bl_value x, bl_value y, bl_value data, bl_value targets)
{
    bl_value errors = bl_sub(g, bl_matmul(g, data, y), targets);
    return bl_mean(g, bl_mul(g, bl_sigmoid(g, x), bl_square(g, errors)));
}

/* Weighted least squares, whose steps see `size` rows, or all when that is 0. */
static test_problem regression(int64_t size)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value data = random_data(g, 1, DIMS(ROWS, FEATURES));
    bl_value targets = random_data(g, 2, DIMS(ROWS));
    bl_value x = bl_upper(g, "x", random_data(g, 3, DIMS(ROWS)));
    bl_value y = bl_lower(g, "y", bl_full(g, DIMS(FEATURES), 0));
    bl_value gap = bl_sub(g, y, random_data(g, 4, DIMS(FEATURES)));
    bl_set_objectives(g, bl_dot(g, gap, gap), weighted_loss(g, x, y, data, targets));
    if (size) {
        bl_value rows = bl_minibatch(g, ROWS, size);
        bl_set_estimates(g, BL_NONE,
                         weighted_loss(g, bl_gather(g, x, rows), y, bl_gather(g, data, rows),
                                       bl_gather(g, targets, rows)));
    }
    return (test_problem){g, x, y};
}

static void gradient_with(test_problem problem, const char *options, double gradient[ROWS])
{
    bl_solver *solver =
        solver_with(problem.graph, "K=12 lower-step=0.5 upper-step=0.1 alpha=0.5/k");
    set_options(solver, options);
    assert_status(solver, bl_solver_read_hypergradient(solver, problem.x, gradient, ROWS), BL_OK);
    bl_solver_destroy(solver);
}

TEST(the_replay_is_exact_for_every_method_and_tape)
{
    static const char *const methods[] = {"method=rhg", "method=bda"};
    test_problem problem = regression(8);
    for (int i = 0; i < COUNT(methods); i++) {
        bl_solver *solver =
            solver_with(problem.graph, "K=12 lower-step=0.5 upper-step=0.1 alpha=0.5/k");
        set_options(solver, methods[i]);
        assert_true(hypergradient_error(solver, problem.graph, problem.x) < 1e-6);
        bl_solver_destroy(solver);
    }
    double kept[ROWS];
    double other[ROWS];
    gradient_with(problem, "tape=keep", kept);
    gradient_with(problem, "tape=recompute", other);
    assert_memory_equal(kept, other, sizeof kept);
    gradient_with(problem, "tape=checkpoint", other);
    assert_memory_equal(kept, other, sizeof kept);
    gradient_with(problem, "seed=1", other);
    assert_true(relative_error(ROWS, other, kept) > 0.01);
    bl_graph_destroy(problem.graph);
}

TEST(a_batch_of_all_rows_is_plain_descent)
{
    test_problem whole = regression(0);
    test_problem batched = regression(ROWS);
    double expected[ROWS];
    double actual[ROWS];
    gradient_with(whole, "method=bda", expected);
    gradient_with(batched, "method=bda", actual);
    assert_true(relative_error(ROWS, actual, expected) < 1e-12);
    bl_graph_destroy(whole.graph);
    bl_graph_destroy(batched.graph);
}

/* With steps of 1, y counts how often each row was drawn. */
TEST(every_row_comes_once_in_each_pass)
{
    for (int64_t rows = 1; rows < 300; rows += 1 + rows / 3) {
        bl_graph *g = bl_graph_create(BL_F32);
        bl_upper(g, "x", bl_scalar(g, 0));
        bl_value y = bl_lower(g, "y", bl_full(g, 1, &rows, 0));
        int64_t size = (rows + 2) / 3;
        bl_value f = bl_neg(g, bl_sum(g, bl_gather(g, y, bl_minibatch(g, rows, size))));
        bl_set_objectives(g, f, f);
        bl_solver *solver = solver_with(g, "method=rhg lower-step=1");
        bl_solver_set_number(solver, "K", (double)rows);
        double counts[300];
        assert_status(solver, bl_solver_read(solver, y, counts, rows), BL_OK);
        for (int64_t i = 0; i < rows; i++)
            assert_near(counts[i], (double)size, 0);
        bl_solver_destroy(solver);
        bl_graph_destroy(g);
    }
}

TEST(each_iteration_draws_anew_and_a_restored_solver_draws_the_same)
{
    test_problem problem = regression(8);
    const char *options = "method=rhg K=3 lower-step=0.5 lr=1e-12 tol=0";
    bl_solver *solver = solver_with(problem.graph, options);
    assert_status(solver, bl_solver_evaluate(solver), BL_OK);
    const double first = bl_solver_stat(solver, BL_STAT_UPPER);
    assert_status(solver, bl_solver_step(solver), BL_OK);
    assert_true(fabs(bl_solver_stat(solver, BL_STAT_UPPER) - first) > 1e-4);

    bl_solver *restored = solver_with(problem.graph, options);
    for (bl_part part = BL_PART_X; part <= BL_PART_PROGRESS; part++) {
        double numbers[8 * ROWS + 1024];
        int64_t count = bl_solver_part_size(solver, part);
        assert_status(solver, bl_solver_save(solver, part, numbers, count), BL_OK);
        assert_status(restored, bl_solver_restore(restored, part, numbers, count), BL_OK);
    }
    assert_status(restored, bl_solver_evaluate(restored), BL_OK);
    assert_near(bl_solver_stat(restored, BL_STAT_UPPER), bl_solver_stat(solver, BL_STAT_UPPER), 0);
    bl_solver_destroy(solver);
    bl_solver_destroy(restored);
    bl_graph_destroy(problem.graph);
}

TEST(a_batch_that_cannot_be_drawn_is_refused)
{
    bl_graph *g = bl_graph_create(BL_F32);
    bl_minibatch(g, 10, 11);
    assert_graph_error(g, BL_BAD_SHAPE, "size 11 is outside 1 to the 10 rows");
    bl_minibatch(g, 1 << 25, 1);
    assert_graph_error(g, BL_TOO_LARGE, "minibatch");
    bl_set_estimates(g, BL_NONE, bl_full(g, DIMS(2), 1));
    assert_graph_error(g, BL_BAD_SHAPE, "the estimate of f must have one element");
    bl_graph_destroy(g);
}

static int load_nothing(bl_task *task, int64_t iteration, int64_t index, void *user)
{
    (void)task, (void)iteration, (void)index, (void)user;
    return 0;
}

/* The hypergradient counts how often each row was drawn, over both sets and all the tasks. */
static double most_draws_of_a_row(const char *second_set, const char *options)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value x = bl_upper(g, "x", bl_full(g, DIMS(1000), 0));
    bl_value y = bl_lower(g, "y", bl_scalar(g, 0));
    bl_value drawn = bl_add(g, bl_gather(g, x, bl_minibatch_of(g, "train", 1000, 4)),
                            bl_gather(g, x, bl_minibatch_of(g, second_set, 1000, 4)));
    bl_set_objectives(g, y, bl_neg(g, bl_mul(g, y, bl_sum(g, drawn))));
    bl_solver *solver = solver_with(g, "method=rhg K=1 lower-step=1");
    set_options(solver, options);
    bl_solver_set_loader(solver, load_nothing, NULL);
    double counts[1000];
    double most = 0;
    assert_status(solver, bl_solver_read_hypergradient(solver, x, counts, 1000), BL_OK);
    for (int i = 0; i < 1000; i++)
        most = fmax(most, counts[i]);
    bl_solver_destroy(solver);
    bl_graph_destroy(g);
    return most;
}

TEST(each_set_and_each_task_has_its_own_stream)
{
    assert_near(most_draws_of_a_row("train", "tasks=1"), 2, 0);
    assert_near(most_draws_of_a_row("valid", "tasks=1"), 1, 0);
    assert_true(most_draws_of_a_row("valid", "tasks=3") < 3); /* two may meet by chance */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_replay_is_exact_for_every_method_and_tape),
        cmocka_unit_test(a_batch_of_all_rows_is_plain_descent),
        cmocka_unit_test(every_row_comes_once_in_each_pass),
        cmocka_unit_test(each_iteration_draws_anew_and_a_restored_solver_draws_the_same),
        cmocka_unit_test(a_batch_that_cannot_be_drawn_is_refused),
        cmocka_unit_test(each_set_and_each_task_has_its_own_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
