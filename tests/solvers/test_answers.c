/* Answers that once passed as converged, and what is recognised in a problem. */
#include "support/jobs.h"

#include <string.h>

TEST(hard_answers_are_right_without_a_diagnosis)
{
    static const struct {
        const char *text;
        double upper;
    } cases[] = {
        {"upper x = 10000\nlower y\nF = (y - 5)^2\nf = (y - x)^2\nupper subject to x^4 <= 1\n", 16},
        {"upper x\nlower y = 10000\nF = (y - 5)^2 + (x - 3)^2\nf = (y - x)^2\n"
         "lower subject to y^4 <= 1\n",
         16},
        {"upper x\nlower y\nF = (y + 0.5)^2\nf = (y - x)^2\n"
         "upper subject to x + 4*max(0, 0.25 - abs(x + 0.5)) >= 0\n",
         0},
        {"upper x = 1 in [-5, 10]\nlower y[8] = 2 in [-5, 10]\nlower z in [-5, 10]\n"
         "F = x^2 - sumsq(y)\nf = sum(1 + y^2 - cos(2*pi*y)) + (z - x)^2\n",
         0},
        {"upper x in [0, 5e9]\nlower y in [0, 5e9]\nF = (y/2e9 - 1)^2\nf = (y - x)^2\n", 0},
        {"upper x\nlower y[2]\nF = (x - 1)^2 + (y[1] - 3)^2\nf = (y[0] - x)^2 + 1e-10*(y[1] - "
         "x)^2\n",
         2},
        {"upper x\nlower y\nF = (x - 1)^2 + (y - 3)^2\nf = (y - x)^6\n", 2},
        {"upper x[4]\nlower y[4]\nF = sumsq(y - [2, -2, 2.5, -1.5])\nf = sumsq(y - x)/2\ng = "
         "l1(y)\n",
         0},
        {"upper x\nlower y\nF = (x - 1)^2 + y\nf = log1p((y - x)^2)\n", 0.75},
        {"upper x\nlower y\nF = (y/2e9 - 1)^2 + 1\nf = (y - x)^2\nupper subject to y <= 1e9\n",
         1.25},
        {"upper x\nlower y\nF = 1e18*x^2\nf = (y - x)^2\nupper subject to y >= 2e-9\n", 4},
        {"upper x\nlower y\nF = (y - 3)^2 + x^2\nf = abs(y - x)\n", 4.5},
        {"upper x = 1\nlower y[2]\nF = sumsq(y - [1.5, 2]) + 1\n"
         "f = sumsq(y - [3, 4])/2 + x*sqrt(y[0]^2 + y[1]^2)\n",
         1},
        {"upper x[31]\nlower y[31]\nF = sumsq(x) + sum(y)\nf = sumsq(y)\n"
         "lower subject to y >= 1\nlower subject to y <= x\n",
         62},
        /* Each block has two best responses, and F prefers the negative one. */
        {"upper x[20] = 2 in [1, 4]\nlower y[20] = 1\nF = sum(y)\nf = sumsq(y^2 - x)\n", -40},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        const parsed problem = parsed_from(cases[i].text);
        assert_status(problem.solver, bl_solver_solve(problem.solver, NULL, NULL), BL_CONVERGED);
        assert_near(bl_solver_stat(problem.solver, BL_STAT_UPPER), cases[i].upper, 1e-6);
        parsed_release(&problem);
    }
}

TEST(the_plan_tells_what_is_provable)
{
    static const char *const cases[][2] = {
        {"F = sumsq(y - 1)\nf = sumsq(y - x[0]) + sum(y)^2\n",
         "a strictly convex quadratic, and the problem has 3 independent blocks. The whole problem "
         "is convex."},
        {"F = sumsq(y) + sum(x)^4\nf = sum(exp(y) - x*y)\n",
         "strictly convex, and it has 3 independent blocks. The driver is MPCC."},
        {"F = sumsq(y - x)\nf = (sum(y) - x[0])^2\n", "is a convex quadratic. The whole"},
        {"F = sumsq(y)\nf = sum(x*y)\nlower subject to sumsq(y) <= 1\n", "is linear. The driver"},
        {"F = sumsq(y)\nf = sumsq(y - x)\nlower subject to sumsq(y) >= 1\n",
         "is quadratic. The driver"},
        {"F = sumsq(y)\nf = l1(y - x)\n", "is convex, with kinks, and the problem has 3"},
        {"F = sumsq(y)\nf = sumsq(y^2 - x)\n", "not known to be convex"},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        char text[256];
        const char *plan;
        snprintf(text, sizeof text, "upper x[3]\nlower y[3]\n%s", cases[i][0]);
        const parsed problem = parsed_from(text);
        assert_status(problem.solver, bl_solver_plan(problem.solver, &plan), BL_OK);
        assert_contains(plan, cases[i][1]);
        parsed_release(&problem);
    }
}

static int has_stepped(bl_solver *solver, void *calls)
{
    (void)solver;
    return ++*(int *)calls > 1;
}

