/* A fault in the text is reported with its place and a hint. */
#include "parsing.h"

/* Each row is a third line, the place of its fault, and a part of the message. */
static void assert_lines_refused(const char *const rows[][3], int count)
{
    for (int i = 0; i < count; i++) {
        char text[256];
        snprintf(text, sizeof text, VARIABLES "%s", rows[i][0]);
        assert_refused(text, BL_BAD_DATA, rows[i][1], rows[i][2]);
    }
}

TEST(slips_in_constraints_are_explained)
{
    const char *const rows[][3] = {
        {"lower subject to y < x", "3:20", "write \"<=\" here; a constraint cannot be strict"},
        {"lower subject to y = x", "3:20", "write \"==\""},
        {"lower subject to y => x", "3:20", "write \">=\""},
        {"lower subject to y - x", "3:23", "expected \"<=\", \">=\" or \"==\""},
        {"lower subject to y <=", "3:22", "the line ends"},
        {"lower subject too y <= x", "3:15", "expected \"to\""},
        {"subject to y <= x", "3:1", "say whose constraint"},
        {"upper subject to 1 <= 2", "3:18", "uses no variable"},
        {"upper subject to x <= inf", "3:18", "infinite"},
        {"upper subject to y <= [1, 2, 3]", "3:18", "both sides need one shape"},
        {"upper subject to x <= 1, x >= 0", "3:24", "on its own line"},
        {"upper subject to z <= 1", "3:18", "define it on an earlier line"},
        {"maximize g = x", "3:10", "expected F or f"},
        {"F = x <= 1", "3:7", "lower subject to"},
    };
    assert_lines_refused(rows, COUNT(rows));
}

TEST(slips_in_expressions_are_explained)
{
    const char *const rows[][3] = {
        {"F = 2x", "3:6", "as in 2*x"},
        {"F = 0x1", "3:6", "as in 2*x"},
        {"F = y(1)", "3:6", "an element as y[0]"},
        {"F = [1 2]", "3:8", "commas between items"},
        {"F = sqtr(x)", "3:5", "did you mean \"sqrt\"?"},
        {"F = bessel(y)", "3:5", "the functions are sum mean"},
        {"F = exp", "3:5", "write exp(...)"},
        {"let rate = 1\nF = rtae", "4:5", "did you mean \"rate\"?"},
        {"let λ = 1\r\nF = λ − z", "4:9", "define it on an earlier line"},
        {"F = dot(y)", "3:5", "takes 2 arguments, not 1"},
        {"F = (x + 1\nf = x", "3:5", "never closed"},
        {"F = sum(y\nlet r = x", "3:8", "never closed"},
        {"F = x)", "3:6", "closes nothing"},
        {"F = x +\n1", "3:8", "the line ends"},
        {"F = x\n + 1", "4:2", "only inside brackets"},
        {"F = 0,5*x", "3:6", "write a decimal as 0.5"},
        {"F = 1.000.5", "3:5", "one decimal point"},
        {"F = 1e999", "3:5", "too large"},
        {"F = 1/0", "3:6", "infinite"},
        {"F = log(-1)", "3:5", "no real number"},
        {"F = x²", "3:6", "x^2"},
        {"F = \xE9", "3:5", "save the file as UTF-8"},
        {"F = y[2]", "3:7", "y has length 2 here, so index 2 is out of range"},
        {"F = y[-3]", "3:7", "out of range"},
        {"F = y[1:1]", "3:7", "1:1 is empty"},
        {"F = y[0.5]", "3:7", "whole number"},
        {"F = y[x]", "3:7", "constant"},
        {"F = y[0, 0]", "3:10", "too few axes"},
        {"F = y*[1, 2, 3]", "3:6", "@ multiplies matrices"},
        {"F = [[1, 2], [3]]", "3:14", "items must match"},
    };
    assert_lines_refused(rows, COUNT(rows));
}

TEST(slips_in_statements_are_explained)
{
    const char *const rows[][3] = {
        {"uper z = 0", "3:1", "did you mean \"upper\"?"},
        {"r = x", "3:1", "put let"},
        {"let y = 1", "3:5", "already defined on line 2"},
        {"F = x\nF = x", "4:1", "already defined on line 3"},
        {"let pi = 3", "3:5", "is a constant"},
        {"let g = 9.81", "3:5", "objectives"},
        {"F = y", "3:5", "use sum(...)"},
        {"F = x\n", "4:1", "no lower objective"},
        {"lower z[0] = 0", "3:9", "at least 1"},
        {"lower z[3] = [1, 2]", "3:14", "has shape [2], but z has [3]"},
        {"lower z = y", "3:11", "may not depend on a lower variable"},
        {"upper z = 0 in [x, 9]", "3:17", "may not depend on an upper variable"},
        {"upper z = inf", "3:11", "must be finite"},
        {"upper z[2] in [[0, 2], 1]", "3:16", "no number lies in [2, 1]"},
        {"upper z in (0, 1)", "3:12", "square brackets"},
        {"data A = \"A.csv\"", "3:10", "no loader"},
        {"data A = \"A.csv", "3:10", "never closed"},
        {"option K 10", "3:8", "option K = 100"},
        {"g = -2*l1(y)", "3:8", "the weight on l1 is -2"},
        {"data w = [1, -1]\ng = l1(y) + w[1]*sumsq(y)", "4:18", "the weight on sumsq is -1"},
        {"lower integer z", "3:15", "only upper variables"},
        {"lower subject to a: y >= 0\nlower subject to a: y <= 1", "4:18",
         "line 3 is already called a"},
        {"lower subject to a: 0 <= y <= 1", "3:28", "a name is for one relation"},
        {"lower subject to least: y >= 0\nF = multiplier(laest)", "4:16", "did you mean \"least\""},
        {"upper subject to a: y >= 0\nF = multiplier(a)", "4:5", "is not a lower constraint"},
        {"lower subject to a: y >= 0\nf = sum(multiplier(a))", "4:5", "f may not use a multiplier"},
        {"lower subject to a: y >= 0\nlower subject to y <= multiplier(a)", "4:18",
         "may not depend on a multiplier"},
        {"g = abs(y)", "3:5", "must be one number"},
    };
    assert_lines_refused(rows, COUNT(rows));
    assert_refused("", BL_BAD_DATA, "1:1", "no upper variable");
}

TEST(utf16_is_named_with_or_without_its_mark)
{
    static const char text[] = "\xFF\xFE"
                               "u\0p\0p\0e\0r\0";
    bl_problem_file *file = bl_problem_file_create(BL_F64);
    for (int skipped = 0; skipped <= 2; skipped += 2) {
        assert_int_equal(bl_problem_file_parse(file, "t", text + skipped, 12 - skipped),
                         BL_BAD_DATA);
        assert_contains(bl_problem_file_error(file), "UTF-16");
    }
    bl_problem_file_destroy(file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slips_in_constraints_are_explained),
        cmocka_unit_test(slips_in_expressions_are_explained),
        cmocka_unit_test(slips_in_statements_are_explained),
        cmocka_unit_test(utf16_is_named_with_or_without_its_mark),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
