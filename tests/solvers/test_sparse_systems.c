/* Sparse matrices from their products, their factors, and the algebra of cones. */
#include "core/random.h"
#include "core/vectors.h"
#include "solvers/interior/cones.h"
#include "solvers/linear/sparse_ldl.h"
#include "solvers/linear/sparse_matrix.h"
#include "support/support.h"

enum {
    SIZE = 300
};

typedef struct dense {
    double at[SIZE][SIZE];
    int products;
} dense;

static bl_status times_dense(void *context, const double *v, double *product)
{
    dense *matrix = context;
    matrix->products++;
    for (int row = 0; row < SIZE; row++)
        product[row] = vector_dot(SIZE, matrix->at[row], v);
    return BL_OK;
}

TEST(every_entry_is_found_by_few_products_and_a_dense_row_is_set_aside)
{
    dense *matrix = calloc(1, sizeof *matrix);
    uint64_t random = 0;
    bool is_dense[SIZE] = {false};
    sparse_matrix found = {0};
    const linear_map map = {SIZE, SIZE, times_dense, matrix, &(fault){0}};
    for (int i = 0; i < 3 * SIZE; i++)
        matrix->at[i / 3][random_bits(&random) % SIZE] = pow(1e9, random_signed(&random));
    vector_fill(SIZE, matrix->at[7], 1);
    assert_int_equal(matrix_find_pattern(&found, &map, is_dense), BL_OK);
    matrix->products = 0;
    assert_int_equal(matrix_fill(&found, &map), BL_OK);
    assert_in_range(matrix->products, 3, 12);
    for (int column = 0; column < SIZE; column++)
        for (int at = found.first[column]; at < found.first[column + 1]; at++)
            matrix->at[found.rows[at]][column] -= found.values[at];
    for (int row = 0; row < SIZE; row++) {
        assert_int_equal(is_dense[row], row == 7);
        assert_near(vector_largest(SIZE, matrix->at[row]), row == 7, 0);
    }
    matrix_free(&found);
    free(matrix);
}

TEST(refinement_takes_the_shift_out_and_a_wrong_pivot_shows)
{
    const int rows[] = {0, 1, 2, 2, 1};
    const int columns[] = {0, 1, 2, 0, 2};
    const double values[] = {2, 0, 0, 1, 3};
    const double shift[] = {1e-8, 1e-8, -1e-8};
    double solution[3];
    sparse_ldl system;
    assert_int_equal(ldl_analyse(&system, 3, 5, rows, columns, &(fault){0}), BL_OK);
    for (int i = 0; i < 5; i++)
        *ldl_entry(&system, i) = values[i];
    assert_true(ldl_factorise(&system, shift));
    ldl_solve(&system, (double[]){5, 9, 7}, (double[]){1, 1, 1}, 1e-15, solution);
    assert_near(relative_error(3, solution, (double[]){1, 2, 3}), 0, 1e-14);
    *ldl_entry(&system, 0) = -2;
    assert_false(ldl_factorise(&system, shift));
    ldl_free(&system);
}

TEST(the_scaling_takes_z_and_s_to_one_point)
{
    const cone one = {0, 3};
    const double s[] = {3, 1, -2};
    const double z[] = {5, -4, 0.5};
    const scaling by = {(double[3]){0}, (double[3]){0}, (double[3]){0}};
    double u[] = {3, 1, -2};
    double product[3] = {0};
    cone_scale(one, s, z, &by);
    cone_apply(one, &by, -1, u);
    assert_near(relative_error(3, u, by.lambda), 0, 1e-14);
    for (int i = 0; i < 9; i++)
        product[i / 3] += cone_square(one, &by, i / 3, i % 3) * z[i % 3];
    assert_near(relative_error(3, product, s), 0, 1e-14);
    vector_fill(3, product, 0);
    cone_add_product(one, 1, s, z, product);
    cone_divide(one, s, product);
    assert_near(relative_error(3, product, z), 0, 1e-14);
    vector_move(3, u, s, cone_reach(one, s, (double[]){0, 1, 1}), (double[]){0, 1, 1});
    assert_near(cone_depth(one, u), 0, 1e-14);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_entry_is_found_by_few_products_and_a_dense_row_is_set_aside),
        cmocka_unit_test(refinement_takes_the_shift_out_and_a_wrong_pivot_shows),
        cmocka_unit_test(the_scaling_takes_z_and_s_to_one_point),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
