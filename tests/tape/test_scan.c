/* Scans against the same steps written out, to third order and under each policy. */
#include "support/support.h"

enum {
    STEPS = 61
};

typedef struct cell {
    bl_value weights, gain; /* what no step changes */
    int64_t batch, width;
} cell;

/* Two states, of which one is a sum; and an output. */
static void step(bl_graph *graph, const cell *of, const bl_value *in, bl_value *out)
{
    const bl_value mixed = bl_matmul(graph, in[0], bl_transpose(graph, of->weights));
    out[0] = bl_tanh(graph, bl_add(graph, bl_mul(graph, bl_exp(graph, of->gain), mixed), in[2]));
    out[1] = bl_add(graph, in[1], bl_mean(graph, bl_square(graph, out[0])));
    out[2] = bl_sin(graph, bl_mul(graph, in[0], in[2]));
}

static bl_value loss_of(bl_graph *graph, const cell *of, bl_value start, bl_value sequence,
                        bl_direction direction, bool is_scanned)
{
    bl_value in[] = {start, bl_scalar(graph, 0), BL_NONE};
    bl_value out[3];
    bl_value total = bl_scalar(graph, 0);
    if (is_scanned) {
        bl_value results[3];
        in[0] = bl_scan_state(graph, in[0]);
        in[1] = bl_scan_state(graph, in[1]);
        in[2] = bl_scan_row(graph, sequence);
        step(graph, of, in, out);
        assert_int_equal(bl_scan(graph, STEPS, direction, 3, in, 3, out, results), BL_OK);
        memcpy(in, results, sizeof in);
        total = bl_dot(graph, results[2], sequence);
    }
    for (int t = 0; !is_scanned && t < STEPS; t++) {
        in[2] = bl_at(graph, sequence, direction == BL_FORWARD ? t : STEPS - 1 - t);
        step(graph, of, in, out);
        total = bl_add(graph, total, bl_dot(graph, out[2], in[2]));
        memcpy(in, out, 2 * sizeof *in);
    }
    return bl_add(graph, bl_add(graph, total, bl_square(graph, in[1])), bl_sum(graph, in[0]));
}

static void assert_same(bl_graph *graph, bl_value actual, bl_value expected)
{
    assert_int_equal(bl_graph_status(graph), BL_OK);
    double *wanted = evaluate(graph, expected, "plain", "1");
    for (int level = 0; kernel_level_name(level); level++) {
        double *got = evaluate(graph, actual, kernel_level_name(level), "2");
        assert_near(relative_error(bl_size(graph, actual), got, wanted), 0, 1e-11);
        free(got);
    }
    free(wanted);
}

TEST(values_and_three_derivatives_are_those_of_the_steps_written_out)
{
    const int64_t sizes[][2] = {{1, 2}, {2, 5}, {2, 9}, {40, 64}};
    for (int trial = 0; trial < 2 * COUNT(sizes); trial++) {
        bl_graph *graph = bl_graph_create(BL_F64);
        const int64_t batch = sizes[trial / 2][0];
        const int64_t width = sizes[trial / 2][1];
        const bl_value by[] = {random_data(graph, 1, DIMS(width, width)),
                               random_data(graph, 2, DIMS(width)),
                               random_data(graph, 3, DIMS(batch, width)),
                               random_data(graph, 4, DIMS(STEPS, batch, width))};
        const cell own = {bl_scale(graph, 1 / sqrt((double)width), by[0]), by[1], batch, width};
        bl_value loss[2];
        for (int i = 0; i < 2; i++)
            loss[i] = loss_of(graph, &own, by[2], by[3], (bl_direction)(trial % 2), i);
        assert_same(graph, loss[1], loss[0]);
        for (int order = 0; order < (width > 9 ? 2 : 3); order++) {
            bl_value next[] = {bl_scalar(graph, 0), bl_scalar(graph, 0)};
            for (int j = 0; j < COUNT(by); j++) {
                const bl_value slopes[] = {bl_gradient(graph, loss[0], by[j]),
                                           bl_gradient(graph, loss[1], by[j])};
                assert_same(graph, slopes[1], slopes[0]);
                for (int i = 0; i < 2; i++)
                    next[i] = bl_add(graph, next[i], bl_dot(graph, slopes[i], by[j]));
            }
            memcpy(loss, next, sizeof loss);
        }
        bl_graph_destroy(graph);
    }
}

static test_problem problem_of(bl_direction direction, bool is_scanned)
{
    bl_graph *graph = bl_graph_create(BL_F64);
    const bl_value x = bl_upper(graph, "x", random_data(graph, 2, DIMS(5)));
    const bl_value y = bl_lower(graph, "y", random_data(graph, 1, DIMS(5, 5)));
    const cell own = {y, x, 2, 5};
    bl_value loss[2];
    for (uint64_t i = 0; i < 2; i++)
        loss[i] = loss_of(graph, &own, bl_full(graph, DIMS(2, 5), 0.1),
                          random_data(graph, 4 + i, DIMS(STEPS, 2, 5)), direction, is_scanned);
    bl_set_objectives(graph, loss[0], loss[1]);
    return (test_problem){graph, x, y};
}

