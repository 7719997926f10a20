/* What expressions mean, in problem files and in formulas in k. */
#include "formula/formula.h"
#include "ops/ops.h"
#include "parsing.h"

typedef struct meaning {
    const char *text;
    double number;
} meaning;

static void assert_meanings(const meaning *cases, int count)
{
    for (int i = 0; i < count; i++) {
        char text[512];
        snprintf(text, sizeof text,
                 VARIABLES "data v = [1, 2, 4]\ndata W = [[1, 2, 3], [4, 5, 6]]\n"
                           "let r = %s" OBJECTIVES,
                 cases[i].text);
        bl_problem_file *file = parsed(text);
        check_near(number_named(file, "r"), cases[i].number, 1e-13, cases[i].text, __FILE__,
                   __LINE__);
        bl_problem_file_destroy(file);
    }
}

TEST(operators_have_the_precedence_of_mathematics)
{
    const meaning cases[] = {
        {"1 + 2*x", 7},
        {"-x^2", -9},
        {"(-x)^2", 9},
        {"2^x^2", 512},
        {"2**x", 8},
        {"2^-x*16", 2},
        {"x - 2 - 1", 0},
        {"12/x/2", 2},
        {"12/x*2", 8},
        {"x - -+x", 6},
        {"-v[1]^2", -4},
        {"1 + v @ v*2", 43},
        {".5e1 + 2.", 7},
        {"(1 +\n # a\n x)", 4},
        {"7 - 1/4 - -2^2", 10.75},
    };
    assert_meanings(cases, COUNT(cases));
}

TEST(functions_agree_on_variables_and_on_numbers)
{
    const meaning at_three[] = {
        {"exp(%s)", exp(3)},
        {"log(%s)", log(3)},
        {"sqrt(%s)", sqrt(3)},
        {"abs(-%s)", 3},
        {"sin(%s)", sin(3)},
        {"cos(%s*pi)", -1},
        {"tanh(%s)", tanh(3)},
        {"relu(1 - %s)", 0},
        {"relu(%s)", 3},
        {"min(%s, 2)", 2},
        {"max(%s, 2)", 3},
        {"sigmoid(%s)", 1 / (1 + exp(-3))},
        {"softplus(%s)", log(1 + exp(3))},
    };
    for (int i = 0; i < COUNT(at_three); i++) {
        char text[32];
        snprintf(text, sizeof text, "%s", at_three[i].text);
        char *argument = strchr(text, '%');
        for (const char *spelling = "x3"; *spelling; spelling++) {
            argument[0] = *spelling;
            argument[1] = ' ';
            assert_meanings(&(meaning){text, at_three[i].number}, 1);
        }
    }
}

TEST(functions_of_arrays_reduce_or_keep_the_shape)
{
    const double total = exp(1) + exp(2) + exp(4);
    const meaning cases[] = {
        {"sum(W)", 21},
        {"mean(W)", 3.5},
        {"dot(v, W[1])", 38},
        {"min(W)", 1},
        {"max(W)", 6},
        {"sum(min(v, x))", 6},
        {"sum(max(W, v))", 22},
        {"(W @ v)[0]", 17},
        {"transpose(W)[2, 0]", 3},
        {"l1(v - 2)", 3},
        {"sumsq(v)", 21},
        {"group_l2(W)", sqrt(14) + sqrt(77)},
        {"logsumexp(v)", log(total)},
        {"softmax(v)[1]", exp(2) / total},
    };
    assert_meanings(cases, COUNT(cases));
}

TEST(subscripts_and_lists_follow_numpy)
{
    const meaning cases[] = {
        {"W[0, 2]", 3},
        {"W[1][0]", 4},
        {"v[4/2 - 1]", 2},
        {"sum(v[0:2])", 3},
        {"sum(v[1:])", 6},
        {"sum(v[:1])", 1},
        {"sum(W[:, 1])", 7},
        {"sum(W[1, 1:3])", 11},
        {"sum(W[:, :2])", 12},
        {"[1, x, 5, 7, 9] @ [1, 2, 3, 4, 5,]", 95},
        {"[v, [0, x, 1]][1, 1]", 3},
        {"[[[1, 2]], [[3, 4]]][1, 0, 0]", 3},
    };
    assert_meanings(cases, COUNT(cases));
}

TEST(a_formula_folds_when_k_is_constant)
{
    bl_graph *graph = bl_graph_create(BL_F64);
    bl_value formula = BL_NONE;
    double number = NAN;
    assert_int_equal(formula_in_k(graph, "min(1, 0.5^(k - 1)/sqrt(k))", bl_scalar(graph, 4),
                                  &formula, &(fault){0}),
                     BL_OK);
    assert_true(is_uniform(graph, formula, &number));
    assert_near(number, 0.0625, 0);
    bl_graph_destroy(graph);
}

TEST(a_bad_formula_is_a_bad_option_and_leaves_the_graph_usable)
{
    const char *const refusals[][2] = {
        {"0.5/K", "column 5: unknown name \"K\"; did you mean \"k\"?"},
        {"2k", "column 2: an operator is missing"},
        {"k @ k", "column 3: matmul"},
        {"[k, 1]", "one number"},
        {"", "column 1: expected a number"},
        {"0,5", "column 2: expected an operator"},
    };
    bl_graph *graph = bl_graph_create(BL_F64);
    for (int i = 0; i < COUNT(refusals); i++) {
        fault failure;
        assert_int_equal(
            formula_in_k(graph, refusals[i][0], bl_step_number(graph), &(bl_value){0}, &failure),
            BL_BAD_OPTION);
        assert_contains(failure.message, refusals[i][1]);
        assert_int_equal(bl_graph_status(graph), BL_OK);
    }
    bl_graph_destroy(graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_have_the_precedence_of_mathematics),
        cmocka_unit_test(functions_agree_on_variables_and_on_numbers),
        cmocka_unit_test(functions_of_arrays_reduce_or_keep_the_shape),
        cmocka_unit_test(subscripts_and_lists_follow_numpy),
        cmocka_unit_test(a_formula_folds_when_k_is_constant),
        cmocka_unit_test(a_bad_formula_is_a_bad_option_and_leaves_the_graph_usable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
