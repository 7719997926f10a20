/* How often the solver runs a problem, counted by an op in it. */
#include "support/support.h"

static void copy_counted(const void *const *operands, void *result, void *runs)
{
    memcpy(result, operands[0], 30 * sizeof(double));
    ++*(int *)runs;
}

static bl_value pass_back(bl_graph *g, int which, const bl_value *operands, bl_value result,
                          bl_value cotangent, void *user)
{
    (void)g, (void)which, (void)operands, (void)result, (void)user;
    return cotangent;
}

typedef struct counted {
    bl_graph *graph;
    bl_value x, scales;
    int runs; /* of the forward pass of f */
} counted;

static void declare(counted *p)
{
    bl_graph *g = p->graph = bl_graph_create(BL_F64);
    p->scales = bl_data(g, "scales", DIMS(30));
    p->x = bl_upper(g, "x", bl_full(g, DIMS(30), 0));
    bl_value y = bl_lower(g, "y", bl_full(g, DIMS(30), 0));
    bl_value seen = bl_custom(g, "count", copy_counted, pass_back, &p->runs, 1, &y, DIMS(30));
    bl_value gap = bl_sub(g, y, bl_scalar(g, 1));
    bl_set_objectives(g, bl_dot(g, gap, gap),
                      bl_add(g, bl_dot(g, p->scales, bl_square(g, bl_sub(g, seen, p->x))),
                             bl_sum(g, bl_exp(g, seen))));
}

static void bind_scales(const counted *p, uint64_t seed, double size)
{
    double *scales = random_numbers(seed, 30, size, 4 * size);
    bl_bind(p->graph, p->scales, BL_F64, scales, 30);
    free(scales);
}

TEST(hessian_products_share_one_forward_pass)
{
    counted p = {0};
    declare(&p);
    bind_scales(&p, 0, 1);
    bl_solver *solver = solver_with(p.graph, "method=neumann K=50 lower-step=0.1");
    assert_status(solver, bl_solver_hypergradient(solver), BL_OK);
    assert_in_range(p.runs, 50, 54);
    bl_solver_destroy(solver);
    bl_graph_destroy(p.graph);
}

TEST(a_training_loop_pays_for_one_hypergradient_a_step)
{
    counted p = {0};
    declare(&p);
    bl_solver *solver = solver_with(p.graph, "method=rhg K=50 optimizer=adam");
    for (uint64_t step = 0; step < 6; step++) {
        p.runs = 0;
        bind_scales(&p, step, 1);
        assert_status(solver, bl_solver_step(solver), BL_OK);
        if (step > 0)
            assert_in_range(p.runs, 50, 54);
    }
    const double put_off = bl_solver_stat(solver, BL_STAT_UPPER);
    assert_status(solver, bl_solver_evaluate(solver), BL_OK);
    assert_near(put_off, bl_solver_stat(solver, BL_STAT_UPPER), 0);

    const double step = bl_solver_stat(solver, BL_STAT_LOWER_STEP);
    bind_scales(&p, 7, 100);
    assert_status(solver, bl_solver_step(solver), BL_OK);
    assert_true(bl_solver_stat(solver, BL_STAT_LOWER_STEP) < step / 50);
    bl_solver_destroy(solver);
    bl_graph_destroy(p.graph);
}

TEST(a_step_whose_results_were_put_off_is_undone_if_they_diverge)
{
    bl_graph *g = bl_graph_create(BL_F64);
    bl_value target = bl_data(g, "target", 0, NULL);
    bl_value x = bl_upper(g, "x", bl_scalar(g, 2.5));
    bl_value y = bl_lower(g, "y", target);
    bl_set_objectives(g, bl_add(g, x, bl_scale(g, 1e-30, bl_log(g, x))), bl_square(g, y));
    bl_solver *solver = solver_with(g, "method=rhg K=2 optimizer=gd lr=1");
    for (int step = 0; step < 4; step++) {
        bl_bind(g, target, BL_F64, (double[]){step}, 1);
        assert_status(solver, bl_solver_step(solver), step < 3 ? BL_OK : BL_DIVERGED);
    }
    assert_near(read_scalar(solver, x), 0.5, 1e-12);
    assert_near(bl_solver_stat(solver, BL_STAT_ITERATIONS), 2, 0);
    bl_solver_destroy(solver);
    bl_graph_destroy(g);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hessian_products_share_one_forward_pass),
        cmocka_unit_test(a_training_loop_pays_for_one_hypergradient_a_step),
        cmocka_unit_test(a_step_whose_results_were_put_off_is_undone_if_they_diverge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
