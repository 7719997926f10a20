/* Every public function, with a null object and with each kind of bad handle in each place. */
#include "support/support.h"

static const int64_t two[] = {2};
static double numbers[2];

static void run_nothing(const void *const *operands, void *result, void *user)
{
    (void)operands, (void)result, (void)user;
}

static bl_value keep_point(bl_graph *g, bl_value point, bl_value step, void *user)
{
    (void)g, (void)step, (void)user;
    return point;
}

static void project_to_zero(double *point, int64_t count, void *user)
{
    (void)user;
    memset(point, 0, (size_t)count * sizeof *point);
}

static void check_refusal(bl_graph *g, bool is_refused, const char *call)
{
    if (!is_refused || bl_graph_status(g) != BL_BAD_ARGUMENT)
        fail_msg("%s: \"%s\"", call, bl_graph_error(g));
    bl_graph_clear_error(g);
}

#define NO_VALUE(call) check_refusal(g, (call) == BL_NONE, #call)
#define REFUSED(call) check_refusal(g, (call) == BL_BAD_ARGUMENT, #call)
#define BAD(call) assert_int_equal(call, BL_BAD_ARGUMENT)

static void try_ops(bl_graph *g, bl_value bad)
{
    bl_value (*const unary[])(bl_graph *, bl_value) = {
        bl_neg,           bl_square,  bl_sqrt,       bl_exp,         bl_log,       bl_sin,
        bl_cos,           bl_tanh,    bl_sigmoid,    bl_softplus,    bl_abs,       bl_relu,
        bl_stop_gradient, bl_sum,     bl_mean,       bl_softmax,     bl_logsumexp, bl_argmax,
        bl_transpose,     bl_at_step, bl_sum_across, bl_mean_across, bl_tan,       bl_arctan,
        bl_erf,           bl_erfc,    bl_lgamma};
    bl_value (*const binary[])(bl_graph *, bl_value, bl_value) = {
        bl_add,   bl_sub, bl_mul,           bl_div,    bl_pow,    bl_minimum,  bl_maximum, bl_less,
        bl_equal, bl_dot, bl_cross_entropy, bl_matmul, bl_gather, bl_gradient, bl_arctan2, bl_kron};
    bl_value (*const along[])(bl_graph *, bl_value, int) = {bl_sum_along, bl_mean_along,
                                                            bl_min_along, bl_max_along};
    /* Builders have short cuts for the constants. */
    const bl_value good[] = {bl_data(g, "a", DIMS(1)), bl_full(g, DIMS(1), 0),
                             bl_full(g, DIMS(1), 1), bl_full(g, DIMS(1), 2)};
    for (int i = 0; i < COUNT(unary); i++)
        NO_VALUE(unary[i](g, bad));
    for (int i = 0; i < COUNT(binary) * COUNT(good); i++) {
        NO_VALUE(binary[i / COUNT(good)](g, bad, good[i % COUNT(good)]));
        NO_VALUE(binary[i / COUNT(good)](g, good[i % COUNT(good)], bad));
    }
    for (int i = 0; i < COUNT(along); i++)
        NO_VALUE(along[i](g, bad, 0));
    bl_value a = bl_data(g, "a", DIMS(1, 1, 1, 1));
    for (int place = 0; place < 4; place++) {
        bl_value v[] = {a, a, a, a};
        v[place] = bad;
        NO_VALUE(bl_batch_norm(g, v[0], v[1], v[2], v[3]));
        if (place == 3)
            break;
        NO_VALUE(bl_where(g, v[0], v[1], v[2]));
        NO_VALUE(bl_hessian_product(g, v[0], v[1], v[2]));
        NO_VALUE(bl_vjp(g, v[0], v[1], v[2]));
        NO_VALUE(bl_jvp(g, v[0], v[1], v[2]));
        NO_VALUE(bl_custom(g, "op", run_nothing, NULL, NULL, 3, v, 1, two));
        if (place == 2)
            continue;
        NO_VALUE(bl_concat(g, v[0], v[1], 0));
        NO_VALUE(bl_conv2d(g, v[0], v[1], 1, 0));
    }
    NO_VALUE(bl_scale(g, 1, bad));
    NO_VALUE(bl_reshape(g, bad, DIMS(-1)));
    NO_VALUE(bl_broadcast(g, bad, 1, two));
    NO_VALUE(bl_permute(g, bad, 1, (const int[]){0}));
    NO_VALUE(bl_slice(g, bad, 0, 0, 1));
    NO_VALUE(bl_pad(g, bad, 0, 1, 1));
    NO_VALUE(bl_conv1d(g, bad, a, 1, 0));
    NO_VALUE(bl_at(g, bad, 0));
    NO_VALUE(bl_max_pool(g, bad, 1, 1));
    NO_VALUE(bl_mean_pool(g, bad, 1, 1));
}

