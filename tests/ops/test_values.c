/* What the ops compute, against values worked out by hand, and at the edges of their domains. */
#include "support/support.h"

#include <float.h>

static void assert_elements(bl_graph *g, bl_value value, int count, const double *expected)
{
    assert_string_equal(bl_graph_error(g), "");
    assert_int_equal(bl_size(g, value), count);
    for (int level = 0; kernel_level_name(level); level++) {
        double *actual = evaluate(g, value, kernel_level_name(level), "1");
        for (int i = 0; i < count; i++)
            assert_near(actual[i], expected[i], 1e-14 * fmax(1, fabs(expected[i])));
        free(actual);
    }
}

#define NUMBERS(...) ((const double[]){__VA_ARGS__})
#define INTS(...) ((const int[]){__VA_ARGS__})
#define assert_is(value, ...) \
    assert_elements(g, value, COUNT(NUMBERS(__VA_ARGS__)), NUMBERS(__VA_ARGS__))

static bl_value bound(bl_graph *g, int rank, const int64_t *dim, const double *numbers)
{
    bl_value data = bl_data(g, "a", rank, dim);
    bl_bind(g, data, BL_F64, numbers, bl_size(g, data));
    return data;
}

TEST(shapes_and_reductions_follow_numpy)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value a = bound(g, DIMS(2, 3), NUMBERS(1, 2, 3, 4, 5, 6));
    bl_value v = bl_constant(g, DIMS(3), NUMBERS(1, 0, -1));
    bl_value rows = bl_labels(g, "rows", DIMS(3), 2);
    bl_bind(g, rows, BL_I32, (const int32_t[]){1, 1, 0}, 3);
    assert_is(bl_sub(g, a, v), 0, 2, 4, 3, 5, 7);
    assert_is(bl_transpose(g, a), 1, 4, 2, 5, 3, 6);
    assert_is(bl_matmul(g, a, v), -2, -2);
    assert_is(bl_matmul(g, v, bl_transpose(g, a)), -2, -2);
    assert_is(bl_matmul(g, a, bl_transpose(g, a)), 14, 32, 32, 77);
    assert_is(bl_matmul(g, bl_reshape(g, a, DIMS(2, 1, 3)), bl_reshape(g, a, DIMS(2, 3, 1))), 14,
              77);
    assert_is(bl_sum_along(g, a, 0), 5, 7, 9);
    assert_is(bl_mean_along(g, a, -1), 2, 5);
    assert_is(bl_min_along(g, a, 1), 1, 4);
    assert_is(bl_max_along(g, a, 0), 4, 5, 6);
    assert_is(bl_mean(g, a), 3.5);
    assert_is(bl_concat(g, bl_slice(g, a, 1, 2, 3), a, 1), 3, 1, 2, 3, 6, 4, 5, 6);
    assert_is(bl_pad(g, a, -1, 1, 2), 0, 1, 2, 3, 0, 0, 0, 4, 5, 6, 0, 0);
    assert_is(bl_kron(g, bl_slice(g, a, 1, 0, 2), v), 1, 0, -1, 2, 0, -2, 4, 0, -4, 5, 0, -5);
    assert_is(bl_gather(g, a, rows), 4, 5, 6, 4, 5, 6, 1, 2, 3);
    assert_is(bl_where(g, v, bl_at(g, a, 0), bl_at(g, a, 1)), 1, 5, 6);
    bl_graph_destroy(g);
}

TEST(argmax_finds_the_first_largest_and_has_no_slope)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value scores = bl_data(g, "scores", DIMS(3, 3));
    bl_bind(g, scores, BL_F64, (const double[]){1, 5, 5, -2, -3, -1, 7, 7, 7}, 9);
    double *places = evaluate(g, bl_argmax(g, scores), "auto", "1");
    assert_near(relative_error(3, places, (const double[]){1, 2, 0}), 0, 0);
    free(places);
    bl_value slope = bl_gradient(g, bl_sum(g, bl_argmax(g, scores)), scores);
    assert_near(evaluate_scalar(g, bl_dot(g, slope, slope)), 0, 0);
    bl_graph_destroy(g);
}

