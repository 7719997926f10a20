/* What the paper's theorems promise as K grows, with the steps that the solver chooses. */
#include "support/support.h"

typedef struct approach {
    double distance; /* from y_K to S(x) */
    double gap;      /* from phi_K to phi */
} approach;

typedef double distance_to_solutions(double x, const double y[2]);

/* Both must fall at every K tried, and end below `last`. */
static void assert_converges(test_problem problem, const char *options,
                             distance_to_solutions *distance, double phi, double last)
{
    bl_solver *solver = solver_with(problem.graph, options);
    approach before = {INFINITY, INFINITY};
    for (int steps = 10; steps <= 100000; steps *= 10) {
        double y[2];
        bl_solver_set_number(solver, "K", steps);
        assert_status(solver, bl_solver_read(solver, problem.y, y, 2), BL_OK);
        approach now = {distance(read_scalar(solver, problem.x), y),
                        fabs(bl_solver_stat(solver, BL_STAT_UPPER) - phi)};
        assert_true(now.distance < before.distance && now.gap < before.gap);
        before = now;
    }
    assert_near(before.distance, 0, last);
    assert_near(before.gap, 0, last);
    bl_solver_destroy(solver);
    bl_graph_destroy(problem.graph);
}

static double from_the_line(double x, const double y[2])
{
    return fabs(y[0] - x);
}

TEST(theorem_2_holds_for_a_smooth_lower_level_with_many_solutions)
{
    for (int i = -1; i <= 1; i++) {
        double x = 0.3 + 2 * i;
        assert_converges(counter_example(BL_F64, x, 0), "alpha=theorem", from_the_line,
                         0.5 * (x - 1) * (x - 1), 1e-3);
    }
}

/* S(x) is the segment of y >= 0 with y[0] + y[1] = x - 1. */
static double from_the_segment(double x, const double y[2])
{
    double along = fmin(fmax((y[0] - y[1] + x - 1) / 2, 0), x - 1);
    return hypot(y[0] - along, y[1] - (x - 1 - along));
}

TEST(theorem_2_holds_for_a_composite_lower_level_with_many_solutions)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value x = bl_upper(g, "x", bl_scalar(g, 3));
    bl_value y = bl_lower(g, "y", bl_full(g, DIMS(2), 0));
    bl_value miss = bl_sub(g, y, bl_constant(g, DIMS(2), (const double[]){2, 1}));
    bl_set_objectives(g, bl_scale(g, 0.5, bl_dot(g, miss, miss)),
                      bl_scale(g, 0.5, bl_square(g, bl_sub(g, bl_sum(g, y), x))));
    bl_add_penalty(g, y, BL_L1, bl_scalar(g, 1));
    /* The best solution is (1.5, 0.5). Descent alone would stop at (1, 1), where F is 0.5. */
    assert_converges((test_problem){g, x, y}, "alpha=theorem", from_the_segment, 0.25, 1e-4);
}

static double from_the_point(double x, const double y[2])
{
    return hypot(y[0] - x, y[1] - x);
}

TEST(theorem_3_holds_for_one_solution_without_strong_convexity)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value x = bl_upper(g, "x", bl_scalar(g, 1));
    bl_value y = bl_lower(g, "y", bl_full(g, DIMS(2), 0));
    bl_set_objectives(g, bl_mean(g, bl_square(g, y)),
                      bl_sum(g, bl_pow(g, bl_sub(g, y, x), bl_scalar(g, 4))));
    assert_converges((test_problem){g, x, y}, "method=rhg", from_the_point, 1, 1e-2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(theorem_2_holds_for_a_smooth_lower_level_with_many_solutions),
        cmocka_unit_test(theorem_2_holds_for_a_composite_lower_level_with_many_solutions),
        cmocka_unit_test(theorem_3_holds_for_one_solution_without_strong_convexity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
