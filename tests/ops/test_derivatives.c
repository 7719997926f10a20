/* Every op: against finite differences to second order, and on every kernel set against plain. */
#include "support/support.h"

typedef struct operand_shape {
    int rank;
    int64_t dim[BL_MAX_RANK]; /* ROWS stands for a length that the test chooses */
} operand_shape;

enum {
    ROWS = -1
};

typedef struct op_case {
    const char *name;
    bl_value (*unary)(bl_graph *, bl_value);
    bl_value (*binary)(bl_graph *, bl_value, bl_value);
    operand_shape a, b;
} op_case;

static bl_value positive(bl_graph *g, bl_value a)
{
    return bl_add(g, a, bl_scalar(g, 1.5));
}

// clang-format off
#define UNARY(name, body) static bl_value name(bl_graph *g, bl_value a) { return body; }
#define BINARY(name, body) static bl_value name(bl_graph *g, bl_value a, bl_value b) { return body; }
#define INTS(...) ((const int[]){__VA_ARGS__})

/* Positive definite, but not symmetric. */
static bl_value definite(bl_graph *g, bl_value a)
{
    const bl_value shift = bl_diag(g, bl_full(g, DIMS(bl_dim(g, a, -1)), 12));
    return bl_add(g, a, shift);
}

UNARY(log_one_plus, bl_log1p(g, bl_scale(g, 0.9, a)))
UNARY(factor, bl_cholesky(g, definite(g, a)))
UNARY(volume, bl_logdet(g, definite(g, a)))
UNARY(relative_volume, bl_sub(g, volume(g, a), bl_scalar(g, log(12) * (double)bl_dim(g, a, -1))))
BINARY(solution, bl_solve(g, definite(g, a), b))
BINARY(clipped, bl_clip(g, a, bl_scalar(g, -0.5), bl_abs(g, b)))
UNARY(root, bl_sqrt(g, positive(g, a)))
UNARY(logarithm, bl_log(g, positive(g, a)))
UNARY(cube, bl_pow(g, a, bl_scalar(g, 3)))
UNARY(sum_first, bl_sum_along(g, a, 0))
UNARY(sum_middle, bl_sum_along(g, a, 1))
UNARY(mean_last, bl_mean_along(g, a, -1))
UNARY(max_first, bl_max_along(g, a, 0))
UNARY(max_middle, bl_max_along(g, a, 1))
UNARY(min_last, bl_min_along(g, a, -1))
UNARY(entropy, bl_cross_entropy(g, a, random_labels(g, 7, DIMS(bl_dim(g, a, 0)), bl_dim(g, a, 1))))
UNARY(flatten, bl_reshape(g, bl_sin(g, a), DIMS(3, -1)))
UNARY(widen, bl_broadcast(g, a, DIMS(2, bl_dim(g, a, 0), 5)))
UNARY(rotate, bl_permute(g, a, 4, (const int[]){2, 0, 3, 1}))
UNARY(slice_rows, bl_slice(g, a, 0, 1, 3))
UNARY(slice_columns, bl_slice(g, a, -2, 1, 3))
UNARY(second_row, bl_at(g, a, 1))
UNARY(pick_rows, bl_gather(g, a, random_labels(g, 8, DIMS(bl_dim(g, a, 0), 2), bl_dim(g, a, 0))))
UNARY(max_pool, bl_max_pool(g, a, 2, 2))
UNARY(overlapping_max_pool, bl_max_pool(g, bl_relu(g, a), 3, 1))
UNARY(normed_max_pool, bl_max_pool(g, bl_relu(g, bl_batch_norm(g, a, a, random_data(g, 9, DIMS(bl_dim(g, a, -1))), bl_scalar(g, 0.1))), 2, 2))
UNARY(mean_pool, bl_mean_pool(g, a, 2, 1))
UNARY(oblong_max_pool, bl_pool(g, BL_MAX_POOL, a, INTS(2, 3), INTS(2, 1), INTS(2, 1)))
UNARY(oblong_mean_pool, bl_pool(g, BL_MEAN_POOL, a, INTS(3, 2), INTS(1, 2), INTS(1, 3)))
UNARY(signal_pool, bl_pool(g, BL_MAX_POOL, bl_relu(g, a), INTS(2), NULL, NULL))
UNARY(pad_rows, bl_pad(g, a, 0, 2, 0))
UNARY(pad_middle, bl_pad(g, a, -2, 1, 3))
UNARY(wide_erf, bl_erf(g, bl_scale(g, 7, a)))
UNARY(positive_lgamma, bl_lgamma(g, positive(g, a)))
UNARY(negative_lgamma, bl_lgamma(g, bl_sub(g, bl_scale(g, 0.3, a), bl_scalar(g, 2.5))))
BINARY(conv_oblong, bl_conv(g, a, b, INTS(1, 2), INTS(2, 0), NULL, 1))
BINARY(conv_dilated, bl_conv(g, a, b, INTS(2, 1), INTS(1, 2), INTS(2, 3), 1))
BINARY(conv_in_threes, bl_conv(g, a, b, NULL, INTS(1, 1), NULL, 3))
BINARY(conv_signals, bl_conv1d(g, a, b, 2, 1))
BINARY(conv_signals_apart, bl_conv(g, a, b, NULL, INTS(2), INTS(2), 21))
BINARY(conv_same, bl_conv2d(g, a, b, 1, 1))
BINARY(conv_strided, bl_conv2d(g, a, b, 2, 1))
BINARY(conv_padded_wide, bl_conv2d(g, a, b, 3, 3))
BINARY(batch_norm, bl_batch_norm(g, a, a, bl_at(g, b, 0), bl_at(g, b, 1)))
BINARY(borrowed_norm, bl_batch_norm(g, a, b, bl_scalar(g, 2), bl_scalar(g, 1)))
BINARY(quotient, bl_div(g, a, positive(g, b)))
BINARY(power, bl_pow(g, positive(g, a), b))
BINARY(branch, bl_where(g, bl_less(g, a, b), bl_exp(g, a), b))
BINARY(join_rows, bl_concat(g, a, b, 0))
BINARY(join_columns, bl_concat(g, a, b, 1))
BINARY(left_transposed, bl_matmul(g, bl_transpose(g, a), b))
BINARY(right_transposed, bl_matmul(g, a, bl_transpose(g, b)))
BINARY(both_transposed, bl_matmul(g, bl_transpose(g, a), bl_transpose(g, b)))
BINARY(times_transposed, bl_mul(g, bl_transpose(g, a), bl_sin(g, bl_transpose(g, b))))
BINARY(vector_times_transposed, bl_mul(g, bl_transpose(g, a), b))
UNARY(sum_transposed, bl_sum_along(g, bl_sin(g, bl_transpose(g, a)), 0))
UNARY(max_transposed, bl_max_along(g, bl_transpose(g, a), 1))