static void try_declarations(bl_graph *g, bl_value bad)
{
    bl_value one = bl_scalar(g, 1);
    bl_value y = bl_lower(g, "y", one);
    assert_true(bl_rank(g, bad) == -1 && bl_dim(g, bad, 0) == -1 && bl_size(g, bad) == -1);
    NO_VALUE(bl_upper(g, "x", bad));
    NO_VALUE(bl_lower(g, "y", bad));
    NO_VALUE(bl_state(g, "v", bad));
    REFUSED(bl_bind(g, bad, BL_F64, numbers, 2));
    REFUSED(bl_lend(g, bad, BL_F64, numbers, 2));
    REFUSED(bl_set_objectives(g, bad, one));
    REFUSED(bl_set_objectives(g, one, bad));
    REFUSED(bl_set_bounds(g, bad, one, one));
    REFUSED(bl_set_ball(g, bad, 1));
    REFUSED(bl_set_simplex(g, bad, 1));
    REFUSED(bl_set_projection(g, bad, project_to_zero, NULL));
    REFUSED(bl_add_penalty(g, bad, BL_L1, one));
    REFUSED(bl_add_penalty(g, y, BL_L1, bad));
    REFUSED(bl_set_prox(g, bad, one, keep_point, NULL));
    REFUSED(bl_set_step(g, bad, one));
    REFUSED(bl_set_step(g, y, bad));
    REFUSED(bl_set_schedule(g, BL_ALPHA, bad));
    if (bad == BL_NONE) /* which has a meaning in these places */
        return;
    REFUSED(bl_set_estimates(g, bad, one));
    REFUSED(bl_set_estimates(g, one, bad));
    REFUSED(bl_set_bounds(g, y, bad, one));
    REFUSED(bl_set_bounds(g, y, one, bad));
    REFUSED(bl_set_prox(g, y, bad, keep_point, NULL));
}

static int bind_to(bl_task *task, int64_t iteration, int64_t index, void *data)
{
    (void)iteration, (void)index;
    return bl_task_bind(task, *(bl_value *)data, BL_F64, numbers, 2);
}

static void try_runs(const test_problem *problem, bl_value bad)
{
    bl_function *function = bl_function_create(problem->graph, 1, &bad);
    BAD(bl_function_run(function));
    BAD(bl_function_read(function, bad, numbers, 1));
    bl_function_destroy(function);

    bl_solver *solver = solver_with(problem->graph, "K=2");
    BAD(bl_solver_read(solver, bad, numbers, 1));
    BAD(bl_solver_read_hypergradient(solver, bad, numbers, 1));
    BAD(bl_solver_write(solver, bad, numbers, 1));
    BAD(bl_solver_write_start(solver, bad, numbers, 1));
    assert_status(solver, bl_solver_step(solver), BL_OK);
    bl_solver_set_loader(solver, bind_to, &bad);
    BAD(bl_solver_hypergradient(solver));
    bl_solver_destroy(solver);
}

TEST(a_null_stale_or_foreign_value_is_an_error)
{
    test_problem gone = counter_example(BL_F64, 0, 0);
    bl_graph_destroy(gone.graph);
    for (int i = 0; i < 4; i++) {
        const test_problem own = counter_example(BL_F64, 0, 0);
        const test_problem other = counter_example(BL_F64, 0, 0);
        const bl_value bad = (bl_value[]){gone.x, BL_NONE, other.x, own.x + 1000000}[i];
        try_runs(&own, bad);
        try_ops(own.graph, bad);
        try_declarations(own.graph, bad);
        bl_graph_destroy(own.graph);
        bl_graph_destroy(other.graph);
    }
}

