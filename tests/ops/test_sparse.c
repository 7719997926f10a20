/* A sparse matrix gives what its dense twin does, to second order and with every kernel set. */
#include "support/support.h"

/* A seeded matrix with empty rows, and with columns that are out of order and repeat. */
static void make_twins(bl_graph *g, int64_t rows, int64_t columns, bl_value twins[2])
{
    const int64_t most = 9 * rows;
    double *values = random_numbers(1, most, -1, 1);
    double *places = random_numbers(2, most, 0, (double)columns);
    double *dense = calloc((size_t)(rows * columns), sizeof *dense);
    int64_t *starts = calloc((size_t)rows + 1, sizeof *starts);
    int32_t *indices = calloc((size_t)most, sizeof *indices);
    for (int64_t row = 0, at = 0; row < rows; starts[++row] = at)
        for (int64_t end = at + (row + 9) % 10; at < end; at++) {
            indices[at] = (int32_t)places[at];
            dense[row * columns + indices[at]] += values[at];
        }
    twins[0] = bl_data(g, "dense", DIMS(rows, columns));
    twins[1] = bl_sparse_data(g, "sparse", rows, columns, starts[rows]);
    bl_bind(g, twins[0], BL_F64, dense, rows * columns);
    assert_int_equal(bl_bind_csr(g, twins[1], starts, indices, BL_F64, values), BL_OK);
    free(values);
    free(places);
    free(dense);
    free(starts);
    free(indices);
}

enum {
    FORMS = 8
};

static bl_value product_in_form(bl_graph *g, int form, bl_value a, bl_value w,
                                const bl_value *extra)
{
    const bl_value row = extra[0];
    const bl_value column = extra[1];
    switch (form) {
    case 0:
        return bl_matmul(g, a, w);
    case 1:
        return bl_matmul(g, bl_transpose(g, w), bl_transpose(g, a));
    case 2:
        return bl_matmul(g, bl_div(g, bl_sub(g, a, row), bl_exp(g, row)), w);
    case 3:
        return bl_matmul(g, bl_sub(g, bl_scalar(g, 1), bl_mul(g, column, bl_neg(g, a))), w);
    case 4:
        return bl_matmul(g, bl_transpose(g, bl_mul(g, bl_add(g, a, column), row)),
                         bl_matmul(g, a, w));
    case 5:
        return bl_matmul(g, bl_gather(g, bl_mul(g, bl_sub(g, a, row), column), extra[2]), w);
    case 6:
        return bl_matmul(g, bl_slice(g, bl_add(g, a, a), 0, bl_dim(g, a, 0) / 2, bl_dim(g, a, 0)),
                         w);
    default:
        return bl_matmul(g, bl_reshape(g, column, DIMS(-1)), bl_scale(g, 2, a));
    }
}

static void compare_twins(bl_dtype real, int64_t rows, int64_t columns, int64_t n, int form)
{
    bl_graph *g = bl_graph_create(real);
    bl_value twins[2];
    make_twins(g, rows, columns, twins);
    const bl_value w = random_data(g, 3, DIMS(columns, n));
    const bl_value extra[] = {random_data(g, 4, DIMS(columns)), random_data(g, 5, DIMS(rows, 1)),
                              random_labels(g, 6, DIMS(7), rows)};
    bl_value results[2][5];
    for (int i = 0; i < 2; i++) {
        const bl_value product = product_in_form(g, form, twins[i], w, extra);
        const bl_value loss = bl_sum(g, bl_softplus(g, product));
        memcpy(results[i],
               (bl_value[]){product, bl_gradient(g, loss, w), bl_hessian_product(g, loss, w, w),
                            bl_gradient(g, loss, extra[0]), bl_gradient(g, loss, extra[1])},
               sizeof results[i]);
    }
    assert_string_equal(bl_graph_error(g), "");
    for (int which = 0; which < COUNT(results[0]); which++) {
        double *expected = evaluate(g, results[0][which], "plain", "1");
        for (int level = 0; kernel_level_name(level); level++) {
            double *actual = evaluate(g, results[1][which], kernel_level_name(level), "2");
            assert_near(relative_error(bl_size(g, results[0][which]), actual, expected), 0,
                        real == BL_F64 ? 1e-11 : 1e-3);
            free(actual);
        }
        free(expected);
    }
    bl_graph_destroy(g);
}

