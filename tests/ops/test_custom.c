/* Ops that users supply. */
#include "support/support.h"

/* sinh or cosh of one double, as `user` says. Each is the other's derivative. */
static const bool is_cosh[] = {false, true};

static bl_value hyperbolic(bl_graph *g, bl_value a, bool cosine);

static void run_hyperbolic(const void *const *operands, void *result, void *user)
{
    double a = *(const double *)operands[0];
    *(double *)result = *(const bool *)user ? cosh(a) : sinh(a);
}

static bl_value hyperbolic_rule(bl_graph *g, int which, const bl_value *operands, bl_value result,
                                bl_value cotangent, void *user)
{
    (void)result;
    return bl_mul(g, cotangent, hyperbolic(g, operands[which], !*(const bool *)user));
}

static bl_value hyperbolic(bl_graph *g, bl_value a, bool cosine)
{
    return bl_custom(g, "hyperbolic", run_hyperbolic, hyperbolic_rule, (void *)&is_cosh[cosine], 1,
                     &a, 0, NULL);
}

TEST(a_custom_op_in_f_is_differentiated_twice_on_the_tape)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value x = bl_upper(g, "x", bl_scalar(g, 0.7));
    bl_value y = bl_lower(g, "y", bl_scalar(g, 0));
    bl_set_objectives(g, bl_square(g, y), bl_sub(g, hyperbolic(g, y, true), bl_mul(g, x, y)));
    bl_solver *solver = solver_with(g, "method=bda K=4");
    assert_near(hypergradient_error(solver, g, x), 0, 1e-8);
    set_options(solver, "method=rhg K=200");
    assert_near(read_scalar(solver, y), asinh(0.7), 1e-12);
    bl_solver_destroy(solver);
    bl_graph_destroy(g);
}

static bl_value faulty_rule(bl_graph *g, int which, const bl_value *operands, bl_value result,
                            bl_value cotangent, void *user)
{
    (void)which;
    (void)operands;
    (void)result;
    return *(const bool *)user ? bl_broadcast(g, cotangent, DIMS(2)) : cotangent;
}

TEST(a_missing_or_misshapen_rule_is_an_error_and_the_check_sees_a_wrong_one)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value x = bl_upper(g, "x", bl_scalar(g, 1));
    bl_gradient(g, bl_custom(g, "mine", run_hyperbolic, NULL, (void *)&is_cosh[0], 1, &x, 0, NULL),
                x);
    assert_graph_error(g, BL_BAD_ARGUMENT, "mine has no derivative rule");
    bl_gradient(
        g, bl_custom(g, "wide", run_hyperbolic, faulty_rule, (void *)&is_cosh[1], 1, &x, 0, NULL),
        x);
    assert_graph_error(g, BL_BAD_SHAPE, "wide: the rule gave [2] for operand 0");

    bl_value y = bl_lower(g, "y", x);
    bl_value upper =
        bl_custom(g, "wrong", run_hyperbolic, faulty_rule, (void *)&is_cosh[0], 1, &y, 0, NULL);
    bl_set_objectives(g, upper, bl_square(g, bl_sub(g, y, x)));
    bl_solver *solver = solver_with(g, "method=rhg K=1");
    double error = 0;
    assert_status(solver, bl_solver_check(solver, &error), BL_OK);
    assert_near(error, 1 - 1 / cosh(1), 1e-8);
    bl_solver_destroy(solver);
    bl_graph_destroy(g);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_custom_op_in_f_is_differentiated_twice_on_the_tape),
        cmocka_unit_test(a_missing_or_misshapen_rule_is_an_error_and_the_check_sees_a_wrong_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