TEST(a_null_graph_is_an_error)
{
    bl_graph *const g = NULL;
    try_ops(g, 1);
    try_declarations(g, 1);
    NO_VALUE(bl_scalar(g, 1));
    NO_VALUE(bl_full(g, 1, two, 1));
    NO_VALUE(bl_constant(g, 1, two, numbers));
    NO_VALUE(bl_data(g, "a", 1, two));
    NO_VALUE(bl_labels(g, "a", 1, two, 2));
    NO_VALUE(bl_minibatch(g, 2, 1));
    NO_VALUE(bl_step_number(g));
    REFUSED(bl_set_processes(g, 0, 1, NULL, NULL));
    assert_contains(bl_graph_error(g), "null");
    assert_null(bl_function_create(g, 1, &(bl_value){1}));
    assert_null(bl_solver_create(g));
    bl_graph_destroy(g);
}

TEST(a_null_solver_function_task_or_file_is_an_error)
{
    bl_status (*const runs[])(bl_solver *) = {bl_solver_evaluate, bl_solver_hypergradient,
                                              bl_solver_step, bl_solver_choose_steps,
                                              bl_solver_diagnose};
    for (int i = 0; i < COUNT(runs); i++)
        BAD(runs[i](NULL));
    BAD(bl_solver_set(NULL, "K", "1"));
    BAD(bl_solver_set_number(NULL, "K", 1));
    BAD(bl_solver_set_loader(NULL, bind_to, NULL));
    BAD(bl_solver_solve(NULL, NULL, NULL));
    BAD(bl_solver_read(NULL, 1, numbers, 1));
    BAD(bl_solver_read_hypergradient(NULL, 1, numbers, 1));
    BAD(bl_solver_write(NULL, 1, numbers, 1));
    BAD(bl_solver_part_size(NULL, BL_PART_X));
    BAD(bl_solver_save(NULL, BL_PART_X, numbers, 1));
    BAD(bl_solver_restore(NULL, BL_PART_X, numbers, 1));
    BAD(bl_solver_check(NULL, numbers));
    BAD(bl_solver_profile(NULL, &(const char *){0}));
    assert_true(isnan(bl_solver_stat(NULL, BL_STAT_UPPER)));
    assert_true(!bl_solver_note(NULL, 0) && !bl_solver_warning(NULL, 0));
    assert_contains(bl_solver_error(NULL), "null");
    bl_solver_destroy(NULL);

    BAD(bl_function_set(NULL, "threads", "1"));
    BAD(bl_function_run(NULL));
    BAD(bl_function_read(NULL, 1, numbers, 1));
    assert_contains(bl_function_error(NULL), "null");
    bl_function_destroy(NULL);
    BAD(bl_task_bind(NULL, 1, BL_F64, numbers, 2));

    const char *(*const lists[])(const bl_problem_file *, int) = {
        bl_problem_file_upper, bl_problem_file_lower, bl_problem_file_option_name,
        bl_problem_file_option_text, bl_problem_file_option_place};
    for (int i = 0; i < COUNT(lists); i++)
        assert_null(lists[i](NULL, 0));
    BAD(bl_problem_file_set_loader(NULL, NULL, NULL));
    BAD(bl_problem_file_load(NULL, "problem.blp"));
    BAD(bl_problem_file_parse(NULL, "text", "", 0));
    assert_null(bl_problem_file_graph(NULL));
    assert_true(bl_problem_file_value(NULL, "x") == BL_NONE);
    assert_contains(bl_problem_file_error(NULL), "null");
    bl_problem_file_destroy(NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_null_stale_or_foreign_value_is_an_error),
        cmocka_unit_test(a_null_graph_is_an_error),
        cmocka_unit_test(a_null_solver_function_task_or_file_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