TEST(every_policy_gives_the_hypergradient_and_saves_its_memory)
{
    const char *const policies[] = {"tape=keep", "tape=recompute", "tape=checkpoint",
                                    "tape=forward", "tape=auto memory=40K"};
    const char *const common = "method=bda K=3 lower-step=0.002 upper-step=0.002 alpha=0.5/k";
    for (int direction = BL_FORWARD; direction <= BL_BACKWARD; direction++) {
        test_problem plain = problem_of((bl_direction)direction, false);
        test_problem scanned = problem_of((bl_direction)direction, true);
        bl_solver *reference = solver_with(plain.graph, common);
        bl_solver *solver = solver_with(scanned.graph, common);
        double expected[5];
        double actual[5];
        double bytes[COUNT(policies)];
        assert_status(reference, bl_solver_read_hypergradient(reference, plain.x, expected, 5),
                      BL_OK);
        for (int i = 0; i < COUNT(policies); i++) {
            set_options(solver, policies[i]);
            assert_status(solver, bl_solver_read_hypergradient(solver, scanned.x, actual, 5),
                          BL_OK);
            assert_near(relative_error(5, actual, expected), 0, 1e-10);
            bytes[i] = bl_solver_stat(solver, BL_STAT_TAPE_BYTES);
        }
        assert_true(bytes[2] < bytes[1] / 2 && bytes[1] < bytes[0] / 2);
        bl_solver_destroy(reference);
        bl_solver_destroy(solver);
        bl_graph_destroy(plain.graph);
        bl_graph_destroy(scanned.graph);
    }
}

/* a to the power of 2 to the depth, as products in nested scans of two steps. */
static bl_value nested_power(bl_graph *graph, bl_value a, int depth)
{
    bl_value states[BL_MAX_SCAN_DEPTH + 2] = {bl_scalar(graph, 1)};
    for (int i = 1; i <= depth; i++)
        states[i] = bl_scan_state(graph, states[i - 1]);
    bl_value next = bl_mul(graph, states[depth], a);
    for (int i = depth; i > 0; i--)
        bl_scan(graph, 2, BL_FORWARD, 1, &states[i], 1, (bl_value[]){next}, &next);
    return next;
}

TEST(scans_nest_to_their_limit)
{
    bl_graph *graph = bl_graph_create(BL_F64);
    const bl_value a = bl_data(graph, "a", 0, NULL);
    bl_bind(graph, a, BL_F64, &(double){1.01}, 1);
    const bl_value power = nested_power(graph, a, BL_MAX_SCAN_DEPTH);
    const bl_value slope = bl_gradient(graph, power, a);
    assert_near(evaluate_scalar(graph, power), pow(1.01, 64), 1e-12);
    assert_near(evaluate_scalar(graph, slope), 64 * pow(1.01, 63), 1e-10);
    assert_near(evaluate_scalar(graph, bl_gradient(graph, slope, a)), 64 * 63 * pow(1.01, 62),
                1e-8);
    nested_power(graph, a, BL_MAX_SCAN_DEPTH + 1);
    assert_graph_error(graph, BL_TOO_LARGE, "nested 6 deep");
    bl_graph_destroy(graph);
}

TEST(a_step_may_pass_on_its_inputs_and_take_a_gradient)
{
    bl_graph *graph = bl_graph_create(BL_F64);
    const bl_value a = random_data(graph, 1, DIMS(3));
    const bl_value rows = random_data(graph, 2, DIMS(4, 3));
    const bl_value in[] = {bl_scan_state(graph, a), bl_scan_state(graph, bl_neg(graph, a)),
                           bl_scan_state(graph, a), bl_scan_state(graph, a),
                           bl_scan_row(graph, rows)};
    const bl_value descent =
        bl_sub(graph, in[3],
               bl_gradient(graph, bl_scale(graph, 0.25, bl_dot(graph, in[3], in[3])), in[3]));
    const bl_value out[] = {in[1], in[0], in[2], descent, in[4], a, bl_scalar(graph, 2)};
    bl_value results[COUNT(out)];
    assert_int_equal(bl_scan(graph, 4, BL_FORWARD, COUNT(in), in, COUNT(out), out, results), BL_OK);
    const bl_value expected[] = {a,
                                 bl_neg(graph, a),
                                 a,
                                 bl_scale(graph, 1.0 / 16, a),
                                 rows,
                                 bl_broadcast(graph, a, DIMS(4, 3)),
                                 bl_full(graph, DIMS(4), 2)};
    for (int i = 0; i < COUNT(out); i++) {
        assert_same(graph, results[i], expected[i]);
        assert_same(graph, bl_gradient(graph, bl_sum(graph, bl_exp(graph, results[i])), a),
                    bl_gradient(graph, bl_sum(graph, bl_exp(graph, expected[i])), a));
    }
    bl_graph_destroy(graph);
}