TEST(image_ops_give_the_values_worked_out_by_hand)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value image = bound(g, DIMS(1, 3, 3, 1), NUMBERS(1, 2, 3, 4, 9, 6, 7, 8, -5));
    bl_value filters = bound(g, DIMS(2, 2, 1, 2), NUMBERS(1, 0, 0, 10, 0, 0, -1, 0));
    assert_is(bl_conv2d(g, image, filters, 1, 0), -8, 20, -4, 30, -4, 90, 14, 60);
    assert_is(bl_conv2d(g, image, filters, 2, 1), -1, 0, -3, 0, -7, 40, 14, 60);
    assert_is(bl_max_pool(g, bl_neg(g, image), 2, 1), -1, -2, -4, 5);
    assert_is(bl_max_pool(g, bl_relu(g, bl_neg(g, image)), 2, 1), 0, 0, 0, 5);
    assert_is(bl_mean_pool(g, image, 2, 1), 4, 5, 7, 4.5);
    bl_value batch = bound(g, DIMS(2, 2), NUMBERS(1, 1e9 + 10, 3, 1e9 + 30));
    bl_value gain = bound(g, DIMS(2), NUMBERS(sqrt(1 + 1e-5), sqrt(100 + 1e-5)));
    assert_is(bl_batch_norm(g, batch, batch, gain, bl_scalar(g, 1)), 0, -9, 2, 11);
    assert_is(bl_batch_norm(g, bl_at(g, batch, 1), batch, gain, bl_scalar(g, 1)), 2, 11);
    bl_graph_destroy(g);
}

TEST(functions_match_the_c_library)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value a = bound(g, DIMS(2), NUMBERS(0.5, 2));
    assert_is(bl_sqrt(g, a), sqrt(0.5), sqrt(2));
    assert_is(bl_exp(g, a), exp(0.5), exp(2));
    assert_is(bl_log(g, a), log(0.5), log(2));
    assert_is(bl_sin(g, a), sin(0.5), sin(2));
    assert_is(bl_cos(g, a), cos(0.5), cos(2));
    assert_is(bl_tan(g, a), tan(0.5), tan(2));
    assert_is(bl_arctan(g, a), atan(0.5), atan(2));
    assert_is(bl_arctan2(g, a, bl_scalar(g, -1)), atan2(0.5, -1), atan2(2, -1));
    assert_is(bl_erfc(g, a), erfc(0.5), erfc(2));
    assert_is(bl_lgamma(g, a), log(acos(-1)) / 2, 0);
    assert_is(bl_tanh(g, a), tanh(0.5), tanh(2));
    assert_is(bl_softplus(g, a), log(1 + exp(0.5)), log(1 + exp(2)));
    assert_is(bl_pow(g, a, a), sqrt(0.5), 4);
    assert_is(bl_logsumexp(g, a), log(exp(0.5) + exp(2)));
    assert_is(bl_softmax(g, a), 1 / (1 + exp(1.5)), 1 / (1 + exp(-1.5)));
    bl_graph_destroy(g);
}

static bl_value first(bl_graph *g, bl_value of, bl_value a)
{
    return bl_gradient(g, bl_sum(g, of), a);
}

static bl_value second(bl_graph *g, bl_value of, bl_value a)
{
    return first(g, first(g, of, a), a);
}

TEST(windows_take_a_setting_for_each_axis_and_groups)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value image = bound(g, DIMS(1, 3, 3, 1), NUMBERS(1, 2, 3, 4, 9, 6, 7, 8, -5));
    bl_value filter = bound(g, DIMS(2, 2, 1, 1), NUMBERS(1, 10, 100, 1000));
    assert_is(bl_conv(g, image, filter, NULL, NULL, INTS(2, 1), 1), 8721, -4168);
    assert_is(bl_conv(g, image, filter, INTS(2, 1), INTS(1, 0), INTS(1, 2), 1), 3100, -4236);
    assert_is(bl_pool(g, BL_MAX_POOL, image, INTS(1, 2), NULL, INTS(1, 2)), 3, 6, 7);
    assert_is(bl_pool(g, BL_MEAN_POOL, image, INTS(2, 1), INTS(1, 2), NULL), 2.5, 4.5, 5.5, 0.5);
    bl_value signal = bound(g, DIMS(1, 2, 4), NUMBERS(1, 2, 3, 4, 5, 6, 7, 8));
    bl_value taps = bound(g, DIMS(8), NUMBERS(1, 0, 0, 2, 0, 1, -1, 1));
    assert_is(bl_conv1d(g, signal, bl_reshape(g, taps, DIMS(2, 4, 1)), 2, 1), 3, 21);
    assert_is(bl_conv(g, signal, bl_reshape(g, taps, DIMS(2, 2, 2)), NULL, NULL, NULL, 2), -5, 23);
    assert_is(bl_conv(g, signal, bl_reshape(g, taps, DIMS(2, 1, 4)), NULL, NULL, NULL, 4), 1, 6, -7,
              16);
    bl_graph_destroy(g);
}

