/* What the lines of a problem file declare, and how a program reads them. */
#include "parsing.h"

TEST(the_counter_example_has_its_known_hypergradient)
{
    bl_problem_file *file = parsed("upper x = 0.3 in [-100, 100]\nlower y[2] = 0\n"
                                   "F = 0.5*(x - y[1])^2 + 0.5*(y[0] - 1)^2\n"
                                   "f = 0.5*y[0]^2 - x*y[0]");
    bl_solver *solver =
        solver_with(bl_problem_file_graph(file), "K=16 lower-step=0.2 upper-step=0.7 alpha=0.5/k");
    double gradient = NAN;
    bl_solver_read_hypergradient(solver, bl_problem_file_value(file, "x"), &gradient, 1);
    assert_near(gradient, -0.490839933964003, 1e-14);
    bl_solver_destroy(solver);
    bl_problem_file_destroy(file);
}

TEST(starts_and_bounds_may_be_numbers_literals_or_expressions)
{
    bl_problem_file *file = parsed("let n = 2\nupper x = n + 1\nupper u[n, n + 1] = 7\nupper o\n"
                                   "lower a[n] = [x, 2*x]\nlower b = [0, 0] in [[1, -inf], inf]\n"
                                   "lower c in [-inf, -x]\nF = 0\nf = 0\n"
                                   "let all = [a, b, [c, sum(u) + o]]");
    double all[6];
    read_name(file, "method=rhg K=1 lower-step=1", "all", all, 6);
    assert_near(relative_error(6, all, (const double[]){3, 6, 1, 0, -3, 42}), 0, 0);
    assert_string_equal(bl_problem_file_upper(file, 1), "u");
    assert_string_equal(bl_problem_file_lower(file, 2), "c");
    assert_null(bl_problem_file_lower(file, 3));
    assert_null(bl_problem_file_upper(file, -1));
    bl_problem_file_destroy(file);
}

TEST(data_can_be_bound_again)
{
    bl_problem_file *file =
        parsed(VARIABLES "data w = 2\ndata v = [1, 2]\nlet r = 3*w + v[1]" OBJECTIVES);
    assert_near(number_named(file, "r"), 8, 0);
    bl_graph *graph = bl_problem_file_graph(file);
    bl_bind(graph, bl_problem_file_value(file, "w"), BL_F64, &(double){5}, 1);
    bl_bind(graph, bl_problem_file_value(file, "v"), BL_F64, (const double[]){0, 9}, 2);
    assert_near(number_named(file, "r"), 24, 0);
    bl_problem_file_destroy(file);
}

TEST(every_spelling_of_g_gives_the_same_proximal_step)
{
    /* With f = 0 and a step of 1, y = (6, -8) shrinks by a on l1, and by 1 + 2b on sumsq. */
    const struct {
        const char *text;
        double first;
    } cases[] = {
        {"g = x*l1(y)", 3},
        {"g = l1(y)*x", 3},
        {"g = x*l1(y)/2", 4.5},
        {"g = l1(y) + 2*l1(y)", 3},
        {"g = -(-x*l1(y))", 3},
        {"g = sumsq(x)*l1(y)/x", 3},
        {"g = x*(l1(y) + sumsq(y)/x)", 1},
        {"g = sumsq(y) - l1(y)*-3", 1},
        {"g = (x + 2)*group_l2(y)", 3},
        {"let p = l1(y)\nlet unused = 9*p\ng = p + 2*p", 3},
        {"lower z = 1\ng = l1(z) + sumsq(y)", 2},
        {"g = 0", 6},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        char text[256];
        snprintf(text, sizeof text, "upper x = 3\nlower y = [6, -8]\nF = x\nf = 0\n%s",
                 cases[i].text);
        bl_problem_file *file = parsed(text);
        double y[2];
        read_name(file, "method=rhg K=1 lower-step=1", "y", y, 2);
        check_near(y[0], cases[i].first, 1e-14, cases[i].text, __FILE__, __LINE__);
        bl_problem_file_destroy(file);
    }
}

TEST(any_other_g_is_a_part_of_f)
{
    /* Each end of (6, -8) moves in by x. */
    const char *const rests[] = {
        "f = sumsq(y - [6, -8])/2\ng = x*l1([[1, -1]] @ y)",
        "g = hypot(0, x*(y[0] - y[1]))\nmaximize f = -sumsq(y - [6, -8])/2"};
    for (int i = 0; i < COUNT(rests); i++) {
        char text[256];
        snprintf(text, sizeof text, "upper x = 2\nlower y[2]\nF = x\n%s", rests[i]);
        bl_problem_file *file = parsed(text);
        double y[2];
        read_name(file, "method=bda", "y", y, 2);
        assert_near(relative_error(2, y, (const double[]){4, -6}), 0, 1e-8);
        bl_problem_file_destroy(file);
    }
}

