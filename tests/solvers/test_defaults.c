/* With no option set, the method is auto, and every call solves the lower level. */
#include "support/jobs.h"

#define SLOW_FOLLOWER \
    "upper x = 2\nlower y[2]\nF = (y[1] - 1)^2\nf = (y[0] - x)^2 + 1e-6*(y[1] - x)^2\n"

static void assert_solved(const char *text, bl_status status, double upper)
{
    const parsed problem = parsed_from(text);
    assert_status(problem.solver, bl_solver_solve(problem.solver, NULL, NULL), status);
    if (status > 0)
        assert_near(bl_solver_stat(problem.solver, BL_STAT_UPPER), upper, 1e-6);
    parsed_release(&problem);
}

TEST(followers_that_descent_alone_gets_wrong_are_solved)
{
    assert_solved("upper x\nlower y\nF = (x - 1)^2 + (y^2 - 2)^2\nf = (y^2 - x)^2\n", BL_CONVERGED,
                  0.5);
    assert_solved("upper x in [0, 10]\nlower y in [0, 1]\nmaximize F = x*y\nf = (x - 7.77)*y\n",
                  BL_CONVERGED, 7.77);
    assert_solved("upper x = 1 in [0.5, 2]\nlower y\nF = (x - 1)^2 + y^2\nf = -x*y^2\n",
                  BL_UNBOUNDED, 0);
    /* The Lagrangian dual of min -y over y^2 <= 1/4, which is far from unbounded. */
    assert_solved(
        "upper m = 0.5 in [0, inf]\nlower y = 0.5 in [0, 1]\nlet L = -y + m*(y^2 - 0.25)\n"
        "maximize F = L\nf = L\n",
        BL_CONVERGED, -0.5);
}

TEST(a_hypergradient_is_the_same_before_and_after_a_solve)
{
    const parsed problem = parsed_from(SLOW_FOLLOWER);
    const bl_value x = bl_problem_file_value(problem.file, "x");
    for (int round = 0; round < 2; round++) {
        double gradient;
        assert_status(problem.solver, bl_solver_write(problem.solver, x, &(double){2}, 1), BL_OK);
        assert_status(problem.solver, bl_solver_read_hypergradient(problem.solver, x, &gradient, 1),
                      BL_OK);
        assert_near(gradient, 2, 1e-9);
        assert_status(problem.solver, bl_solver_solve(problem.solver, NULL, NULL), BL_CONVERGED);
    }
    parsed_release(&problem);
}

TEST(lone_steps_reach_what_a_solve_does)
{
    const parsed problem = parsed_from(SLOW_FOLLOWER);
    bl_status status = BL_OK;
    for (int i = 0; i < 50 && status == BL_OK; i++)
        status = bl_solver_step(problem.solver);
    assert_status(problem.solver, status, BL_CONVERGED);
    assert_near(read_scalar(problem.solver, bl_problem_file_value(problem.file, "x")), 1, 1e-6);
    parsed_release(&problem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(followers_that_descent_alone_gets_wrong_are_solved),
        cmocka_unit_test(a_hypergradient_is_the_same_before_and_after_a_solve),
        cmocka_unit_test(lone_steps_reach_what_a_solve_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
