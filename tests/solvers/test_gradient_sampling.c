/* The test of stationarity, on functions of two elements. */
#include "solvers/outer/gradient_sampling.h"
#include "support/support.h"

#include <math.h>

/* steep |x0 - x1| + slope (x0 + x1) + curve (x0 + x1)^2, where x0 + x1 is at least `wall`. */
typedef struct valley {
    double steep, slope, curve, wall;
    double x[2], value, gradient[2];
} valley;

static bl_status take_values(void *context)
{
    valley *self = context;
    const double along = self->x[0] + self->x[1];
    const double across = self->x[0] - self->x[1];
    self->value = self->steep * fabs(across) + (self->slope + self->curve * along) * along;
    for (int i = 0; i < 2; i++)
        self->gradient[i] = self->steep * (i ? -1 : 1) * copysign(1, across) + self->slope +
                            2 * self->curve * along;
    return along < self->wall ? BL_INFEASIBLE : BL_OK;
}

static certificate sampled(valley *self, double low)
{
    vector_space space = {2, &(fault){0}, NULL};
    const feasible_set box = {2, (double[]){low, low}, (double[]){INFINITY, INFINITY}, NULL, 0};
    const objective function = {&box,           self->x, &self->value,
                                self->gradient, 2.2e-16, .evaluate = take_values,
                                .context = self};
    certificate found;
    take_values(self);
    assert_int_equal(gradient_sampling(&function, &space, 1e-10, &found), BL_OK);
    space_free(&space);
    return found;
}

TEST(a_minimum_on_a_kink_is_stationary_though_its_gradient_is_large)
{
    valley at = {100, -4, 1, -INFINITY, .x = {1, 1}};
    assert_int_equal(sampled(&at, -INFINITY).finding, FOUND_STATIONARY);
    assert_true(at.x[0] == 1 && at.x[1] == 1);
}

TEST(a_slight_fall_along_a_steep_kink_is_found)
{
    valley at = {100, -4 + 1e-3, 1, -INFINITY, .x = {1, 1}};
    take_values(&at);
    const double before = at.value;
    assert_int_equal(sampled(&at, -INFINITY).finding, FOUND_LOWER);
    assert_true(at.value < before - 1e-10);
}

TEST(a_maximum_is_left_a_bound_holds_and_a_wall_is_told)
{
    assert_int_equal(sampled(&(valley){0, 4, -1, -INFINITY, .x = {1, 1}}, 0).finding, FOUND_LOWER);
    assert_int_equal(sampled(&(valley){0, 1, 0, -INFINITY, .x = {1, 1}}, 1).finding,
                     FOUND_STATIONARY);
    assert_int_equal(sampled(&(valley){0, 1, 0, 2, .x = {1, 1}}, 0).finding, FOUND_WALL);
    assert_true(sampled(&(valley){0, 0, 0, -INFINITY, .x = {1, 1}}, 0).is_level);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_minimum_on_a_kink_is_stationary_though_its_gradient_is_large),
        cmocka_unit_test(a_slight_fall_along_a_steep_kink_is_found),
        cmocka_unit_test(a_maximum_is_left_a_bound_holds_and_a_wall_is_told),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
