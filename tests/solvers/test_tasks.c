/* Batches of tasks, the meta-learning methods, adapting, and saving a solver's state. */
#include "support/support.h"

/* Each task regresses its own targets on shared features with a tanh unit, from y = x. */
typedef struct family {
    bl_graph *graph;
    bl_value x, y, support, query;
    int64_t first_index, failing_index;
} family;

enum {
    SIZE = 4,
    ROWS = 6
};

static family make_family(void)
{
    bl_graph *g = bl_graph_create(BL_F64);
    family made = {.graph = g, .failing_index = -1};
    made.x = bl_upper(g, "x", random_data(g, 1, DIMS(SIZE)));
    made.y = bl_lower(g, "y", made.x);
    made.support = bl_data(g, "support", DIMS(ROWS));
    made.query = bl_data(g, "query", DIMS(ROWS));
    bl_value fit = bl_tanh(g, bl_matmul(g, random_data(g, 2, DIMS(ROWS, SIZE)), made.y));
    bl_set_objectives(g, bl_sum(g, bl_square(g, bl_sub(g, fit, made.query))),
                      bl_sum(g, bl_square(g, bl_sub(g, fit, made.support))));
    return made;
}

static int load(bl_task *task, int64_t iteration, int64_t index, void *user)
{
    const family *of = user;
    double targets[ROWS];
    for (int i = 0; i < ROWS; i++)
        targets[i] = sin((double)(7 * iteration + 3 * (of->first_index + index) + i));
    targets[0] = index == of->failing_index ? NAN : targets[0];
    bl_task_bind(task, of->support, BL_F64, targets, ROWS);
    targets[1] += 0.2;
    return bl_task_bind(task, of->query, BL_F64, targets, ROWS);
}

static bl_solver *meta_solver(family *of, const char *options)
{
    bl_solver *solver = solver_with(of->graph, "method=maml K=3 lower-step=0.1");
    set_options(solver, options);
    bl_solver_set_loader(solver, load, of);
    return solver;
}

static void gradient_of(family *of, const char *options, double gradient[SIZE + 1])
{
    bl_solver *solver = meta_solver(of, options);
    assert_status(solver, bl_solver_read_hypergradient(solver, of->x, gradient, SIZE), BL_OK);
    gradient[SIZE] = bl_solver_stat(solver, BL_STAT_UPPER);
    bl_solver_destroy(solver);
}

TEST(a_batch_is_the_sum_of_its_tasks_in_order_at_any_thread_count)
{
    family tasks = make_family();
    double sum[SIZE + 1] = {0};
    double batch[SIZE + 1];
    for (tasks.first_index = 0; tasks.first_index < 7; tasks.first_index++) {
        gradient_of(&tasks, "", batch);
        for (int i = 0; i <= SIZE; i++)
            sum[i] += batch[i];
    }
    tasks.first_index = 0;
    const char *const runs[] = {"tasks=7 threads=1", "tasks=7 threads=3", "tasks=7 threads=9"};
    for (int i = 0; i < COUNT(runs); i++) {
        gradient_of(&tasks, runs[i], batch);
        assert_memory_equal(batch, sum, sizeof sum);
    }
    bl_graph_destroy(tasks.graph);
}

TEST(idle_threads_help_with_large_tasks_and_change_no_bit)
{
    family tasks = {.graph = bl_graph_create(BL_F64), .failing_index = -1};
    bl_graph *g = tasks.graph;
    tasks.x = bl_upper(g, "x", random_data(g, 1, DIMS(SIZE)));
    tasks.support = bl_data(g, "support", DIMS(ROWS));
    tasks.query = bl_data(g, "query", DIMS(ROWS));
    const bl_value fit = bl_tanh(
        g, bl_matmul(g, random_data(g, 2, DIMS(20000, ROWS, SIZE)), bl_lower(g, "y", tasks.x)));
    bl_set_objectives(g, bl_mean(g, bl_square(g, bl_sub(g, fit, tasks.query))),
                      bl_mean(g, bl_square(g, bl_sub(g, fit, tasks.support))));
    double alone[SIZE + 1];
    double helped[SIZE + 1];
    gradient_of(&tasks, "tasks=2 threads=1", alone);
    gradient_of(&tasks, "tasks=2 threads=5", helped);
    assert_memory_equal(helped, alone, sizeof alone);
    bl_graph_destroy(g);
}

TEST(maml_and_bda_over_a_batch_match_finite_differences)
{
    family tasks = make_family();
    for (int i = 0; i < 2; i++) {
        bl_solver *solver = meta_solver(&tasks, i ? "tasks=3" : "tasks=3 method=bda");
        assert_near(hypergradient_error(solver, tasks.graph, tasks.x), 0, 1e-7);
        bl_solver_destroy(solver);
    }
    bl_graph_destroy(tasks.graph);
}