#define ONE(build, ...) {#build, build, NULL, __VA_ARGS__, {0}}
#define TWO(build, ...) {#build, NULL, build, __VA_ARGS__}
#define MATRIX {2, {ROWS, 19}}
#define IMAGES {4, {ROWS, 5, 4, 3}}
#define CUBE {3, {ROWS, 4, 21}}

static const op_case cases[] = {
    ONE(bl_neg, MATRIX), ONE(bl_square, MATRIX), ONE(root, MATRIX), ONE(bl_exp, MATRIX),
    ONE(logarithm, MATRIX), ONE(bl_sin, MATRIX), ONE(bl_cos, MATRIX), ONE(bl_tanh, MATRIX),
    ONE(bl_sigmoid, MATRIX), ONE(bl_softplus, MATRIX), ONE(bl_abs, MATRIX), ONE(bl_relu, MATRIX),
    ONE(cube, MATRIX), ONE(bl_exp, {0}),
    ONE(log_one_plus, MATRIX), ONE(bl_expm1, MATRIX), TWO(clipped, MATRIX, {1, {19}}),
    ONE(bl_norm, MATRIX), ONE(bl_log_softmax, CUBE), ONE(bl_diag, MATRIX), ONE(bl_diag, {1, {7}}),
    ONE(bl_trace, MATRIX), ONE(factor, {2, {7, 7}}), ONE(factor, {2, {1, 1}}), ONE(volume, {2, {7, 7}}),
    TWO(solution, {2, {7, 7}}, {2, {7, ROWS}}), TWO(solution, {2, {2, 2}}, {1, {2}}),
    TWO(bl_add, MATRIX, {1, {19}}), TWO(bl_sub, {2, {ROWS, 1}}, MATRIX), TWO(bl_mul, MATRIX, {0}),
    TWO(bl_mul, {4, {ROWS, 1, 3, 1}}, {3, {2, 1, 5}}), TWO(quotient, MATRIX, {2, {ROWS, 1}}),
    TWO(power, MATRIX, {1, {19}}), TWO(bl_minimum, MATRIX, MATRIX), TWO(bl_hypot, MATRIX, {1, {19}}), TWO(bl_maximum, MATRIX, {0}),
    TWO(branch, MATRIX, {1, {19}}), TWO(bl_dot, MATRIX, MATRIX),
    TWO(times_transposed, MATRIX, MATRIX), TWO(times_transposed, MATRIX, {2, {1, 19}}),
    TWO(vector_times_transposed, MATRIX, {1, {ROWS}}), ONE(sum_transposed, MATRIX),
    ONE(max_transposed, MATRIX), TWO(right_transposed, {2, {3, 7}}, {2, {ROWS, 7}}),
    ONE(bl_sum, CUBE), ONE(bl_mean, MATRIX), ONE(sum_first, CUBE), ONE(sum_middle, CUBE),
    ONE(mean_last, CUBE), ONE(max_first, MATRIX), ONE(max_middle, CUBE), ONE(min_last, CUBE),
    ONE(bl_softmax, MATRIX), ONE(bl_softmax, {3, {ROWS, 5, 3}}), ONE(bl_softmax, {1, {ROWS}}),
    ONE(bl_logsumexp, CUBE), ONE(entropy, {2, {ROWS, 10}}),
    ONE(flatten, CUBE), ONE(widen, {2, {ROWS, 1}}), ONE(bl_transpose, MATRIX),
    ONE(bl_transpose, CUBE), ONE(rotate, {4, {ROWS, 2, 3, 4}}), ONE(slice_rows, MATRIX),
    ONE(slice_columns, CUBE), ONE(second_row, MATRIX), ONE(pick_rows, MATRIX),
    TWO(join_rows, MATRIX, {2, {2, 19}}), TWO(join_columns, MATRIX, {2, {ROWS, 2}}),
    TWO(bl_matmul, MATRIX, {2, {19, 35}}), TWO(bl_matmul, {2, {ROWS, 70}}, {2, {70, 7}}),
    TWO(bl_matmul, MATRIX, {1, {19}}), TWO(bl_matmul, {1, {ROWS}}, MATRIX),
    TWO(bl_matmul, {1, {ROWS}}, {1, {ROWS}}), TWO(bl_matmul, CUBE, {2, {21, 3}}),
    TWO(bl_matmul, CUBE, {3, {ROWS, 21, 2}}), TWO(bl_matmul, {4, {2, 1, 3, 4}}, {3, {ROWS, 4, 2}}),
    TWO(bl_matmul, {1, {4}}, CUBE), TWO(left_transposed, {2, {ROWS, 70}}, {2, {ROWS, 3}}),
    TWO(right_transposed, {2, {3, 70}}, {2, {ROWS, 70}}), TWO(both_transposed, MATRIX, {2, {5, ROWS}}),
    ONE(max_pool, IMAGES), ONE(overlapping_max_pool, IMAGES), ONE(mean_pool, IMAGES),
    TWO(conv_same, IMAGES, {4, {3, 3, 3, 2}}), TWO(conv_strided, IMAGES, {4, {3, 2, 3, 5}}),
    TWO(conv_padded_wide, IMAGES, {4, {2, 2, 3, 1}}), ONE(max_pool, {4, {ROWS, 2, 2, 19}}),
    TWO(conv_strided, {4, {ROWS, 2, 3, 17}}, {4, {3, 3, 17, 4}}),
    ONE(normed_max_pool, IMAGES),
    ONE(oblong_max_pool, IMAGES), ONE(oblong_mean_pool, IMAGES), ONE(signal_pool, CUBE),
    TWO(conv_oblong, IMAGES, {4, {3, 2, 3, 5}}), TWO(conv_dilated, IMAGES, {4, {3, 2, 3, 2}}),
    TWO(conv_in_threes, {4, {ROWS, 3, 2, 6}}, {4, {2, 3, 2, 9}}), TWO(conv_in_threes, IMAGES, {4, {3, 3, 1, 6}}),
    TWO(conv_signals, CUBE, {3, {3, 21, 2}}), TWO(conv_signals_apart, CUBE, {3, {3, 1, 21}}),
    ONE(pad_rows, MATRIX), ONE(pad_middle, CUBE), ONE(bl_tan, MATRIX), ONE(bl_arctan, MATRIX),
    TWO(bl_arctan2, MATRIX, {1, {19}}), ONE(wide_erf, MATRIX), ONE(bl_erfc, MATRIX),
    ONE(positive_lgamma, MATRIX), ONE(negative_lgamma, MATRIX),
    ONE(factor, {3, {ROWS, 4, 4}}), ONE(factor, {4, {ROWS, 2, 1, 1}}), ONE(relative_volume, {4, {ROWS, 2, 3, 3}}),
    TWO(solution, {3, {ROWS, 3, 3}}, {3, {ROWS, 3, 2}}), TWO(solution, {3, {ROWS, 3, 3}}, {1, {3}}),
    TWO(solution, {2, {3, 3}}, {3, {ROWS, 3, 2}}), TWO(solution, {4, {ROWS, 1, 2, 2}}, {3, {3, 2, 1}}),
    TWO(bl_kron, {2, {ROWS, 3}}, {2, {2, 5}}), TWO(bl_kron, {1, {3}}, {4, {ROWS, 2, 1, 2}}),
    TWO(bl_kron, {3, {ROWS, 2, 2}}, {3, {2, 1, 3}}),
    TWO(batch_norm, IMAGES, {2, {2, 3}}), TWO(borrowed_norm, MATRIX, {2, {4, 19}}),
};
// clang-format on

