/* Solvers allocate when they start and not after, and survive any allocation that fails. */
#include "support/allocations/allocations.h"

static const double targets[] = {0.5, -1, 2};

static int load(bl_task *task, int64_t iteration, int64_t index, void *data)
{
    (void)iteration;
    (void)index;
    return bl_task_bind(task, *(bl_value *)data, BL_F64, targets, 3);
}

typedef struct attempt {
    bl_graph *graph;
    bl_solver *solver;
    bl_value data, fit;
} attempt;

static const char *const *chosen; /* names and values of options, to a null name */

static bl_status set_up(attempt *made)
{
    bl_graph *g = made->graph = bl_graph_create(BL_F64);
    made->data = bl_data(g, "targets", DIMS(3));
    bl_bind(g, made->data, BL_F64, targets, 3);
    bl_value x = bl_upper(g, "x", bl_constant(g, DIMS(3), targets));
    bl_value y = bl_lower(g, "y", bl_sin(g, x));
    made->fit = bl_sum(g, bl_square(g, bl_sub(g, y, made->data)));
    bl_set_objectives(g, bl_add(g, bl_sum(g, bl_exp(g, y)), bl_dot(g, x, x)), made->fit);
    bl_add_penalty(g, y, BL_L1, bl_scale(g, 0.1, bl_exp(g, x)));
    made->solver = bl_solver_create(g);
    if (!made->solver)
        return BL_NO_MEMORY;
    bl_status status = bl_solver_set(made->solver, "K", "4");
    for (const char *const *option = chosen; *option && status == BL_OK; option += 2) {
        status = bl_solver_set(made->solver, option[0], option[1]);
        if (strcmp(option[0], "tasks") == 0)
            bl_solver_set_loader(made->solver, load, &made->data);
    }
    return status;
}

static bl_status step_and_read(const attempt *made)
{
    double fit;
    bl_status status = bl_solver_step(made->solver);
    return status < 0 ? status : bl_solver_read(made->solver, made->fit, &fit, 1);
}

static void tear_down(const attempt *made)
{
    bl_solver_destroy(made->solver);
    bl_graph_destroy(made->graph);
}

static bl_status solve_and_diagnose(void)
{
    attempt made;
    bl_status status = set_up(&made);
    if (status == BL_OK)
        status = step_and_read(&made);
    if (status == BL_OK)
        status = bl_solver_diagnose(made.solver);
    tear_down(&made);
    return status;
}

static const char *const runs[][9] = {
    {"method", "bda", "inner", "adam", "lower-step", "0.1/k"},
    {"method", "cg", "warm-start", "on"},
    {"method", "trhg", "truncate", "2", "tape", "checkpoint", "optimizer", "gd"},
    {"method", "meta-sgd", "lower-step", "0.1", "tasks", "3", "threads", "1"},
};

static void copy_three(const void *const *operands, void *result, void *user)
{
    (void)user;
    memcpy(result, operands[0], 3 * sizeof(double));
}

static bl_status check_save_and_restore(void)
{
    attempt made;
    double numbers[1024];
    const char *profile;
    bl_status status = set_up(&made);
    if (status == BL_OK)
        status = bl_solver_check(made.solver, numbers);
    if (status == BL_OK)
        status = bl_solver_profile(made.solver, &profile);
    const int64_t size = status < 0 ? status : bl_solver_part_size(made.solver, BL_PART_PROGRESS);
    assert_true(size < COUNT(numbers));
    status =
        size < 0 ? (bl_status)size : bl_solver_save(made.solver, BL_PART_PROGRESS, numbers, size);
    if (status == BL_OK)
        status = bl_solver_restore(made.solver, BL_PART_PROGRESS, numbers, size);
    tear_down(&made);
    return status;
}

static bl_status run_a_function(void)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value a = bl_data(g, "a", DIMS(3));
    bl_bind(g, a, BL_F64, targets, 3);
    bl_value images = bl_broadcast(g, a, DIMS(2, 4, 4, 3));
    bl_value maps = bl_conv2d(g, images, bl_full(g, DIMS(2, 2, 3, 3), 1), 1, 0);
    bl_value loss = bl_sum(g, bl_softmax(g, bl_max_pool(g, maps, 2, 1)));
    const bl_value outputs[] = {bl_hessian_product(g, loss, a, a),
                                bl_custom(g, "copy", copy_three, NULL, NULL, 1, &a, DIMS(3))};
    bl_function *function = bl_function_create(g, COUNT(outputs), outputs);
    const bl_status status = function ? bl_function_run(function) : BL_NO_MEMORY;
    bl_function_destroy(function);
    bl_graph_destroy(g);
    return status;
}

/* Whole numbers, a product, a price, squares and two blocks. */
static bl_status branch_and_bound(void)
{
    static const char text[] =
        "upper integer x[2] in [0, 2]\nlower y[2] in [0, 3]\nf = dot(x - 1, y)\n"
        "lower subject to room: y <= 1 + x\n"
        "F = dot([2, -3]*x, y) + sumsq(x - 1) + sum(multiplier(room))\n";
    double numbers[2048];
    bl_problem_file *file = bl_problem_file_create(BL_F64);
    bl_status status =
        file ? bl_problem_file_parse(file, "t", text, sizeof text - 1) : BL_NO_MEMORY;
    bl_solver *solver = status < 0 ? NULL : bl_solver_create(bl_problem_file_graph(file));
    status = solver ? bl_solver_solve(solver, NULL, NULL) : BL_NO_MEMORY;
    status =
        status < 0 ? status : bl_solver_save(solver, BL_PART_PROGRESS, numbers, COUNT(numbers));
    status =
        status < 0 ? status : bl_solver_restore(solver, BL_PART_PROGRESS, numbers, COUNT(numbers));
    status = status < 0 ? status : bl_solver_diagnose(solver);
    bl_solver_destroy(solver);
    bl_problem_file_destroy(file);
    return status;
}

TEST(every_allocation_may_fail)
{
    for (int i = 0; i < COUNT(runs); i++) {
        chosen = runs[i];
        assert_survives(solve_and_diagnose);
    }
    chosen = runs[0];
    assert_survives(check_save_and_restore);
    assert_survives(run_a_function);
    assert_survives(branch_and_bound);
}

static long allocations_for(int steps)
{
    attempt made;
    long before = allocations_so_far();
    assert_int_equal(set_up(&made), BL_OK);
    for (int i = 0; i < steps; i++)
        assert_int_equal(step_and_read(&made), BL_OK);
    tear_down(&made);
    return allocations_so_far() - before;
}

TEST(more_iterations_and_more_tasks_allocate_nothing_more)
{
    for (int i = 0; i < COUNT(runs); i++) {
        chosen = runs[i];
        assert_int_equal(allocations_for(30), allocations_for(1));
    }
    long for_three = allocations_for(1);
    chosen = (const char *const[]){"method", "meta-sgd", "lower-step", "0.1", "tasks",
                                   "300",    "threads",  "1",          NULL};
    assert_int_equal(allocations_for(1), for_three);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_allocation_may_fail),
        cmocka_unit_test(more_iterations_and_more_tasks_allocate_nothing_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
