/* Problems that several tests use. */
#include "support/support.h"

test_problem counter_example(bl_dtype real, double x0, double y0)
{
    bl_graph *g = bl_graph_create(real);
    bl_value x = bl_upper(g, "x", bl_scalar(g, x0));
    bl_value y = bl_lower(g, "y", bl_full(g, DIMS(2), y0));
    bl_value y1 = bl_at(g, y, 0);
    bl_value misses = bl_add(g, bl_square(g, bl_sub(g, x, bl_at(g, y, 1))),
                             bl_square(g, bl_sub(g, y1, bl_scalar(g, 1))));
    bl_set_objectives(g, bl_scale(g, 0.5, misses),
                      bl_sub(g, bl_scale(g, 0.5, bl_square(g, y1)), bl_mul(g, x, y1)));
    assert_int_equal(bl_set_bounds(g, x, bl_scalar(g, -100), bl_scalar(g, 100)), BL_OK);
    return (test_problem){g, x, y};
}

test_problem cleaning_problem(bl_dtype real, int64_t rows, int64_t features, int64_t classes)
{
    bl_graph *g = bl_graph_create(real);
    bl_value x = bl_upper(g, "x", random_data(g, 1, DIMS(rows)));
    bl_value weights = bl_lower(g, "W", bl_full(g, DIMS(features, classes), 0));
    bl_value bias = bl_lower(g, "b", bl_full(g, DIMS(classes), 0));
    bl_value losses[2];
    for (uint64_t i = 0; i < 2; i++) {
        bl_value logits = bl_matmul(g, random_data(g, 2 + i, DIMS(rows, features)), weights);
        losses[i] = bl_cross_entropy(g, bl_add(g, logits, bias),
                                     random_labels(g, 4 + i, DIMS(rows), classes));
    }
    bl_value upper =
        bl_add(g, bl_mean(g, losses[1]), bl_scale(g, 1e-3, bl_dot(g, weights, weights)));
    bl_value lower = bl_mean(g, bl_mul(g, bl_sigmoid(g, x), losses[0]));
    assert_int_equal(bl_set_objectives(g, upper, lower), BL_OK);
    return (test_problem){g, x, weights};
}