/* The op under a smooth scalar loss, as a function of one vector that holds both operands. */
typedef struct checked {
    bl_graph *graph;
    bl_value packed, direction;
    bl_value order[3]; /* the loss, its gradient, and its Hessian times the direction */
    bl_value result;
    int64_t size;
} checked;

static int64_t resolve(operand_shape *of, int64_t rows)
{
    int64_t size = 1;
    for (int axis = 0; axis < of->rank; axis++) {
        of->dim[axis] = of->dim[axis] == ROWS ? rows : of->dim[axis];
        size *= of->dim[axis];
    }
    return size;
}

static checked build_case(op_case of, bl_dtype real, int64_t rows)
{
    bl_graph *g = bl_graph_create(real);
    int64_t first = resolve(&of.a, rows);
    checked made = {.graph = g, .size = first + resolve(&of.b, rows)};
    made.packed = random_data(g, 1, DIMS(made.size));
    made.direction = random_data(g, 2, DIMS(made.size));
    bl_value a = bl_reshape(g, bl_slice(g, made.packed, 0, 0, first), of.a.rank, of.a.dim);
    bl_value b = bl_reshape(g, bl_slice(g, made.packed, 0, first, made.size), of.b.rank, of.b.dim);
    made.result = of.unary ? of.unary(g, a) : of.binary(g, a, b);
    assert_string_equal(bl_graph_error(g), "");
    int64_t dim[BL_MAX_RANK];
    for (int axis = 0; axis < bl_rank(g, made.result); axis++)
        dim[axis] = bl_dim(g, made.result, axis);
    bl_value target = random_data(g, 3, bl_rank(g, made.result), dim);
    made.order[0] = bl_sum(g, bl_square(g, bl_sub(g, made.result, target)));
    made.order[1] = bl_gradient(g, made.order[0], made.packed);
    made.order[2] = bl_hessian_product(g, made.order[0], made.packed, made.direction);
    return made;
}

