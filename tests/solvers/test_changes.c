/* What a solver keeps, renews and refuses when its data, options or declarations change. */
#include "support/modules.h"

typedef struct tracking {
    bl_graph *graph;
    bl_value x, y, steepness, f;
} tracking;

/* f = steepness (y - x)^2, and F = (y - 2)^2. */
static tracking tracking_problem(void)
{
    bl_graph *g = bl_graph_create(BL_F64);
    tracking made = {g, bl_upper(g, "x", bl_scalar(g, 1)), bl_lower(g, "y", bl_scalar(g, 0)),
                     bl_data(g, "steepness", 0, NULL), BL_NONE};
    bl_bind(g, made.steepness, BL_F64, &(double){1}, 1);
    made.f = bl_mul(g, made.steepness, bl_square(g, bl_sub(g, made.y, made.x)));
    bl_set_objectives(g, bl_square(g, bl_sub(g, made.y, bl_scalar(g, 2))), made.f);
    return made;
}

TEST(new_data_renews_the_automatic_steps_and_ends_the_diagnosis)
{
    const tracking p = tracking_problem();
    bl_solver *solver = solver_with(p.graph, "method=rhg K=20");
    assert_status(solver, bl_solver_diagnose(solver), BL_OK);
    assert_non_null(bl_solver_note(solver, 0));
    bl_bind(p.graph, p.steepness, BL_F64, &(double){10}, 1);
    assert_null(bl_solver_note(solver, 0));
    assert_true(isnan(bl_solver_stat(solver, BL_STAT_SINGLETON)));
    assert_near(read_scalar(solver, p.y), 1, 1e-12);
    assert_near(bl_solver_stat(solver, BL_STAT_LOWER_STEP), 0.05, 1e-12);
    bl_solver_destroy(solver);
    bl_graph_destroy(p.graph);
}

TEST(threads_and_the_tape_may_change_in_a_solve_without_changing_its_result)
{
    const tracking p = tracking_problem();
    const char *const changes[] = {"", "threads=3", "memory=1M", "tape=checkpoint"};
    double ends[COUNT(changes)];
    for (int i = 0; i < COUNT(changes); i++) {
        bl_solver *solver = solver_with(p.graph, "K=3 lower-step=0.1 warm-start=on iters=5");
        assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_OUT_OF_ITERATIONS);
        set_options(solver, changes[i]);
        set_options(solver, "iters=10");
        assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_OUT_OF_ITERATIONS);
        ends[i] = read_scalar(solver, p.y);
        assert_near(ends[i], ends[0], 0);
        bl_solver_destroy(solver);
    }
    bl_graph_destroy(p.graph);
}

TEST(an_x_written_outside_its_bounds_is_not_returned)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value x = bl_upper(g, "x", bl_scalar(g, 0));
    bl_value y = bl_lower(g, "y", bl_scalar(g, 0));
    bl_set_bounds(g, x, BL_NONE, bl_scalar(g, 1));
    bl_set_objectives(g, bl_square(g, bl_sub(g, y, bl_scalar(g, 5))),
                      bl_square(g, bl_sub(g, y, x)));
    bl_solver *solver = solver_with(g, "method=rhg");
    assert_status(solver, bl_solver_write(solver, x, &(double){5}, 1), BL_OK);
    assert_status(solver, bl_solver_solve(solver, NULL, NULL), BL_CONVERGED);
    assert_near(read_scalar(solver, x), 1, 0);
    bl_solver_destroy(solver);
    bl_graph_destroy(g);
}

TEST(outside_the_steps_k_is_the_last_one)
{
    const tracking p = tracking_problem();
    bl_graph *g = p.graph;
    bl_value target = bl_mul(g, p.x, bl_minimum(g, bl_step_number(g), bl_scalar(g, 2)));
    bl_set_objectives(g, bl_square(g, p.y), bl_square(g, bl_sub(g, p.y, target)));
    const char *const methods[] = {"method=rhg", "method=cg", "method=neumann"};
    for (int i = 0; i < COUNT(methods); i++) {
        bl_solver *solver = solver_with(g, methods[i]);
        double slope;
        assert_status(solver, bl_solver_read_hypergradient(solver, p.x, &slope, 1), BL_OK);
        assert_near(slope, 8, 1e-9);
        set_options(solver, "K=7");
        assert_near(read_scalar(solver, bl_step_number(g)), 7, 0);
        bl_solver_destroy(solver);
    }
    bl_graph_destroy(g);
}

static void assert_refused(bl_graph *graph, const char *options, bl_status status, const char *part)
{
    bl_solver *solver = solver_with(graph, options);
    assert_status(solver, bl_solver_evaluate(solver), status);
    assert_contains(bl_solver_error(solver), part);
    bl_solver_destroy(solver);
    bl_graph_destroy(graph);
}

TEST(impossible_declarations_are_refused)
{
    tracking p = tracking_problem();
    bl_add_penalty(p.graph, p.y, BL_L1, bl_scalar(p.graph, -1));
    assert_refused(p.graph, "", BL_BAD_DATA, "\"y\" has the negative weight -1");
    p = tracking_problem();
    bl_set_bounds(p.graph, p.y, bl_scalar(p.graph, 2), bl_scalar(p.graph, 1));
    assert_refused(p.graph, "", BL_BAD_DATA, "\"y\" has the empty bounds [2, 1]");
    p = tracking_problem();
    bl_set_schedule(p.graph, BL_LOWER_STEP, bl_scalar(p.graph, -0.01));
    assert_refused(p.graph, "", BL_BAD_OPTION, "must be positive");
    for (int i = 0; i < 2; i++) {
        const fitting own = fitting_problem(0, 9);
        bl_lower(own.graph, "z", own.x);
        own_momentum(&own);
        assert_refused(own.graph, i ? "method=fomaml" : "method=meta-sgd lower-step=0.1",
                       BL_BAD_OPTION, "a step of your own");
    }
}

TEST(progress_with_any_number_of_the_solve_spoiled_is_refused)
{
    const tracking p = tracking_problem();
    bl_solver *solver = solver_with(p.graph, "K=3 optimizer=adam");
    assert_status(solver, bl_solver_step(solver), BL_OK);
    double progress[512];
    const int64_t size = bl_solver_part_size(solver, BL_PART_PROGRESS);
    assert_in_range(size, 10, COUNT(progress));
    for (int64_t i = 0; i < size; i++) {
        assert_status(solver, bl_solver_save(solver, BL_PART_PROGRESS, progress, size), BL_OK);
        progress[i] = NAN;
        assert_status(solver, bl_solver_restore(solver, BL_PART_PROGRESS, progress, size),
                      BL_BAD_DATA);
    }
    bl_solver_destroy(solver);
    bl_graph_destroy(p.graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(new_data_renews_the_automatic_steps_and_ends_the_diagnosis),
        cmocka_unit_test(threads_and_the_tape_may_change_in_a_solve_without_changing_its_result),
        cmocka_unit_test(an_x_written_outside_its_bounds_is_not_returned),
        cmocka_unit_test(outside_the_steps_k_is_the_last_one),
        cmocka_unit_test(impossible_declarations_are_refused),
        cmocka_unit_test(progress_with_any_number_of_the_solve_spoiled_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
