/* Bad graphs and bad data get an error that names the cause, and leave the objects usable. */
#include "support/support.h"

TEST(a_shape_error_names_the_op_and_the_operands_and_sticks)
{
    bl_graph *g = bl_graph_create(BL_F32);
    bl_value features = bl_data(g, "features", DIMS(70, 784));
    bl_value weights = bl_data(g, "W", DIMS(10, 784));
    assert_true(bl_exp(g, bl_matmul(g, features, weights)) == BL_NONE);
    assert_true(bl_add(g, weights, weights) == BL_NONE);
    assert_graph_error(
        g, BL_BAD_SHAPE,
        "matmul: cannot multiply \"features\" [70, 784] by \"W\" [10, 784]: 784 and 10 differ");
    assert_int_equal(bl_dim(g, bl_matmul(g, features, bl_transpose(g, weights)), -1), 10);
    bl_graph_destroy(g);
}

#define assert_refused(call, status, part)   \
    do {                                     \
        assert_true((call) == BL_NONE);      \
        assert_graph_error(g, status, part); \
    } while (0)

TEST(every_builder_checks_its_operands)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value a = bl_data(g, "a", DIMS(2, 3));
    bl_value b = bl_data(g, "b", DIMS(4));
    bl_value labels = bl_labels(g, "labels", DIMS(2), 5);
    assert_refused(bl_add(g, a, b), BL_BAD_SHAPE,
                   "add: cannot broadcast \"a\" [2, 3] with \"b\" [4]");
    assert_refused(bl_where(g, a, a, b), BL_BAD_SHAPE, "where: cannot broadcast");
    assert_refused(bl_dot(g, a, b), BL_BAD_SHAPE, "differ in shape");
    assert_refused(bl_sum_along(g, a, 2), BL_BAD_SHAPE, "has no axis 2");
    assert_refused(bl_reshape(g, a, DIMS(4, -1)), BL_BAD_SHAPE, "has 6 elements");
    assert_refused(bl_reshape(g, a, DIMS(-1, -1)), BL_BAD_SHAPE, "shorter than 1");
    assert_refused(bl_broadcast(g, a, DIMS(3)), BL_BAD_SHAPE, "does not fit");
    assert_refused(bl_permute(g, a, 2, (const int[]){1, 1}), BL_BAD_SHAPE, "each axis");
    assert_refused(bl_slice(g, a, 1, 2, 4), BL_BAD_SHAPE, "[2, 4) is no range");
    assert_refused(bl_at(g, a, 2), BL_BAD_SHAPE, "no index 2");
    assert_refused(bl_concat(g, a, b, 0), BL_BAD_SHAPE, "may differ on axis 0 only");
    assert_refused(bl_gather(g, b, labels), BL_BAD_SHAPE, "limit of at most 4");
    assert_refused(bl_gather(g, a, b), BL_BAD_SHAPE, "must be labels");
    assert_refused(bl_cross_entropy(g, a, labels), BL_BAD_SHAPE, "limit of at most 3");
    assert_refused(bl_cross_entropy(g, a, bl_full(g, DIMS(2), 0)), BL_BAD_SHAPE,
                   "is real, not labels");
    assert_refused(bl_softmax(g, bl_sum(g, a)), BL_BAD_SHAPE, "has no axis");
    assert_refused(bl_matmul(g, a, bl_sum(g, a)), BL_BAD_SHAPE, "one is a scalar");
    assert_refused(bl_gradient(g, a, a), BL_BAD_SHAPE, "must have one element");
    assert_refused(bl_gradient(g, bl_sum(g, a), bl_exp(g, a)), BL_BAD_ARGUMENT,
                   "not data or a variable");
    assert_refused(bl_hessian_product(g, bl_sum(g, a), a, b), BL_BAD_SHAPE, "direction");
    bl_value images = bl_data(g, "images", DIMS(1, 2, 2, 3));
    assert_refused(bl_conv2d(g, images, images, 1, 0), BL_BAD_SHAPE, "with the channels of");
    assert_refused(bl_max_pool(g, images, 3, 1), BL_BAD_SHAPE, "3 by 3 does not fit");
    assert_refused(bl_mean_pool(g, images, 1, 0), BL_BAD_ARGUMENT, "must be positive");
    assert_refused(bl_max_pool(g, a, 1, 1), BL_BAD_SHAPE, "images are [count");
    const bl_value filters = bl_data(g, "filters", DIMS(2, 2, 3, 4));
    const int twos[] = {2, 2};
    assert_refused(bl_conv(g, images, filters, NULL, NULL, twos, 1), BL_BAD_SHAPE,
                   "3 by 3 does not fit");
    assert_refused(bl_conv(g, images, filters, NULL, NULL, NULL, 2), BL_BAD_SHAPE,
                   "2 groups must divide");
    assert_refused(bl_conv(g, images, filters, NULL, NULL, NULL, 0), BL_BAD_ARGUMENT,
                   "groups must be positive");
    assert_refused(bl_conv2d(g, images, filters, 1, -1), BL_BAD_ARGUMENT,
                   "padding must not be negative");
    assert_refused(bl_conv2d(g, images, filters, 1, INT32_MAX), BL_TOO_LARGE, "conv2d");
    assert_refused(bl_conv1d(g, images, filters, 1, 0), BL_BAD_SHAPE, "signals are [count");
    assert_refused(bl_pool(g, BL_MAX_POOL, images, NULL, NULL, NULL), BL_BAD_ARGUMENT,
                   "size is null");
    const bl_value stack = bl_data(g, "stack", DIMS(3, 2, 2));
    assert_refused(bl_solve(g, stack, bl_full(g, DIMS(3, 2), 1)), BL_BAD_SHAPE,
                   "last axis of length 1");
    assert_refused(bl_solve(g, stack, bl_full(g, DIMS(4, 2, 1), 1)), BL_BAD_SHAPE,
                   "do not broadcast");
    assert_refused(bl_pad(g, a, 0, -1, 0), BL_BAD_ARGUMENT, "numbers of zeros");
    assert_refused(bl_batch_norm(g, a, a, b, b), BL_BAD_SHAPE, "batch_norm");
    assert_refused(bl_scalar(g, NAN), BL_BAD_DATA, "NaN");
    assert_refused(bl_upper(g, "x", bl_lower(g, "y", a)), BL_BAD_ARGUMENT, "may not depend on y");
    bl_graph_destroy(g);
}