static double difference_error(const checked *of, int order)
{
    const double h = 1e-6;
    bl_graph *g = of->graph;
    bl_value derivative = order == 0 ? bl_dot(g, of->order[1], of->direction) : of->order[2];
    double *point = random_numbers(1, of->size, -1, 1);
    double *direction = random_numbers(2, of->size, -1, 1);
    double *at[3];
    for (int i = 0; i < 3; i++) {
        double move = (const double[]){h, -2 * h, h}[i];
        for (int64_t j = 0; j < of->size; j++)
            point[j] += move * direction[j];
        bl_bind(g, of->packed, BL_F64, point, of->size);
        at[i] = evaluate(g, i < 2 ? of->order[order] : derivative, "plain", "1");
    }
    for (int64_t j = 0; j < bl_size(g, derivative); j++)
        at[0][j] = (at[0][j] - at[1][j]) / (2 * h);
    double error = relative_error(bl_size(g, derivative), at[2], at[0]);
    for (int i = 0; i < 3; i++)
        free(at[i]);
    free(point);
    free(direction);
    return error;
}

TEST(first_and_second_derivatives_match_finite_differences)
{
    for (int i = 0; i < COUNT(cases); i++) {
        checked made = build_case(cases[i], BL_F64, 5);
        for (int order = 0; order < 2; order++) {
            double error = difference_error(&made, order);
            if (!(error < 1e-6))
                fail_msg("case %d, %s: derivative %d is off by %g", i, cases[i].name, order + 1,
                         error);
        }
        bl_graph_destroy(made.graph);
    }
}