TEST(max_pooling_ignores_a_padding_of_minus_infinity)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value signal = bound(g, DIMS(1, 2, 1), NUMBERS(-3, -2));
    bl_value padded = bl_concat(g, bl_full(g, DIMS(1, 2, 1), -INFINITY), signal, 1);
    bl_value pooled = bl_exp(g, bl_pool(g, BL_MAX_POOL, padded, INTS(2), INTS(1), NULL));
    assert_is(pooled, 0, exp(-3), exp(-2));
    assert_is(second(g, pooled, signal), exp(-3), exp(-2));
    bl_graph_destroy(g);
}

TEST(erf_is_within_two_units_in_the_last_place)
{
    enum {
        POINTS = 200000
    };
    double *x = random_numbers(1, POINTS, -7, 7);
    for (int i = 0; i < POINTS; i++)
        x[i] = (float)(i < 100 ? ldexp(x[i], 2 * i - 100) : x[i]);
    for (bl_dtype real = BL_F32; real <= BL_F64; real++) {
        bl_graph *g = bl_graph_create(real);
        bl_value a = bound(g, DIMS(POINTS), x);
        const double epsilon = real == BL_F32 ? FLT_EPSILON : DBL_EPSILON;
        assert_is(bl_erf(g, bl_div(g, bl_slice(g, bl_abs(g, a), 0, 0, 7), bl_scalar(g, 0))), 1, 1,
                  1, 1, 1, 1, 1);
        for (int level = 0; kernel_level_name(level); level++) {
            double *actual = evaluate(g, bl_erf(g, a), kernel_level_name(level), "1");
            for (int i = 0; i < POINTS; i++)
                assert_near(actual[i], erf(x[i]), 2 * ldexp(epsilon, ilogb(erf(x[i]))));
            free(actual);
        }
        bl_graph_destroy(g);
    }
    free(x);
}

TEST(lgamma_has_the_derivatives_known_in_closed_form)
{
    const double pi = acos(-1);
    const double euler = 0.57721566490153286;
    const double apery = 1.2020569031595943;
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value a = bound(g, DIMS(3), NUMBERS(1, 0.5, -0.5));
    bl_value digamma = first(g, bl_lgamma(g, a), a);
    assert_is(digamma, -euler, -euler - log(4), 2 - euler - log(4));
    assert_is(first(g, digamma, a), pi * pi / 6, pi * pi / 2, pi * pi / 2 + 4);
    assert_is(second(g, digamma, a), -2 * apery, -14 * apery, 16 - 14 * apery);
    bl_graph_destroy(g);
}

TEST(powers_have_finite_derivatives_at_zero)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value a = bound(g, DIMS(3), NUMBERS(0, 0, 0));
    bl_value exponents = bound(g, DIMS(3), NUMBERS(0, 1, 2));
    assert_is(second(g, bl_pow(g, a, bl_scalar(g, 2)), a), 2, 2, 2);
    assert_is(first(g, bl_pow(g, a, exponents), a), 0, 1, 0);
    assert_is(second(g, bl_pow(g, a, exponents), a), 0, 0, 2);
    bl_graph_destroy(g);
}

TEST(the_branch_not_taken_spoils_no_derivative)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value a = bound(g, DIMS(3), NUMBERS(-1, 0, 4));
    bl_value taken = bl_add(g, bl_sqrt(g, a), bl_mul(g, a, bl_log(g, a)));
    bl_value guarded = bl_where(g, a, taken, bl_square(g, a));
    assert_is(first(g, guarded, a), -2, 0, 0.25 + log(4) + 1);
    assert_is(second(g, guarded, a), 2, 2, -1.0 / 32 + 0.25);
    bl_graph_destroy(g);
}

TEST(large_arguments_do_not_overflow)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value a = bound(g, DIMS(2), NUMBERS(-1e4, 1e4));
    bl_value label = bl_labels(g, "label", 0, NULL, 2);
    bl_bind(g, label, BL_I32, &(int32_t){0}, 1);
    assert_is(bl_sigmoid(g, a), 0, 1);
    assert_is(second(g, bl_sigmoid(g, a), a), 0, 0);
    assert_is(bl_softplus(g, a), 0, 1e4);
    assert_is(bl_softmax(g, a), 0, 1);
    assert_is(bl_cross_entropy(g, a, label), 2e4);
    assert_is(first(g, bl_cross_entropy(g, a, label), a), -1, 1);
    assert_is(bl_hessian_product(g, bl_logsumexp(g, a), a, a), 0, 0);
    bl_graph_destroy(g);
}

