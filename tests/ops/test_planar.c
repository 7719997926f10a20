/* A convolution by Winograd's transform, or tap by tap, gives what the direct one does, to second
 * order. */
#include "support/support.h"

typedef struct layer {
    int64_t count, height, width, side[2];
    int stride[2], padding[2], dilation[2];
} layer;

static const layer layers[] = {
    {7, 9, 8, {3, 3}, {1, 1}, {0, 0}, {1, 1}},   {5, 9, 8, {3, 3}, {1, 1}, {1, 1}, {1, 1}},
    {3, 9, 8, {3, 3}, {1, 1}, {2, 2}, {1, 1}},   {3, 1, 1, {3, 3}, {1, 1}, {1, 1}, {1, 1}},
    {500, 2, 1, {3, 3}, {1, 1}, {1, 1}, {1, 1}}, {9, 4, 4, {3, 3}, {2, 2}, {1, 1}, {1, 1}},
    {4, 3, 4, {2, 5}, {2, 1}, {2, 4}, {3, 2}}};

static bl_value conv(bl_graph *g, bl_value images, bl_value filters, const layer *of)
{
    return bl_conv(g, images, filters, of->stride, of->padding, of->dilation, 1);
}

/* Split by its input channels, it has too few for either. */
static bl_value direct(bl_graph *g, bl_value images, bl_value filters, const layer *of)
{
    bl_value sum = bl_scalar(g, 0);
    for (int64_t first = 0; first < bl_dim(g, images, 3); first += 16)
        sum = bl_add(g, sum,
                     conv(g, bl_slice(g, images, 3, first, first + 16),
                          bl_slice(g, filters, 2, first, first + 16), of));
    return sum;
}

TEST(values_and_derivatives_match)
{
    for (const layer *of = layers; of < layers + COUNT(layers); of++) {
        const bl_dtype real = of->count == 5 || of->count == 9 ? BL_F32 : BL_F64;
        bl_graph *g = bl_graph_create(real);
        const bl_value images = random_data(g, 1, DIMS(of->count, of->height, of->width, 32));
        const bl_value filters = random_data(g, 2, DIMS(of->side[0], of->side[1], 32, 48));
        const bl_value maps[] = {direct(g, images, filters, of), conv(g, images, filters, of)};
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
                assert_true(error > 0); /* or else the direct way was taken */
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