TEST(linear_dynamics_under_a_quadratic_cost_are_known_to_be_convex)
{
    for (int is_linear = 0; is_linear < 2; is_linear++) {
        bl_graph *graph = bl_graph_create(BL_F64);
        const bl_value x = bl_upper(graph, "x", bl_scalar(graph, 0));
        const bl_value u = bl_lower(graph, "u", bl_full(graph, DIMS(10), 0));
        const bl_value in[] = {bl_scan_state(graph, x), bl_scan_state(graph, bl_scalar(graph, 0)),
                               bl_scan_row(graph, u)};
        const bl_value moved = bl_add(graph, is_linear ? in[0] : bl_sin(graph, in[0]), in[2]);
        const bl_value out[] = {moved, bl_add(graph, in[1], bl_square(graph, moved))};
        bl_value results[2];
        bl_scan(graph, 10, BL_FORWARD, 3, in, 2, out, results);
        bl_set_objectives(graph, results[0], bl_add(graph, results[1], bl_dot(graph, u, u)));
        bl_solver *solver = solver_with(graph, "");
        const char *plan;
        assert_status(solver, bl_solver_plan(solver, &plan), BL_OK);
        assert_contains(plan, is_linear ? "a strictly convex quadratic" : "not known to be convex");
        bl_solver_destroy(solver);
        bl_graph_destroy(graph);
    }
}

TEST(mistakes_are_named)
{
    bl_graph *graph = bl_graph_create(BL_F64);
    const bl_value a = random_data(graph, 1, DIMS(3));
    const bl_value in[] = {bl_scan_state(graph, a), bl_scan_row(graph, a)};
    const bl_value sum = bl_sum(graph, in[0]);
    bl_value result = a;
    bl_scan(graph, 3, BL_FORWARD, 2, in, 1, &sum, &result);
    assert_graph_error(graph, BL_BAD_SHAPE, "state 0 starts as [3], but the step makes it []");
    assert_true(result == BL_NONE);
    bl_scan(graph, 4, BL_FORWARD, 2, in, 1, in, &result);
    assert_graph_error(graph, BL_BAD_SHAPE, "a row for each of 4 steps");
    bl_scan(graph, 0, BL_FORWARD, 1, in, 1, in, &result);
    assert_graph_error(graph, BL_BAD_ARGUMENT, "0 steps");
    bl_scan(graph, 3, BL_FORWARD, 1, &a, 1, &a, &result);
    assert_graph_error(graph, BL_BAD_ARGUMENT, "neither bl_scan_state nor bl_scan_row");
    bl_scan(graph, 3, BL_FORWARD, 2, (bl_value[]){in[0], in[0]}, 1, in, &result);
    assert_graph_error(graph, BL_BAD_ARGUMENT, "inputs 0 and 1 are the same");
    bl_set_objectives(graph, sum, sum);
    assert_graph_error(graph, BL_BAD_ARGUMENT, "may not depend on a scan's state or row");
    assert_int_equal(bl_scan(NULL, 3, BL_FORWARD, 1, in, 1, in, &result), BL_BAD_ARGUMENT);
    bl_function *outside = bl_function_create(graph, 1, &sum);
    assert_int_equal(bl_function_run(outside), BL_BAD_ARGUMENT);
    assert_contains(bl_function_error(outside), "a value only in that scan");
    bl_function_destroy(outside);
    bl_graph_destroy(graph);
}

TEST(a_watched_value_is_differentiated_by_alone)
{
    bl_graph *graph = bl_graph_create(BL_F64);
    const bl_value a = random_data(graph, 1, DIMS(3));
    const bl_value inner = bl_watch(graph, bl_sin(graph, a));
    const bl_value value = bl_dot(graph, bl_square(graph, inner), bl_sin(graph, a));
    const bl_value slope = bl_gradient(graph, value, inner);
    const bl_value expected = bl_scale(graph, 2, bl_square(graph, bl_sin(graph, a)));
    assert_same(graph, slope, expected);
    assert_same(graph, bl_gradient(graph, bl_sum(graph, slope), a),
                bl_gradient(graph, bl_sum(graph, expected), a));
    bl_graph_destroy(graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_and_three_derivatives_are_those_of_the_steps_written_out),
        cmocka_unit_test(every_policy_gives_the_hypergradient_and_saves_its_memory),
        cmocka_unit_test(scans_nest_to_their_limit),
        cmocka_unit_test(a_step_may_pass_on_its_inputs_and_take_a_gradient),
        cmocka_unit_test(linear_dynamics_under_a_quadratic_cost_are_known_to_be_convex),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(a_watched_value_is_differentiated_by_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