TEST(products_and_their_derivatives_match_dense_ones)
{
    static const int64_t sizes[][3] = {
        {1, 5, 2}, {6, 1, 1}, {11, 11, 3}, {40, 30, 1}, {23, 50, 19}};
    for (int form = 0; form < FORMS; form++)
        for (int i = 0; i < COUNT(sizes); i++)
            for (bl_dtype real = BL_F32; real <= BL_F64; real++)
                compare_twins(real, sizes[i][0], sizes[i][1], sizes[i][2], form);
    compare_twins(BL_F64, 20000, 20, 2, 2); /* in several chunks */
}

TEST(a_vast_matrix_takes_the_room_of_its_nonzeros)
{
    enum {
        SIDE = 400000
    };
    bl_graph *g = bl_graph_create(BL_F32);
    const bl_value a = bl_sparse_data(g, "a", SIDE, SIDE, 1);
    int64_t *starts = calloc(SIDE + 1, sizeof *starts);
    starts[SIDE] = 1;
    bl_bind_csr(g, a, starts, (int32_t[]){7}, BL_I32, (int32_t[]){5});
    const bl_value product = bl_matmul(g, bl_scale(g, 2, a), bl_full(g, DIMS(SIDE), 3));
    assert_near(evaluate_scalar(g, bl_sum(g, product)), 30, 0);
    free(starts);
    bl_graph_destroy(g);
}

TEST(what_was_bound_is_read_back)
{
    bl_graph *g = bl_graph_create(BL_F32);
    const bl_value a = bl_sparse_data(g, "a", 3, 4, 1);
    assert_int_equal(bl_read_csr(g, a, NULL, NULL, NULL), -1);
    bl_bind_csr(g, a, (int64_t[]){1, 3, 3, 4}, (int32_t[]){0, 3, 1, 2}, BL_I32,
                (int32_t[]){9, 5, 6, 7});
    int64_t starts[4];
    int32_t columns[3];
    float values[3];
    assert_int_equal(bl_read_csr(g, a, starts, columns, values), 3);
    assert_memory_equal(starts, ((int64_t[]){0, 2, 2, 3}), sizeof starts);
    assert_memory_equal(columns, ((int32_t[]){3, 1, 2}), sizeof columns);
    assert_memory_equal(values, ((float[]){5, 6, 7}), sizeof values);
    assert_int_equal(bl_read_csr(g, bl_scalar(g, 1), NULL, NULL, NULL), -1);
    assert_int_equal(bl_read_csr(NULL, a, NULL, NULL, NULL), -1);
    bl_graph_destroy(g);
}

TEST(what_would_be_dense_or_is_malformed_is_refused)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value twins[2];
    make_twins(g, 2, 2, twins);
    const bl_value a = twins[1];
    bl_exp(g, a);
    assert_graph_error(g, BL_BAD_ARGUMENT, "exp would make the sparse matrix [2, 2] dense");
    bl_matmul(g, bl_mul(g, a, twins[0]), twins[0]);
    assert_graph_error(g, BL_BAD_ARGUMENT, "dense");
    bl_matmul(g, a, a);
    assert_graph_error(g, BL_BAD_ARGUMENT, "dense");
    const double values[] = {1, NAN};
    bl_bind_csr(g, a, (int64_t[]){0, 1, 0}, (int32_t[]){0}, BL_F64, values);
    assert_graph_error(g, BL_BAD_DATA, "row 1 starts at 1 and ends at 0");
    bl_bind_csr(g, a, (int64_t[]){0, 1, 1}, (int32_t[]){2}, BL_F64, values);
    assert_graph_error(g, BL_BAD_DATA, "row 0 names column 2");
    bl_bind_csr(g, a, (int64_t[]){0, 1, 2}, (int32_t[]){0, 1}, BL_F64, values);
    assert_graph_error(g, BL_BAD_DATA, "row 1, column 1 is nan");
    bl_bind_csr(g, twins[0], (int64_t[]){0, 0, 0}, (int32_t[]){0}, BL_F64, values);
    assert_graph_error(g, BL_BAD_ARGUMENT, "not from bl_sparse_data");
    bl_function *function = bl_function_create(g, 1, &a);
    assert_int_equal(bl_function_run(function), BL_BAD_ARGUMENT);
    bl_function_destroy(function);
    bl_graph_destroy(g);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_and_their_derivatives_match_dense_ones),
        cmocka_unit_test(a_vast_matrix_takes_the_room_of_its_nonzeros),
        cmocka_unit_test(what_was_bound_is_read_back),
        cmocka_unit_test(what_would_be_dense_or_is_malformed_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