static void compare_kernel_sets(const checked *made, bl_value value, double tolerance,
                                const char *name)
{
    int64_t size = bl_size(made->graph, value);
    double *expected = evaluate(made->graph, value, "plain", "1");
    for (int level = 1; kernel_level_name(level); level++) {
        double *alone = evaluate(made->graph, value, kernel_level_name(level), "1");
        double *shared = evaluate(made->graph, value, kernel_level_name(level), "3");
        double error = relative_error(size, alone, expected);
        if (!(error < tolerance))
            fail_msg("%s on %s is off by %g", name, kernel_level_name(level), error);
        assert_memory_equal(alone, shared, (size_t)size * sizeof *alone);
        free(alone);
        free(shared);
    }
    free(expected);
}

/* The larger number of rows brings in tiles, chunks and threads. */
TEST(every_kernel_set_matches_plain_with_the_same_bits_in_threads)
{
    for (int i = 0; i < COUNT(cases); i++)
        for (int variant = 0; variant < 4; variant++) {
            bl_dtype real = variant % 2 ? BL_F32 : BL_F64;
            checked made = build_case(cases[i], real, variant < 2 ? 5 : 2003);
            double tolerance = real == BL_F32 ? 2e-5 : 1e-13;
            compare_kernel_sets(&made, made.result, tolerance, cases[i].name);
            compare_kernel_sets(&made, made.order[2], tolerance, cases[i].name);
            bl_graph_destroy(made.graph);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(first_and_second_derivatives_match_finite_differences),
        cmocka_unit_test(every_kernel_set_matches_plain_with_the_same_bits_in_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
