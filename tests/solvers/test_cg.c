/* The linear solvers, on diagonal matrices. */
#include "solvers/linear/linear.h"
#include "support/support.h"

enum {
    SIZE = 6
};

static const double ones[SIZE] = {1, 1, 1, 1, 1, 1};

static bl_status multiply(const void *diagonal, const double *v, double *product)
{
    for (int i = 0; i < SIZE; i++)
        product[i] = ((const double *)diagonal)[i] * v[i];
    return BL_OK;
}

static bl_status complement(const void *diagonal, const double *v, double *product)
{
    for (int i = 0; i < SIZE; i++)
        product[i] = (1 - ((const double *)diagonal)[i]) * v[i];
    return BL_OK;
}

static void divide(const void *diagonal, const double *v, double *result)
{
    for (int i = 0; i < SIZE; i++)
        result[i] = v[i] / ((const double *)diagonal)[i];
}

static linear_solve solved(linear_solver *solver, const double *diagonal, bool is_preconditioned,
                           int64_t iterations)
{
    vector_space space = {SIZE, &(fault){0}, NULL};
    const linear_operator matrix = {&space, multiply, diagonal, is_preconditioned ? divide : NULL,
                                    complement};
    linear_solve solve = {.iterations = iterations, .residual = 1e-12, .flatness = 1e-14};
    double solution[SIZE];
    assert_int_equal(solver(&matrix, ones, solution, &solve), BL_OK);
    for (int i = 0; i < SIZE && solve.outcome == SOLVE_DONE; i++)
        assert_near(solution[i] * diagonal[i], 1, 1e-10);
    space_free(&space);
    return solve;
}

TEST(cg_takes_an_iteration_for_each_distinct_eigenvalue)
{
    const double diagonal[SIZE] = {1, 1, 30, 30, 900, 900};
    assert_int_equal(solved(conjugate_gradients, diagonal, false, 100).outcome, SOLVE_DONE);
    assert_int_equal(solved(conjugate_gradients, diagonal, false, 100).iterations, 3);
    assert_int_equal(solved(conjugate_gradients, diagonal, true, 100).iterations, 1);
}

TEST(both_solve_and_both_say_why_they_cannot)
{
    linear_solver *const solvers[] = {conjugate_gradients, neumann_series};
    const double definite[SIZE] = {0.1, 0.3, 0.5, 0.9, 1.2, 1.5};
    const double indefinite[SIZE] = {0.1, 0.3, 0.5, 0.9, 1.2, -0.5};
    for (int i = 0; i < COUNT(solvers); i++) {
        assert_int_equal(solved(solvers[i], definite, false, 1000).outcome, SOLVE_DONE);
        assert_int_equal(solved(solvers[i], definite, false, 2).outcome, SOLVE_UNFINISHED);
        assert_int_equal(solved(solvers[i], indefinite, false, 100).outcome, SOLVE_NOT_DEFINITE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cg_takes_an_iteration_for_each_distinct_eigenvalue),
        cmocka_unit_test(both_solve_and_both_say_why_they_cannot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
