/* What presolve makes of a small problem's rows. */
#include "support/jobs.h"

#define START "upper x = 1\nlower y[2] = 1\nF = x^2 + sum(y)\nf = sumsq(y - x)\n"

static parsed presolved(const char *text)
{
    const parsed problem = parsed_from(text);
    assert_status(problem.solver, job_rows(problem.work), BL_OK);
    return problem;
}

TEST(a_linear_constraint_on_one_element_is_a_bound)
{
    const parsed problem =
        presolved(START "upper subject to 2*x - 1 >= 0\nlower subject to 3*y[1] <= 12\n"
                        "lower subject to y[0] >= x - 3\nupper subject to x^2 <= 9\n");
    const dense_rows *rows = &problem.work->rows;
    assert_true(rows->low[0] == 0.5 && rows->high[0] == INFINITY);
    assert_true(rows->low[1] == -INFINITY && rows->high[2] == 4);
    parsed_release(&problem);
}

TEST(two_opposite_inequalities_are_one_equality)
{
    const parsed problem =
        presolved(START "lower subject to sum(y) >= x\nlower subject to sum(y) <= x\n"
                        "lower subject to y[0] - y[1] <= x\n");
    const dense_rows *rows = &problem.work->rows;
    assert_int_equal(rows->constraints, 2);
    assert_true(rows->is_equality[FIRST_CONSTRAINT] && !rows->is_equality[FIRST_CONSTRAINT + 1]);
    parsed_release(&problem);
}

TEST(rows_are_scaled_to_gradients_near_1)
{
    const parsed problem = presolved(
        START "lower subject to 1e7*sum(y) >= x\nlower subject to 1e-7*(y[0] - y[1]) <= 1\n");
    assert_near(problem.work->rows.scale[FIRST_CONSTRAINT] * 1e7, 10, 1e-9);
    assert_near(problem.work->rows.scale[FIRST_CONSTRAINT + 1] * 1e-7, 0.1, 1e-9);
    parsed_release(&problem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_linear_constraint_on_one_element_is_a_bound),
        cmocka_unit_test(two_opposite_inequalities_are_one_equality),
        cmocka_unit_test(rows_are_scaled_to_gradients_near_1),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