TEST(unused_repeated_and_stopped_inputs_get_their_due)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value a = bound(g, DIMS(2), NUMBERS(3, 3));
    bl_value unused = bl_data(g, "unused", DIMS(3));
    assert_is(first(g, a, unused), 0, 0, 0);
    assert_is(first(g, bl_add(g, bl_mul(g, a, a), a), a), 7, 7);
    assert_is(first(g, bl_mul(g, a, bl_stop_gradient(g, a)), a), 3, 3);
    assert_is(first(g, bl_max_along(g, a, 0), a), 0.5, 0.5);
    assert_is(first(g, bl_maximum(g, a, bl_scalar(g, 3)), a), 0.5, 0.5);
    bl_graph_destroy(g);
}

TEST(nan_passes_through_every_kernel_that_compares)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value bad = bl_log(g, bound(g, DIMS(3, 1), NUMBERS(1, -1, 1)));
    bl_value wide = bl_broadcast(g, bad, DIMS(3, 20));
    bl_value row = bl_reshape(g, bad, DIMS(3));
    bl_value zero = bl_scalar(g, 0);
    const bl_value results[] = {
        bl_relu(g, bad),          bl_maximum(g, bad, zero),
        bl_minimum(g, zero, bad), bl_max_along(g, row, 0),
        bl_max_along(g, wide, 0), bl_softmax(g, row),
        bl_softmax(g, wide),      bl_logsumexp(g, row),
        bl_logsumexp(g, wide),    bl_erf(g, bl_concat(g, wide, wide, 0)),
    };
    for (int level = 0; kernel_level_name(level); level++)
        for (int i = 0; i < COUNT(results); i++) {
            double *sum = evaluate(g, bl_sum(g, results[i]), kernel_level_name(level), "1");
            assert_true(isnan(*sum));
            free(sum);
        }
    bl_graph_destroy(g);
}

TEST(the_units_of_rows_and_columns_do_not_make_a_matrix_singular)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value shear = bound(g, DIMS(2, 2), NUMBERS(1, 1e17, 0, 1));
    assert_is(bl_solve(g, shear, bound(g, DIMS(2), NUMBERS(1e17, 2))), -1e17, 2);
    assert_is(bl_solve(g, bl_transpose(g, shear), bound(g, DIMS(2), NUMBERS(0, 2))), 0, 2);
    assert_is(bl_logdet(g, shear), 0);
    /* Without scaling, the pivot would be the first element, and lose the rest. */
    bl_value a = bound(g, DIMS(3, 3), NUMBERS(1e-20, 1, 2, 1, 1, 0, 3, 0, 1));
    bl_value rows = bound(g, DIMS(3, 1), NUMBERS(1e30, 1, 1e-40));
    bl_value columns = bound(g, DIMS(3), NUMBERS(1e25, 1e-25, 1));
    bl_value scaled = bl_mul(g, bl_mul(g, a, rows), columns);
    bl_value right = bound(g, DIMS(3), NUMBERS(8e30, 3, 6e-40));
    bl_value x = bl_mul(g, bl_solve(g, scaled, right), columns);
    assert_is(x, 1, 2, 3);
    assert_is(bl_mul(g, bl_gradient(g, bl_sum(g, x), right), bl_reshape(g, rows, DIMS(3))), 3.0 / 7,
              4.0 / 7, 1.0 / 7);
    assert_is(bl_logdet(g, bl_neg(g, scaled)), log(7e-10));
    bl_graph_destroy(g);
}

TEST(a_singular_matrix_is_refused_in_any_units)
{
    for (bl_dtype real = BL_F32; real <= BL_F64; real++) {
        bl_graph *g = bl_graph_create(real);
        bl_value a = bound(g, DIMS(3, 3), NUMBERS(0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9));
        bl_value units = bound(g, DIMS(3), NUMBERS(1e9, 1, 1e-9));
        const bl_value singular[] = {a, bl_mul(g, a, units), bl_transpose(g, bl_mul(g, a, units)),
                                     bl_mul(g, a, bound(g, DIMS(3), NUMBERS(1, 0, 1)))};
        for (int i = 0; i < COUNT(singular); i++) {
            bl_function *run =
                bl_function_create(g, 1, &(bl_value){bl_solve(g, singular[i], units)});
            assert_int_equal(bl_function_run(run), BL_LINEAR_SOLVE_FAILED);
            assert_contains(bl_function_error(run), "singular");
            bl_function_destroy(run);
        }
        bl_graph_destroy(g);
    }
}