TEST(first_order_maml_gives_the_gradient_of_f_at_the_adapted_y)
{
    family tasks = make_family();
    double first_order[SIZE + 1];
    double exact[SIZE + 1];
    double y[SIZE];
    gradient_of(&tasks, "method=fomaml", first_order);
    gradient_of(&tasks, "", exact);
    assert_true(relative_error(SIZE, first_order, exact) > 0.1);

    /* A negligible step from y_K gives that gradient. */
    bl_solver *solver = meta_solver(&tasks, "");
    bl_solver_read(solver, tasks.y, y, SIZE);
    bl_solver_write(solver, tasks.x, y, SIZE);
    set_options(solver, "lower-step=1e-30");
    bl_solver_read_hypergradient(solver, tasks.x, exact, SIZE);
    assert_near(relative_error(SIZE, first_order, exact), 0, 1e-14);
    bl_solver_destroy(solver);
    bl_graph_destroy(tasks.graph);
}

TEST(meta_sgd_learns_a_step_size_for_each_element)
{
    family tasks = make_family();
    bl_solver *solver = meta_solver(&tasks, "method=meta-sgd K=1");
    double error = NAN;
    double x[2 * SIZE];
    assert_status(solver, bl_solver_check(solver, &error), BL_OK);
    assert_near(error, 0, 1e-7);
    set_options(solver, "tasks=2 lr=0.01");
    assert_status(solver, bl_solver_step(solver), BL_OK);
    assert_status(solver, bl_solver_save(solver, BL_PART_X, x, COUNT(x)), BL_OK);
    for (int i = SIZE; i < 2 * SIZE; i++)
        assert_near(fabs(x[i] - 0.1), 0.01, 1e-6); /* Adam's first step */
    bl_solver_destroy(solver);
    bl_graph_destroy(tasks.graph);
}

TEST(reptile_moves_toward_y_by_a_share_that_falls_and_keeps_no_tape)
{
    family tasks = make_family();
    bl_solver *solver = meta_solver(&tasks, "method=reptile K=100 lower-step=0.01 iters=4");
    for (int iteration = 0; iteration < 4; iteration++) {
        double x[SIZE];
        double y[SIZE];
        double next[SIZE];
        bl_solver_read(solver, tasks.x, x, SIZE);
        bl_solver_read(solver, tasks.y, y, SIZE);
        assert_status(solver, bl_solver_step(solver), BL_OK);
        bl_solver_read(solver, tasks.x, next, SIZE);
        for (int i = 0; i < SIZE; i++)
            assert_near(next[i], x[i] + (1 - iteration / 4.0) * (y[i] - x[i]), 1e-15);
    }
    assert_true(bl_solver_stat(solver, BL_STAT_TAPE_BYTES) < sizeof(double) * SIZE * 100);
    bl_solver_destroy(solver);
    bl_graph_destroy(tasks.graph);
}

TEST(adapting_needs_no_query_and_takes_the_steps_of_rhg)
{
    family tasks = make_family();
    double adapted[SIZE];
    double descended[SIZE];
    const double targets[ROWS] = {0.1, 0.5, -0.3, 0, 0.9, -1};
    bl_bind(tasks.graph, tasks.support, BL_F64, targets, ROWS);
    bl_solver *solver = meta_solver(&tasks, "method=bda tasks=3 adapt=on");
    assert_status(solver, bl_solver_read(solver, tasks.y, adapted, SIZE), BL_OK);
    assert_status(solver, bl_solver_step(solver), BL_BAD_OPTION);

    bl_bind(tasks.graph, tasks.query, BL_F64, targets, ROWS);
    bl_solver_set_loader(solver, NULL, NULL);
    set_options(solver, "method=rhg tasks=1 adapt=off");
    assert_status(solver, bl_solver_read(solver, tasks.y, descended, SIZE), BL_OK);
    assert_memory_equal(adapted, descended, sizeof adapted);
    bl_solver_destroy(solver);
    bl_graph_destroy(tasks.graph);
}

static void count_and_copy(const void *const *operands, void *result, void *runs)
{
    ++*(int *)runs;
    *(double *)result = *(const double *)operands[0];
}

static bl_value counted_rule(bl_graph *g, int which, const bl_value *operands, bl_value result,
                             bl_value cotangent, void *runs)
{
    (void)which;
    (void)operands;
    (void)result;
    return bl_custom(g, "backward", count_and_copy, NULL, (int *)runs + 1, 1, &cotangent, 0, NULL);
}

