/* A convolution that takes Winograd's transform gives what the direct one does, to second order. */
#include "support/support.h"

/* Split by its input channels, it has too few for the transform. */
static bl_value direct(bl_graph *g, bl_value images, bl_value filters, int padding)
{
    bl_value sum = bl_scalar(g, 0);
    for (int64_t first = 0; first < bl_dim(g, images, 3); first += 16)
        sum = bl_add(g, sum,
                     bl_conv2d(g, bl_slice(g, images, 3, first, first + 16),
                               bl_slice(g, filters, 2, first, first + 16), 1, padding));
    return sum;
}

TEST(values_and_derivatives_match)
{
    for (int padding = 0; padding < 3; padding++) {
        const bl_dtype real = padding == 1 ? BL_F32 : BL_F64;
        bl_graph *g = bl_graph_create(real);
        const bl_value images = random_data(g, 1, DIMS(7 - 2 * padding, 9, 8, 32));
        const bl_value filters = random_data(g, 2, DIMS(3, 3, 32, 48));
        const bl_value maps[] = {direct(g, images, filters, padding),
                                 bl_conv2d(g, images, filters, 1, padding)};
        bl_value results[2][5];
        for (int i = 0; i < 2; i++) {
            const bl_value loss = bl_dot(g, maps[i], maps[i]);
            const bl_value slopes[] = {bl_gradient(g, loss, images), bl_gradient(g, loss, filters)};
            const bl_value size =
                bl_add(g, bl_dot(g, slopes[0], slopes[0]), bl_dot(g, slopes[1], slopes[1]));
            memcpy(results[i],
                   (bl_value[]){maps[i], slopes[0], slopes[1], bl_gradient(g, size, images),
                                bl_gradient(g, size, filters)},
                   sizeof results[i]);
        }
        for (int which = 0; which < COUNT(results[0]); which++) {
            double *expected = evaluate(g, results[0][which], "auto", "1");
            for (int level = 0; kernel_level_name(level); level++) {
                double *actual = evaluate(g, results[1][which], kernel_level_name(level), "2");
                const double error =
                    relative_error(bl_size(g, results[0][which]), actual, expected);
                assert_near(error, 0, real == BL_F64 ? 1e-13 : 1e-5);
                assert_true(error > 0); /* or else the transform was not taken */
                free(actual);
            }
            free(expected);
        }
        bl_graph_destroy(g);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(values_and_derivatives_match)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