TEST(sizes_that_overflow_are_refused)
{
    bl_graph *g = bl_graph_create(BL_F32);
    assert_refused(bl_data(g, "huge", DIMS(INT64_MAX, 4)), BL_TOO_LARGE, "huge: shape");
    assert_refused(bl_data(g, "deep", DIMS(1, 1, 1, 1, 1, 1, 1)), BL_TOO_LARGE, "rank 7");
    assert_refused(bl_labels(g, "many", DIMS(1), 1 << 25), BL_TOO_LARGE, "limit");
    bl_value column = bl_data(g, "column", DIMS(1 << 30, 1));
    assert_refused(bl_add(g, column, bl_transpose(g, column)), BL_TOO_LARGE, "too large");
    assert_refused(bl_matmul(g, column, bl_transpose(g, column)), BL_TOO_LARGE, "too large");
    assert_refused(bl_concat(g, column, column, 0), BL_TOO_LARGE, "too large");
    bl_value cube = bl_data(g, "cube", DIMS(1 << 30, 1, 1));
    assert_refused(bl_where(g, cube, column, bl_transpose(g, column)), BL_TOO_LARGE, "too large");
    bl_graph_destroy(g);
}

TEST(bad_data_is_refused_and_the_earlier_binding_stays)
{
    bl_graph *g = bl_graph_create(BL_F32);
    bl_value a = bl_data(g, "a", DIMS(2));
    bl_value labels = bl_labels(g, "labels", DIMS(2), 10);
    bl_bind(g, a, BL_F64, (const double[]){1, 2}, 2);
    bl_bind(g, a, BL_F64, (const double[]){1, NAN}, 2);
    assert_graph_error(g, BL_BAD_DATA, "\"a\" [2]: element 1 is nan");
    bl_bind(g, a, BL_F64, (const double[]){1e300, 0}, 2);
    assert_graph_error(g, BL_BAD_DATA, "too large for float");
    bl_bind(g, a, BL_F64, (const double[]){1, 2, 3}, 3);
    assert_graph_error(g, BL_BAD_SHAPE, "has 2 elements, not 3");
    bl_lend(g, a, BL_F64, (const double[]){1, 2}, 2);
    assert_graph_error(g, BL_BAD_ARGUMENT, "needs converting");
    bl_bind(g, labels, BL_I32, (const int32_t[]){3, 10}, 2);
    assert_graph_error(g, BL_BAD_DATA, "element 1 is 10, but labels are whole numbers from 0 to 9");
    assert_near(evaluate_scalar(g, bl_sum(g, a)), 3, 0);
    bl_graph_destroy(g);
}

TEST(a_function_reports_unbound_data_and_then_follows_each_binding)
{
    bl_graph *g = bl_graph_create(BL_F32);
    bl_value a = bl_data(g, "a", DIMS(2));
    bl_value sum = bl_sum(g, a);
    bl_function *function = bl_function_create(g, 1, &sum);
    assert_int_equal(bl_function_run(function), BL_BAD_DATA);
    assert_contains(bl_function_error(function), "\"a\" [2] is unbound");
    assert_int_equal(bl_function_set(function, "K", "3"), BL_BAD_OPTION);
    float lent[] = {1, 2};
    for (int i = 0; i < 2; i++) {
        lent[0] = (float)i;
        double result = 0;
        assert_int_equal(i ? bl_lend(g, a, BL_F32, lent, 2) : bl_bind(g, a, BL_F32, lent, 2),
                         BL_OK);
        assert_int_equal(bl_function_run(function), BL_OK);
        assert_int_equal(bl_function_read(function, sum, &result, 1), BL_OK);
        assert_near(result, 2 + i, 0);
    }
    bl_function_destroy(function);
    bl_graph_destroy(g);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shape_error_names_the_op_and_the_operands_and_sticks),
        cmocka_unit_test(every_builder_checks_its_operands),
        cmocka_unit_test(sizes_that_overflow_are_refused),

        cmocka_unit_test(bad_data_is_refused_and_the_earlier_binding_stays),
        cmocka_unit_test(a_function_reports_unbound_data_and_then_follows_each_binding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