/* Stops after each step, and goes on in a new solver. */
static double upper_after_resuming(const char *text, double *iterations)
{
    parsed now = parsed_from(text);
    bl_status status = BL_STOPPED;
    while (status == BL_STOPPED) {
        const parsed next = parsed_from(text);
        for (bl_part part = BL_PART_X; part <= BL_PART_PROGRESS; part++) {
            const int64_t count = bl_solver_part_size(now.solver, part);
            double *numbers = calloc((size_t)count, sizeof *numbers);
            assert_status(now.solver, bl_solver_save(now.solver, part, numbers, count), BL_OK);
            assert_status(next.solver, bl_solver_restore(next.solver, part, numbers, count), BL_OK);
            free(numbers);
        }
        parsed_release(&now);
        now = next;
        status = bl_solver_solve(now.solver, has_stepped, &(int){0});
    }
    assert_status(now.solver, status, BL_CONVERGED);
    const double upper = bl_solver_stat(now.solver, BL_STAT_UPPER);
    *iterations = bl_solver_stat(now.solver, BL_STAT_ITERATIONS);
    parsed_release(&now);
    return upper;
}

static void assert_resumes_alike(const char *text)
{
    double iterations;
    const parsed whole = parsed_from(text);
    assert_status(whole.solver, bl_solver_solve(whole.solver, NULL, NULL), BL_CONVERGED);
    assert_near(upper_after_resuming(text, &iterations),
                bl_solver_stat(whole.solver, BL_STAT_UPPER), 0);
    assert_near(iterations, bl_solver_stat(whole.solver, BL_STAT_ITERATIONS), 0);
    parsed_release(&whole);
}

TEST(starts_and_mends_go_on_alike_after_a_resume)
{
    static const char *const texts[] = {
        "upper x[6] = 3 in [-4, 4]\nlower y[6] = 1\nF = sum(0.3*y^2 + sin(3*x))\n"
        "f = sum((y^2 - 1)^2 + (x + 5)*y/10)\n",
        "upper x[3] = 1\nlower y[3]\nF = sumsq(y - [1, 3, 2]) + sumsq(x)\nf = sumsq(y - x) + "
        "l1(y[1:] - y[:-1])\n",
        "upper x = 10000\nlower y\nF = (y - 5)^2\nf = (y - x)^2\nupper subject to x^4 <= 1\n"};
    for (int i = 0; i < COUNT(texts); i++)
        assert_resumes_alike(texts[i]);
}

/* A problem with data `a` of this many numbers, which look random. Free it. */
static char *with_numbers(int count, const char *rest)
{
    const size_t room = 8 * (size_t)count + strlen(rest) + 16;
    char *text = malloc(room);
    size_t length = (size_t)snprintf(text, room, "data a = [0");
    for (int i = 1; i < count; i++)
        length += (size_t)snprintf(text + length, room - length, ",%d", i * i % 101 - 50);
    (void)snprintf(text + length, room - length, "]\n%s", rest);
    return text;
}

TEST(dual_ascent_working_sets_steering_and_trees_go_on_alike_after_a_resume)
{
    static const char *const texts[] = {
        "upper x = -3\nlower y[2400]\nF = mean((y - 0.004*(a + 50))^2)\nf = sumsq(y - a/50)\n"
        "g = exp(x)*l1(y[1:] - y[:-1])\n",
        "let A = sin(reshape(a, 20, 120)*reshape(a, 20, 120)[0] + reshape(a, 20, 120)[:, 5:6])\n"
        "upper x = 0\nlower y[120]\nF = sumsq(y[1:] - 0.001) + (y[0] - 0.5)^2 + x^2/100\n"
        "f = sumsq(A @ y - A[:, 0] - A[:, 7]) + sumsq(y)/10\ng = exp(x)*l1(y)\n",
        "upper x[50] in [0, inf]\nlower y[50] in [0, inf]\nlet c = 2 + a[:50]/50\nF = dot(c + y^2, "
        "y)\n"
        "f = dot(c + x + y^2/3, y)\nlower subject to sum(y) == 20\n",
        "let B = reshape(a[:800], 20, 40)\nupper x[20] in [0, 9]\nlower y[40] in [0, 9]\n"
        "F = dot(a[900:920], x)/4 + dot(a[950:990], y)\nf = dot(a[1000:1040] - 60, y)\n"
        "lower subject to ((B > 36)*(B - 35)) @ y <= 30 + 4*x\n"};
    for (int i = 0; i < COUNT(texts); i++) {
        char *text = with_numbers(2400, texts[i]);
        assert_resumes_alike(text);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hard_answers_are_right_without_a_diagnosis),
        cmocka_unit_test(the_plan_tells_what_is_provable),
        cmocka_unit_test(starts_and_mends_go_on_alike_after_a_resume),
        cmocka_unit_test(dual_ascent_working_sets_steering_and_trees_go_on_alike_after_a_resume),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
