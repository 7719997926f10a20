/* A batch gives each member what a solver gives it alone. */
#include "support/support.h"

enum {
    MEMBERS = 12,
    MOST = 16 /* elements of x, y or a constraint */
};

typedef struct programme {
    bl_graph *graph;
    bl_value x, y, limits, upper;
    int64_t size, rows;
} programme;

/* x is in the Hessian, a row and F; data is in the limits. Every third is not quadratic. */
static programme random_programme(uint64_t seed, bl_dtype real)
{
    bl_graph *g = bl_graph_create(real);
    const int64_t size = 2 + (int64_t)(seed % 5);
    const int64_t rows = 1 + (int64_t)(seed * 7 % 11);
    const bl_value x = bl_upper(g, "x", bl_full(g, DIMS(size), 0));
    const bl_value y = bl_lower(g, "y", bl_full(g, DIMS(size), 0));
    const bl_value limits = random_data(g, seed, DIMS(rows));
    const bl_value mixed = bl_matmul(g, random_data(g, seed + 100, DIMS(size, size)), y);
    bl_value f = bl_add(g, bl_dot(g, mixed, mixed), bl_dot(g, bl_exp(g, x), bl_square(g, y)));
    f = bl_sub(g, f, bl_scale(g, 9, bl_dot(g, x, y)));
    f = seed % 3 ? f : bl_add(g, f, bl_sum(g, bl_exp(g, y)));
    bl_add_constraint(g, BL_LOWER_LEVEL, "rows",
                      bl_matmul(g, random_data(g, seed + 200, DIMS(rows, size)), y), BL_AT_MOST,
                      bl_exp(g, limits));
    if (seed % 2)
        bl_add_constraint(g, BL_LOWER_LEVEL, "plane", bl_dot(g, bl_cos(g, x), y), BL_EQUAL_TO,
                          bl_scalar(g, 0));
    if (seed % 4 < 2)
        bl_set_bounds(g, y, bl_neg(g, bl_exp(g, x)), bl_scalar(g, 0.9));
    const bl_value upper = bl_dot(g, bl_sin(g, y), bl_exp(g, x));
    bl_set_objectives(g, upper, f);
    if (seed % 5 == 0)
        bl_maximize(g, BL_UPPER_LEVEL);
    return (programme){g, x, y, limits, upper, size, rows};
}

static void assert_close(int64_t count, const double *actual, const double *expected, double within)
{
    for (int64_t i = 0; i < count; i++)
        assert_near(actual[i], expected[i], within * (1 + fabs(expected[i])));
}

TEST(members_match_a_solver)
{
    for (uint64_t seed = 0; seed < trial_count(24); seed++) {
        const programme own = random_programme(seed, seed % 7 == 1 ? BL_F32 : BL_F64);
        const programme other = random_programme(seed, BL_F64);
        const double within = seed % 7 == 1 ? 2e-3 : 1e-6;
        const int64_t n = own.size;
        const int64_t m = own.rows;
        double *x = random_numbers(seed, MEMBERS * n, -1, 1);
        double *limits = random_numbers(seed + 1, MEMBERS * m, -1, 1);
        double got[4][MEMBERS * MOST];
        bl_solver *solver = solver_with(own.graph, "method=rhg threads=3");
        bl_solver *alone = solver_with(other.graph, "method=rhg");
        bl_batch *batch = bl_batch_create(solver);
        assert_status(solver, bl_batch_begin(batch, MEMBERS), BL_OK);
        assert_status(solver, bl_batch_write(batch, own.x, x, MEMBERS * n), BL_OK);
        assert_status(solver, bl_batch_write(batch, own.limits, limits, MEMBERS * m), BL_OK);
        assert_status(solver, bl_batch_hypergradient(batch), BL_OK);
        assert_status(solver, bl_batch_read(batch, own.upper, got[0], MEMBERS), BL_OK);
        assert_status(solver, bl_batch_read(batch, own.y, got[1], MEMBERS * n), BL_OK);
        assert_status(solver, bl_batch_read_hypergradient(batch, own.x, got[2], MEMBERS * n),
                      BL_OK);
        assert_status(solver, bl_batch_read_multiplier(batch, 0, got[3], MEMBERS * m), BL_OK);
        for (int64_t i = 0; i < MEMBERS; i++) {
            double expected[MOST];
            bl_bind(other.graph, other.limits, BL_F64, limits + i * m, m);
            assert_status(alone, bl_solver_write(alone, other.x, x + i * n, n), BL_OK);
            assert_status(alone, bl_solver_read_hypergradient(alone, other.x, expected, n), BL_OK);
            assert_close(n, got[2] + i * n, expected, within);
            assert_close(1, got[0] + i, &(double){bl_solver_stat(alone, BL_STAT_UPPER)}, within);
            bl_solver_read(alone, other.y, expected, n);
            assert_close(n, got[1] + i * n, expected, within);
            bl_solver_read_constraint(alone, 0, NULL, expected, m);
            assert_close(m, got[3] + i * m, expected, within);
        }
        bl_batch_destroy(batch);
        bl_solver_destroy(solver);
        bl_solver_destroy(alone);
        bl_graph_destroy(own.graph);
        bl_graph_destroy(other.graph);
        free(x);
        free(limits);
    }
}