TEST(integer_and_multiplier_are_still_names_and_a_multiplier_is_read_by_its_own)
{
    bl_problem_file *file = parsed("upper integer = 3 in [0, 5]\nlower multiplier[2]\nF = integer\n"
                                   "f = sumsq(multiplier)\nlower subject to multiplier[1] <= 9\n"
                                   "lower subject to integer: multiplier >= integer/2");
    bl_graph *graph = bl_problem_file_graph(file);
    bl_solver *solver = solver_with(graph, "method=bda");
    double prices[2];
    assert_int_equal(bl_constraint_index(graph, "integer"), 1);
    assert_int_equal(bl_constraint_index(graph, "multiplier"), -1);
    assert_status(solver, bl_solver_evaluate(solver), BL_OK);
    assert_status(solver, bl_solver_read(solver, bl_multiplier(graph, 1), prices, 2), BL_OK);
    assert_near(relative_error(2, prices, (const double[]){3, 3}), 0, 1e-8);
    bl_solver_destroy(solver);
    bl_problem_file_destroy(file);
}

TEST(options_keep_their_order_text_and_place)
{
    bl_problem_file *file = parsed(VARIABLES "option lower-step=1e−3  # small\r\n"
                                             "option out = \"a – b\"" OBJECTIVES);
    assert_string_equal(bl_problem_file_option_name(file, 0), "lower-step");
    assert_string_equal(bl_problem_file_option_text(file, 0), "1e-3");
    assert_string_equal(bl_problem_file_option_text(file, 1), "a – b");
    assert_string_equal(bl_problem_file_option_place(file, 1), "t.blp:4:14");
    assert_null(bl_problem_file_option_name(file, 2));
    bl_problem_file_destroy(file);
}

TEST(text_is_read_as_people_save_and_paste_it)
{
    const char *const texts[] = {
        "\xEF\xBB\xBFupper x = 3\r\nlower y = 0\r\n\r\nF = 2*x - 1\r\nf = y^2\r\n",
        "upper x = 3 # start\rlower y = 0\rF = 2*x - 1\rf = y^2",
        "\n\tupper\tx\t=\t3\nlower\u00A0y =\u202F0\nF = 2*x - 1  \nf = y^2 # caf\xE9",
        "upper λ₁ = 30e−1\nlower θ = 0\nF = 2×λ₁ − 1·1\nf = θ⋅θ",
    };
    for (int i = 0; i < COUNT(texts); i++) {
        bl_problem_file *file = parsed(texts[i]);
        assert_near(number_named(file, "F"), 5, 0);
        bl_problem_file_destroy(file);
    }
}

TEST(a_failure_keeps_the_earlier_problem_and_a_success_replaces_it)
{
    bl_problem_file *file = parsed(VARIABLES OBJECTIVES);
    assert_int_equal(parse_into(file, "upper z = "), BL_BAD_DATA);
    assert_int_equal(bl_problem_file_load(file, "no/such.blp"), BL_BAD_DATA);
    assert_contains(bl_problem_file_error(file), "no/such.blp: cannot read the file");
    assert_int_equal(bl_problem_file_load(file, "."), BL_BAD_DATA);
    assert_contains(bl_problem_file_error(file), "cannot read the file");
    assert_int_equal(bl_problem_file_load(file, NULL), BL_BAD_ARGUMENT);
    assert_int_equal(bl_problem_file_parse(file, "t", "", -1), BL_BAD_ARGUMENT);
    assert_near(number_named(file, "F"), 9, 0);
    assert_int_equal(parse_into(file, "upper z = 4\nlower y\nF = z\nf = y^2"), BL_OK);
    assert_near(number_named(file, "F"), 4, 0);
    assert_true(bl_problem_file_value(file, "x") == BL_NONE);
    bl_problem_file_destroy(file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_counter_example_has_its_known_hypergradient),
        cmocka_unit_test(starts_and_bounds_may_be_numbers_literals_or_expressions),
        cmocka_unit_test(data_can_be_bound_again),
        cmocka_unit_test(every_spelling_of_g_gives_the_same_proximal_step),
        cmocka_unit_test(any_other_g_is_a_part_of_f),
        cmocka_unit_test(
            integer_and_multiplier_are_still_names_and_a_multiplier_is_read_by_its_own),
        cmocka_unit_test(options_keep_their_order_text_and_place),
        cmocka_unit_test(text_is_read_as_people_save_and_paste_it),
        cmocka_unit_test(a_failure_keeps_the_earlier_problem_and_a_success_replaces_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
