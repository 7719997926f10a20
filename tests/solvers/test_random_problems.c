/* Seeded problems, across the methods, the modules and the memory policies. */
#include "core/random.h"
#include "support/modules.h"

static const struct {
    const char *options;
    uint64_t modules; /* the first so many suit it */
    bool is_checkable;
} methods[] = {
    {"method=rhg", MODULE_COUNT, true},
    {"method=bda", MODULE_COUNT, true},
    {"method=trhg truncate=2", MODULE_COUNT, true},
    {"method=maml", MODULE_COUNT, true},
    {"method=meta-sgd lower-step=0.05", MODULE_COUNT - 1, true},
    {"method=fomaml", MODULE_COUNT - 1, false},
    {"method=reptile", MODULE_COUNT, false},
    {"method=cg linear-tol=0 linear-iters=1", FIXED_POINT_MODULES, false},
    {"method=neumann linear-tol=0 linear-iters=5", FIXED_POINT_MODULES, false},
};

typedef struct trial {
    uint64_t seed;
    int method, module;
    double steps;
    fitting problem;
} trial;

static trial trial_for(uint64_t seed)
{
    uint64_t random = seed;
    trial made = {.seed = seed, .method = (int)(seed % COUNT(methods))};
    made.module = (int)(seed / COUNT(methods) % methods[made.method].modules);
    made.steps = (double)(1 + random_bits(&random) % 12);
    made.problem = fitting_problem(seed, 5 + (int64_t)(random_bits(&random) % 40));

    /* A second tensor of y, whose start depends on x, makes the problem nonlinear. */
    const fitting *p = &made.problem;
    bl_graph *g = p->graph;
    bl_value z = bl_lower(g, "z", bl_sin(g, bl_mul(g, p->x, random_data(g, random, DIMS(3)))));
    bl_value gap = bl_sub(g, z, bl_tanh(g, p->x));
    bl_value f = bl_add(g, p->f, bl_add(g, bl_dot(g, gap, gap), bl_sum(g, bl_softplus(g, z))));
    bl_value F = bl_add(g, bl_sum(g, bl_square(g, bl_sub(g, p->y, z))), bl_dot(g, p->x, p->x));
    bl_set_objectives(g, F, f);
    modules[made.module].declare(p);
    return made;
}

static bl_solver *solver_for(const trial *of, const char *options)
{
    bl_solver *solver = solver_with(of->problem.graph, "lower-step=0.1 upper-step=0.1 alpha=0.5/k");
    if (modules[of->module].declare == learned_steps)
        set_options(solver, "lower-step=auto alpha=auto");
    bl_solver_set_number(solver, "K", of->steps);
    set_options(solver, modules[of->module].options);
    set_options(solver, methods[of->method].options);
    set_options(solver, options);
    return solver;
}

static void expect(bool holds, const trial *of, const char *what)
{
    if (!holds)
        fail_msg("seed %lu, module %d, %s: %s", (unsigned long)of->seed, of->module,
                 methods[of->method].options, what);
}

static void read_gradient(const trial *of, bl_solver *solver, const char *options, double *gradient)
{
    set_options(solver, options);
    expect(bl_solver_hypergradient(solver) == BL_OK, of, bl_solver_error(solver));
    bl_solver_read_hypergradient(solver, of->problem.x, gradient, 3);
}

/* A kink within the differences' reach spoils them at one x, and a wrong rule at all. */
static bool matches_differences(const trial *of, bl_solver *solver)
{
    double error = NAN;
    for (uint64_t attempt = 0; attempt < 3 && !(error < 1e-6); attempt++) {
        double *x = random_numbers(of->seed * 3 + attempt, 3, 0.5, 1.3);
        bl_solver_write(solver, of->problem.x, x, 3);
        free(x);
        expect(bl_solver_check(solver, &error) == BL_OK, of, bl_solver_error(solver));
    }
    return error < 1e-6;
}

TEST(random_problems_agree_across_policies_kernels_and_differences)
{
    for (uint64_t seed = 0, end = trial_count(4 * (uint64_t)COUNT(methods) * MODULE_COUNT);
         seed < end; seed++) {
        const trial one = trial_for(seed);
        bl_solver *solver = solver_for(&one, "tape=keep");
        double kept[3];
        double other[3];
        read_gradient(&one, solver, "", kept);
        read_gradient(&one, solver, "tape=recompute", other);
        expect(relative_error(3, other, kept) == 0, &one, "recompute differs");
        read_gradient(&one, solver, "tape=checkpoint", other);
        expect(relative_error(3, other, kept) == 0, &one, "checkpoint differs");
        if (methods[one.method].is_checkable)
            expect(matches_differences(&one, solver), &one, "differences disagree");
        bl_solver_destroy(solver);

        solver = solver_for(&one, "kernels=plain");
        read_gradient(&one, solver, "", other);
        expect(relative_error(3, kept, other) < 1e-9, &one, "plain differs");
        bl_solver_destroy(solver);
        bl_graph_destroy(one.problem.graph);
    }
}

/* A ball, a plane and some half-spaces, which all move with x and leave a feasible point. */
static void constrain(const trial *of)
{
    const fitting *p = &of->problem;
    bl_graph *g = p->graph;
    bl_value turned = bl_add(g, random_data(g, of->seed, DIMS(2, 3)), bl_scale(g, 0.2, p->x));
    bl_value row = bl_mean_along(g, p->y, 0);
    bl_value room = bl_scale(g, 0.02, bl_dot(g, p->x, p->x));
    bl_add_constraint(g, BL_LOWER_LEVEL, "ball", bl_dot(g, p->y, p->y), BL_AT_MOST, room);
    bl_add_constraint(g, BL_LOWER_LEVEL, "sides", bl_matmul(g, turned, row), BL_AT_MOST, room);
    if (of->seed % 2)
        bl_add_constraint(g, BL_LOWER_LEVEL, "plane", bl_dot(g, p->x, row), BL_EQUAL_TO, room);
}

TEST(hypergradients_through_constraints_match_differences)
{
    static const char *const runs[] = {
        "method=rhg K=9",    "method=bda K=9",    "method=trhg K=9 truncate=4",
        "method=rhg K=auto", "method=bda K=auto", "method=cg K=auto"};
    int binding = 0;
    for (uint64_t seed = 0, end = trial_count(48); seed < end; seed++) {
        /* The first module is none. */
        trial one = trial_for(seed * COUNT(methods) * MODULE_COUNT);
        one.seed = seed;
        constrain(&one);
        bl_solver *solver = solver_with(one.problem.graph, runs[seed / 2 % COUNT(runs)]);
        double multiplier;
        expect(matches_differences(&one, solver), &one, runs[seed / 2 % COUNT(runs)]);
        assert_status(solver, bl_solver_read_constraint(solver, 0, NULL, &multiplier, 1), BL_OK);
        binding += multiplier > 0;
        bl_solver_destroy(solver);
        bl_graph_destroy(one.problem.graph);
    }
    assert_true(binding >= 12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_problems_agree_across_policies_kernels_and_differences),
        cmocka_unit_test(hypergradients_through_constraints_match_differences),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