TEST(what_depends_on_x_alone_runs_once_each_way_whatever_k_is)
{
    const char *const methods[] = {"method=rhg", "method=trhg truncate=3", "method=bda"};
    for (int i = 0; i < COUNT(methods); i++) {
        int runs[2] = {0};
        bl_graph *g = bl_graph_create(BL_F64);
        bl_value x = bl_upper(g, "x", bl_scalar(g, 1));
        bl_value y = bl_lower(g, "y", bl_scalar(g, 0));
        bl_value feature =
            bl_custom(g, "network", count_and_copy, counted_rule, runs, 1, &x, 0, NULL);
        bl_value fit = bl_square(g, bl_sub(g, bl_mul(g, feature, y), bl_scalar(g, 1)));
        bl_set_objectives(g, bl_add(g, fit, feature), fit);
        bl_solver *solver =
            solver_with(g, "K=9 lower-step=0.1 upper-step=0.1 alpha=0.5/k tape=recompute");
        set_options(solver, methods[i]);
        assert_status(solver, bl_solver_hypergradient(solver), BL_OK);
        assert_int_equal(runs[0], 1);
        assert_int_equal(runs[1], 1);
        bl_solver_destroy(solver);
        bl_graph_destroy(g);
    }
}

TEST(a_bad_task_is_named_and_the_solver_recovers)
{
    family tasks = make_family();
    tasks.failing_index = 3;
    bl_solver *solver = meta_solver(&tasks, "tasks=6 threads=2");
    assert_status(solver, bl_solver_step(solver), BL_BAD_DATA);
    assert_contains(bl_solver_error(solver),
                    "task 3 of iteration 0: \"support\" [6]: element 0 is nan");
    tasks.failing_index = -1;
    assert_status(solver, bl_solver_step(solver), BL_OK);
    set_options(solver, "method=cg");
    assert_status(solver, bl_solver_step(solver), BL_BAD_OPTION);
    bl_solver_destroy(solver);
    bl_graph_destroy(tasks.graph);
}

static void transfer(bl_solver *from, bl_solver *to, bl_part part)
{
    int64_t count = bl_solver_part_size(from, part);
    double *numbers = calloc((size_t)count, sizeof *numbers);
    assert_status(from, bl_solver_save(from, part, numbers, count), BL_OK);
    assert_status(to, bl_solver_restore(to, part, numbers, count - 1), BL_BAD_SHAPE);
    assert_status(to, bl_solver_restore(to, part, numbers, count), BL_OK);
    free(numbers);
}

TEST(a_restored_solver_goes_on_to_the_same_bits)
{
    const char *const runs[] = {
        "tasks=3",
        "tasks=2 method=meta-sgd",
        "tasks=2 method=reptile",
        "method=bda lower-step=auto lr=0.5",
        "method=rhg warm-start=on",
        "method=rhg lower-step=auto optimizer=lbfgs",
    };
    for (int i = 0; i < COUNT(runs); i++) {
        family tasks = make_family();
        bl_solver *solvers[] = {meta_solver(&tasks, runs[i]), meta_solver(&tasks, runs[i])};
        double x[2][SIZE];
        for (int step = 0; step < 3; step++)
            assert_true(bl_solver_step(solvers[0]) >= 0);
        transfer(solvers[0], solvers[1], BL_PART_X);
        transfer(solvers[0], solvers[1], BL_PART_PROGRESS);
        for (int j = 0; j < 2; j++) {
            for (int step = 0; step < 4; step++)
                assert_true(bl_solver_step(solvers[j]) >= 0);
            bl_solver_read(solvers[j], tasks.x, x[j], SIZE);
            bl_solver_destroy(solvers[j]);
        }
        assert_memory_equal(x[0], x[1], sizeof *x);
        bl_graph_destroy(tasks.graph);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_batch_is_the_sum_of_its_tasks_in_order_at_any_thread_count),
        cmocka_unit_test(idle_threads_help_with_large_tasks_and_change_no_bit),
        cmocka_unit_test(maml_and_bda_over_a_batch_match_finite_differences),
        cmocka_unit_test(first_order_maml_gives_the_gradient_of_f_at_the_adapted_y),
        cmocka_unit_test(meta_sgd_learns_a_step_size_for_each_element),
        cmocka_unit_test(reptile_moves_toward_y_by_a_share_that_falls_and_keeps_no_tape),
        cmocka_unit_test(adapting_needs_no_query_and_takes_the_steps_of_rhg),
        cmocka_unit_test(what_depends_on_x_alone_runs_once_each_way_whatever_k_is),
        cmocka_unit_test(a_bad_task_is_named_and_the_solver_recovers),
        cmocka_unit_test(a_restored_solver_goes_on_to_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