TEST(each_matrix_of_a_batch_is_taken_alone)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value a = bound(g, DIMS(2, 2, 2), NUMBERS(4, 2, 2, 5, 1, 0, 0, 9));
    bl_value b = bound(g, DIMS(2, 2, 1), NUMBERS(6, 7, 2, -3));
    assert_is(bl_solve(g, a, b), 1, 1, 2, -1.0 / 3);
    assert_is(bl_solve(g, a, bound(g, DIMS(2), NUMBERS(6, 7))), 1, 1, 6, 7.0 / 9);
    assert_is(bl_solve(g, bl_at(g, a, 0), b), 1, 1, 1, -1);
    assert_is(bl_cholesky(g, a), 2, 0, 1, 2, 1, 0, 0, 3);
    assert_is(bl_logdet(g, a), log(16), log(9));
    bl_graph_destroy(g);
}

static void assert_run_fails(bl_graph *g, bl_value value, const char *message)
{
    bl_function *run = bl_function_create(g, 1, &value);
    assert_int_equal(bl_function_set(run, "threads", "3"), BL_OK);
    assert_int_equal(bl_function_run(run), BL_LINEAR_SOLVE_FAILED);
    assert_contains(bl_function_error(run), message);
    bl_function_destroy(run);
}

TEST(the_first_matrix_that_fails_in_a_shared_batch_is_named)
{
    enum {
        MEMBERS = 3000
    };
    static double corners[MEMBERS];
    corners[3 * 700 + 2] = corners[MEMBERS - 1] = -1;
    for (bl_dtype real = BL_F32; real <= BL_F64; real++) {
        bl_graph *g = bl_graph_create(real);
        bl_value dents = bl_mul(g, bound(g, DIMS(MEMBERS / 3, 3, 1, 1), corners),
                                bound(g, DIMS(2, 2), NUMBERS(0, 0, 0, 1)));
        bl_value singular = bl_add(g, dents, bound(g, DIMS(2, 2), NUMBERS(1, 0, 0, 1)));
        bl_value indefinite = bl_add(g, singular, dents);
        assert_run_fails(
            g, bl_solve(g, singular, bl_full(g, DIMS(2), 1)),
            "at [700, 2] of the batch [1000, 3, 2, 2] given to solve or logdet is singular");
        assert_run_fails(g, bl_logdet(g, indefinite),
                         "at [700, 2] of the batch [1000, 3, 2, 2] given to logdet has a negative");
        assert_run_fails(g, bl_cholesky(g, indefinite),
                         "at [700, 2] of the batch [1000, 3, 2, 2] given to cholesky is not "
                         "positive definite, as shows at its row 1");
        bl_graph_destroy(g);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_and_reductions_follow_numpy),
        cmocka_unit_test(argmax_finds_the_first_largest_and_has_no_slope),
        cmocka_unit_test(image_ops_give_the_values_worked_out_by_hand),
        cmocka_unit_test(functions_match_the_c_library),
        cmocka_unit_test(windows_take_a_setting_for_each_axis_and_groups),
        cmocka_unit_test(max_pooling_ignores_a_padding_of_minus_infinity),
        cmocka_unit_test(erf_is_within_two_units_in_the_last_place),
        cmocka_unit_test(lgamma_has_the_derivatives_known_in_closed_form),
        cmocka_unit_test(powers_have_finite_derivatives_at_zero),
        cmocka_unit_test(the_branch_not_taken_spoils_no_derivative),
        cmocka_unit_test(large_arguments_do_not_overflow),
        cmocka_unit_test(unused_repeated_and_stopped_inputs_get_their_due),
        cmocka_unit_test(nan_passes_through_every_kernel_that_compares),
        cmocka_unit_test(the_units_of_rows_and_columns_do_not_make_a_matrix_singular),
        cmocka_unit_test(a_singular_matrix_is_refused_in_any_units),
        cmocka_unit_test(each_matrix_of_a_batch_is_taken_alone),
        cmocka_unit_test(the_first_matrix_that_fails_in_a_shared_batch_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
