/* The functions of problem files, as `report` lines show them. */
#include "harness.h"

#include "files/npz.h"
#include "program.h"

#include <math.h>
#include <stdlib.h>

#define HEAD                                                                                      \
    "upper x = 0\nlower W[2, 2] = 0\ndata A = [[4, 2], [2, 5]]\nF = sumsq(W - A)\nf = sumsq(W - " \
    "x*A)\n"                                                                                      \
    "let norm = 3\nlet report = 1\nlet axis = 2\noption method = rhg\n"

static void write_report(const char *expression)
{
    char *text = format_text(HEAD "report r = %s\n", expression);
    write_text("a.blp", text);
    free(text);
}

TEST(each_has_its_value)
{
    const struct {
        const char *text;
        double value;
    } cases[] = {
        {"W[-1, -2] + W[0, :-1][0]", 6},
        {"sum(W, 0)[1] + mean(W, axis=-1)[0]", 10},
        {"max(W, axis=0)[0] + min(W, axis=1)[1] + max(W, 9)[0, 0]", 15},
        {"norm([norm, 4]) * report * axis", 10},
        {"norm(W, axis=0)[0]", sqrt(20)},
        {"sum(where(A > 3, W, 0)) + sum(A <= 2) + sum(A == 5) + sum(A >= 1 + 3)", 14},
        {"sum(clip(W, 3, 4.5))", 14.5},
        {"expm1(log1p(W))[0, 0]", 4},
        {"reshape(W, -1)[3] + reshape(W, [4, 1])[0, 0]", 9},
        {"concat(W, 2*W, axis=1)[1, 3] + concat(x, W[0], 7)[3]", 17},
        {"trace(W) + diag(diag(W))[0, 1]", 9},
        {"solve(W, [6, 7])[1]", 1},
        {"cholesky(W)[1, 0]", 1},
        {"logdet(W)", log(16)},
        {"solve([W, 2*W], [6, 7])[1, 0] + cholesky([W, 4*W])[1, 1, 0] + logdet([W, W])[1]",
         2.5 + log(16)},
        {"tan(arctan(W))[0, 0] + tan(pi/4) + arctan2(W, -W)[0, 1]/pi", 5.75},
        {"erf(W/4)[0, 0] + 2*erfc(1) + lgamma(W)[1, 1]", 2 - erf(1) + log(24)},
        {"kron(W, [1, 10])[1, 3] + pad(W, 1, 0)[1, 0] + pad(W, 2, 1, axis=1)[1, 3]", 59},
        {"conv1d([1, 2, 3], W[0])[1] + conv1d([1, 2, 3], W[0], 2, 1)[0]", 16},
        {"conv1d(reshape(W, 1, 2, 2), reshape(W, 2, 2, 1))[0, 0, 0]", 49},
        {"argmax(W)[1]", 1},
        {"cross_entropy(W, [1, 0])[0]", 2 + log1p(exp(-2))},
        {"log_softmax(W)[0, 0]", -log1p(exp(-2))},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_report(cases[i].text);
        json_t *lines = run_for_json("solve a.blp");
        assert_near(json_number_value(json_object_get(member(lines, 0, "reports"), "r")),
                    cases[i].value, 1e-6);
        json_decref(lines);
    }
}

TEST(a_file_may_name_its_own_things_after_later_functions)
{
    write_text("a.blp",
               "upper tan\nlower pad[2]\nlet kron = 2*tan\nlet erf = 3\nlet lgamma = pad[0]\n"
               "F = (lgamma - erf)^2\nf = sumsq(pad - kron)\n"
               "report r = tan + sum(pad(pad, 1, 0))\n");
    json_t *lines = run_for_json("solve a.blp");
    assert_near(json_number_value(json_object_get(member(lines, 0, "reports"), "r")), 7.5, 1e-6);
    json_decref(lines);
}

TEST(a_slip_is_named)
{
    static const char *const cases[][2] = {
        {"W[-3]", "index -3 is out of range"},
        {"exp(W, axis=0)", "takes no axis"},
        {"sum(W, axis=2)", "axis"},
        {"(1 < x < 2)", "do not chain"},
        {"clip(W, 1)", "3 arguments"},
        {"reshape(W, 3)", "4 elements"},
        {"solve(W[0], 1)", "not a square matrix"},
        {"cross_entropy(W, [0, 1.5])", "is 1.5"},
        {"cholesky([W, -W])", "at [1] of the batch"},
        {"pad(W, 1)", "before and after"},
        {"pad(W, 1, -1)", "numbers of zeros must be"},
        {"conv1d(W, W)", "signals are [count"},
        {"conv1d(W[0], W[0], 0)", "stride must be positive"},
        {"solve(0*W, [1, 1])", "singular"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_report(cases[i][0]);
        const outcome *run = run_bilevel("solve a.blp");
        assert_int_not_equal(run->status, 0);
        assert_contains(run->err, cases[i][1]);
    }
}

TEST(the_solution_is_saved_by_name_and_shape)
{
    write_report("2*x");
    assert_contains(run_bilevel("solve a.blp --out run")->out, "\nr ");
    npz_reader *file = npz_open("run/rhg-Kauto.solution.npz", 1 << 20);
    npy_array array;
    assert_true(npz_read(file, "W", &array) && array.rank == 2 && array.shape[1] == 2);
    assert_true(npz_read(file, "x", &array) && array.rank == 0 && npz_read(file, "r", &array));
    npz_close(file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(each_has_its_value),
        scratch_test(a_file_may_name_its_own_things_after_later_functions),
        scratch_test(a_slip_is_named), scratch_test(the_solution_is_saved_by_name_and_shape)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
