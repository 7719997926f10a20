/* Forward mode gives the tape's hypergradient. */
#include "support/modules.h"

static void read_gradient(const fitting *p, const char *options, const char *more, double *gradient)
{
    bl_solver *solver = solver_with(p->graph, options);
    set_options(solver, more);
    assert_status(solver, bl_solver_read_hypergradient(solver, p->x, gradient, 3), BL_OK);
    bl_solver_destroy(solver);
}

TEST(it_agrees_with_the_tape_for_every_module)
{
    static const char *const runs[][2] = {{"K=12 method=rhg", "K=12 method=rhg tape=forward"},
                                          {"K=12 method=bda", "K=12 method=bda tape=forward"}};
    for (int trial = 0; trial < 2 * MODULE_COUNT; trial++) {
        const module *used = &modules[trial / 2];
        const fitting p = fitting_problem((uint64_t)trial, 6);
        double reverse[3];
        double forward[3];
        if (used->declare)
            used->declare(&p);
        read_gradient(&p, used->options, runs[trial % 2][0], reverse);
        read_gradient(&p, used->options, runs[trial % 2][1], forward);
        assert_near(relative_error(3, forward, reverse), 0, 1e-11);
        bl_graph_destroy(p.graph);
    }
}

TEST(it_is_taken_when_no_tape_fits_and_x_is_small)
{
    const fitting p = fitting_problem(1, 6);
    double reverse[3];
    double forward[3];
    double error;
    read_gradient(&p, "K=3000", "method=rhg", reverse);
    read_gradient(&p, "K=3000", "method=rhg memory=2K", forward);
    assert_near(relative_error(3, forward, reverse), 0, 1e-11);
    bl_solver *solver = solver_with(p.graph, "K=3000 memory=2K");
    assert_status(solver, bl_solver_check(solver, &error), BL_OK);
    assert_near(error, 0, 1e-6);
    set_options(solver, "method=trhg tape=forward");
    assert_status(solver, bl_solver_hypergradient(solver), BL_BAD_OPTION);
    bl_solver_destroy(solver);
    bl_graph_destroy(p.graph);

    test_problem wide = cleaning_problem(BL_F64, 17, 3, 2);
    solver = solver_with(wide.graph, "K=3000 memory=2K");
    assert_status(solver, bl_solver_hypergradient(solver), BL_TOO_LARGE);
    bl_solver_destroy(solver);
    bl_graph_destroy(wide.graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_the_tape_for_every_module),
        cmocka_unit_test(it_is_taken_when_no_tape_fits_and_x_is_small),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
