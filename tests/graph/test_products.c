/* Products with a Jacobian, typed reads, and gradients by many variables. */
#include "support/support.h"

#include <stdio.h>

TEST(jacobian_products_match_differences_and_each_other)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value a = random_data(g, 1, DIMS(4, 3));
    bl_value v = random_data(g, 2, DIMS(4, 3));
    bl_value u = random_data(g, 3, DIMS(4, 5));
    bl_value w = random_data(g, 4, DIMS(3, 5));
    bl_value outputs[3];
    for (int i = 0; i < 3; i++) {
        bl_value moved = i ? bl_add(g, a, bl_scale(g, i == 1 ? 1e-5 : -1e-5, v)) : a;
        outputs[i] = bl_softmax(g, bl_matmul(g, bl_mul(g, moved, bl_sin(g, moved)), w));
    }
    bl_value forward = bl_jvp(g, outputs[0], a, v);
    double *exact = evaluate(g, forward, "auto", "1");
    double *near = evaluate(g, bl_scale(g, 5e4, bl_sub(g, outputs[1], outputs[2])), "auto", "1");
    assert_true(relative_error(20, exact, near) < 1e-8);
    assert_near(evaluate_scalar(g, bl_dot(g, bl_vjp(g, outputs[0], a, u), v)),
                evaluate_scalar(g, bl_dot(g, forward, u)), 1e-14);
    assert_near(evaluate_scalar(g, bl_sum(g, bl_abs(g, bl_jvp(g, w, a, v)))), 0, 0);
    assert_near(evaluate_scalar(g, bl_dot(g, bl_jvp(g, a, a, v), a)),
                evaluate_scalar(g, bl_dot(g, v, a)), 0);
    bl_vjp(g, outputs[0], a, v);
    assert_graph_error(g, BL_BAD_SHAPE, "vjp: the cotangent");
    bl_jvp(g, outputs[0], a, u);
    assert_graph_error(g, BL_BAD_SHAPE, "jvp: the direction");
    free(exact);
    free(near);
    bl_graph_destroy(g);
}

TEST(a_function_is_read_in_either_type)
{
    bl_graph *g = bl_graph_create(BL_F32);
    bl_value third = bl_div(g, bl_constant(g, DIMS(2), (double[]){1, 2}), bl_scalar(g, 3));
    bl_function *function = bl_function_create(g, 1, &third);
    float narrow[2];
    double wide[2];
    assert_int_equal(bl_function_run(function), BL_OK);
    assert_int_equal(bl_function_read_as(function, third, BL_F32, narrow, 2), BL_OK);
    assert_int_equal(bl_function_read(function, third, wide, 2), BL_OK);
    assert_near(narrow[1], wide[1], 0);
    assert_near(narrow[1], 2.0 / 3, 1e-7);
    assert_int_equal(bl_function_read_as(function, third, BL_I32, narrow, 2), BL_BAD_ARGUMENT);
    bl_function_destroy(function);
    bl_graph_destroy(g);
}

static void copy_one(const void *const *operands, void *result, void *user)
{
    (void)user;
    memcpy(result, operands[0], sizeof(double));
}

static bl_value count_rule(bl_graph *g, int which, const bl_value *operands, bl_value result,
                           bl_value cotangent, void *calls)
{
    (void)g, (void)which, (void)operands, (void)result;
    ++*(int *)calls;
    return cotangent;
}

TEST(gradients_of_one_objective_pull_through_each_node_once)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value inputs[50];
    bl_value total = bl_scalar(g, 0);
    int calls = 0;
    for (int i = 0; i < COUNT(inputs); i++) {
        inputs[i] = random_data(g, (uint64_t)i, 0, NULL);
        total = bl_add(g, total, bl_scale(g, i, inputs[i]));
    }
    total = bl_custom(g, "copy", copy_one, count_rule, &calls, 1, &total, 0, NULL);
    for (int i = 0; i < COUNT(inputs); i++)
        assert_near(evaluate_scalar(g, bl_gradient(g, total, inputs[i])), i, 0);
    assert_int_equal(calls, 1);
    bl_graph_destroy(g);
}

TEST(the_headers_name_the_version_of_the_library)
{
    char text[32];
    (void)snprintf(text, sizeof text, "%d.%d.%d", BL_VERSION / 10000, BL_VERSION / 100 % 100,
                   BL_VERSION % 100);
    assert_string_equal(text, bl_version());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jacobian_products_match_differences_and_each_other),
        cmocka_unit_test(a_function_is_read_in_either_type),
        cmocka_unit_test(gradients_of_one_objective_pull_through_each_node_once),
        cmocka_unit_test(the_headers_name_the_version_of_the_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