static int stop(void *user)
{
    (void)user;
    return 1;
}

TEST(failures_are_named_and_leave_it_usable)
{
    bl_graph *g = bl_graph_create(BL_F64);
    const bl_value x = bl_upper(g, "x", bl_scalar(g, 0.25));
    const bl_value y = bl_lower(g, "y", bl_scalar(g, 0));
    const bl_value top = bl_data(g, "top", 0, NULL);
    bl_bind(g, top, BL_F64, &(double){1}, 1);
    bl_set_objectives(g, y, bl_square(g, bl_sub(g, y, bl_scalar(g, 9))));
    bl_add_constraint(g, BL_LOWER_LEVEL, "floor", y, BL_AT_LEAST, x);
    bl_add_constraint(g, BL_LOWER_LEVEL, "top", y, BL_AT_MOST, top);
    bl_solver *solver = solver_with(g, "threads=2");
    bl_batch *batch = bl_batch_create(solver);
    double got[4];
    assert_status(solver, bl_batch_evaluate(batch), BL_BAD_ARGUMENT);
    assert_status(solver, bl_batch_begin(batch, 0), BL_BAD_ARGUMENT);
    assert_status(solver, bl_batch_begin(batch, 4), BL_OK);
    assert_status(solver, bl_batch_write(batch, y, (double[]){0}, 1), BL_BAD_ARGUMENT);
    assert_status(solver, bl_batch_write(batch, x, (double[]){0, 0}, 2), BL_BAD_SHAPE);
    assert_status(solver, bl_batch_write(batch, x, (double[]){NAN}, 1), BL_BAD_DATA);
    assert_status(solver, bl_batch_read(batch, y, got, 4), BL_BAD_ARGUMENT);

    assert_status(solver, bl_batch_write(batch, top, (double[]){2, 0, NAN, 3}, 4), BL_OK);
    assert_status(solver, bl_batch_evaluate(batch), BL_INFEASIBLE);
    assert_contains(bl_solver_error(solver), "member 1: ");
    assert_int_equal(bl_batch_status(batch, 2), BL_BAD_DATA);
    assert_int_equal(bl_batch_status(batch, 3), BL_OK);
    assert_status(solver, bl_batch_read(batch, y, got, 4), BL_OK);
    assert_true(isnan(got[1]) && isnan(got[2]));
    assert_near(got[0] + got[3], 5, 1e-14);
    assert_status(solver, bl_batch_read(batch, y, got, 3), BL_BAD_SHAPE);
    assert_status(solver, bl_batch_read(batch, x, got, 4), BL_BAD_ARGUMENT);
    assert_status(solver, bl_batch_read_multiplier(batch, 2, got, 4), BL_BAD_ARGUMENT);
    assert_status(solver, bl_batch_read_hypergradient(batch, x, got, 4), BL_BAD_ARGUMENT);

    assert_status(solver, bl_batch_begin(batch, 1), BL_OK);
    bl_solver_set_poll(solver, stop, NULL);
    assert_status(solver, bl_batch_evaluate(batch), BL_INTERRUPTED);
    bl_solver_set_poll(solver, NULL, NULL);
    set_options(solver, "method=soba");
    assert_status(solver, bl_batch_evaluate(batch), BL_BAD_OPTION);
    set_options(solver, "method=bda");
    for (int limit = 4; limit < 6; limit++) {
        bl_bind(g, top, BL_F64, &(double){limit}, 1);
        assert_status(solver, bl_batch_evaluate(batch), BL_OK);
        assert_status(solver, bl_batch_read_multiplier(batch, 1, got, 1), BL_OK);
        assert_near(got[0], 2 * (9 - limit), 1e-13);
    }
    bl_batch_destroy(batch);
    bl_solver_destroy(solver);
    bl_graph_destroy(g);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(members_match_a_solver),
                                       cmocka_unit_test(failures_are_named_and_leave_it_usable)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
