/* Newton's method on the lower level. */
#include "solvers/lower/solve.h"
#include "support/jobs.h"

#include <stdio.h>

typedef struct solution {
    lower_ending ending;
    int64_t iterations;
    double y[2];
} solution;

static solution solved(const char *lower)
{
    char text[256];
    snprintf(text, sizeof text, "upper x = 2\n%s\nF = x + sum(y)\n", lower);
    const parsed problem = parsed_from(text);
    lower_solver solver = {0};
    solution found;
    lower_iterate at = {found.y, (double[2]){0}, (double[2]){0}, (double[2]){0}, 0};
    assert_int_equal(lower_solver_init(&solver, &problem.work->lower), BL_OK);
    assert_int_equal(lower_start(&problem.work->model, at.y), BL_OK);
    assert_int_equal(lower_solver_begin(&solver, 1e-10, USUAL_BUDGET), BL_OK);
    assert_int_equal(newton(&solver, problem.work->model.curved, &at, &found.ending), BL_OK);
    found.iterations = solver.iterations;
    lower_solver_free(&solver);
    parsed_release(&problem);
    return found;
}

TEST(a_badly_scaled_quadratic_takes_a_step_and_a_check)
{
    const solution found = solved("lower y[2]\nf = 1e8*(y[0] - x)^2 + 1e-8*(y[1] + x)^2");
    assert_int_equal(found.ending, LOWER_SOLVED);
    assert_in_range(found.iterations, 1, 3);
    assert_near(found.y[0], 2, 1e-12);
    assert_near(found.y[1], -2, 1e-12);
}

TEST(rosenbrocks_valley_is_followed_from_where_the_hessian_is_indefinite)
{
    const solution found = solved("lower y = [-1, 5]\nf = 100*(y[1] - y[0]^2)^2 + (y[0] - x)^2");
    assert_int_equal(found.ending, LOWER_SOLVED);
    assert_in_range(found.iterations, 1, 60);
    assert_near(found.y[1], 4, 1e-9);
}

TEST(elements_stop_exactly_at_bounds_and_kinks)
{
    const solution found =
        solved("lower y[2] = 1 in [-5, 1.25]\nf = (y[0] - x)^2 + (y[1] - 0.3)^2\ng = l1(y)");
    assert_int_equal(found.ending, LOWER_SOLVED);
    assert_true(found.y[0] == 1.25 && found.y[1] == 0);
}

TEST(each_way_of_having_no_solution_has_its_ending)
{
    assert_int_equal(solved("lower y[2]\nf = x*y[0] + y[1]^2").ending, LOWER_UNBOUNDED);
    assert_int_equal(solved("lower y[2]\nf = exp(-x*y[0]) + y[1]^2").ending, LOWER_RUNS_OFF);
    assert_int_equal(solved("lower y[2] = -1\nf = sum(y - x*log(y))").ending, LOWER_UNDEFINED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_badly_scaled_quadratic_takes_a_step_and_a_check),
        cmocka_unit_test(rosenbrocks_valley_is_followed_from_where_the_hessian_is_indefinite),
        cmocka_unit_test(elements_stop_exactly_at_bounds_and_kinks),
        cmocka_unit_test(each_way_of_having_no_solution_has_its_ending),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
