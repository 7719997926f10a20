/* The tuned and the OpenBLAS matrix products against the plain one, over many shapes. */
#include "core/random.h"
#include "core/reals.h"
#include "kernels/blas.h"
#include "support/support.h"

/* Exactly sized, so that a sanitizer sees any access past the end. */
static void *reals(bl_dtype real, uint64_t seed, int64_t count)
{
    double *numbers = random_numbers(seed, count, -1, 1);
    void *converted = malloc((size_t)count * dtype_bytes(real));
    convert_elements(real, converted, BL_F64, numbers, count);
    free(numbers);
    return converted;
}

/* KERNELS_AUTO stands for OpenBLAS. */
static double *multiply(product_args args, bl_dtype real, kernel_level level)
{
    void *a = reals(real, 1, args.m * args.k);
    void *b = reals(real, 2, args.k * args.n);
    args.a = a;
    args.b = b;
    args.c = reals(real, 3, args.m * args.n);
    const kernel_set *set;
    assert_int_equal(kernels_pick(level, real, &set, &(fault){0}), BL_OK);
    if (level == KERNELS_AUTO)
        blas_product(real, &args);
    else
        set->product(&args);
    double *result = calloc((size_t)(args.m * args.n), sizeof *result);
    convert_elements(BL_F64, result, real, args.c, args.m * args.n);
    free(a);
    free(b);
    free(args.c);
    return result;
}

static void compare(product_args args, bl_dtype real)
{
    double *expected = multiply(args, real, KERNELS_PLAIN);
    for (int level = 0; kernel_level_name(level); level++) {
        double *actual =
            multiply(args, real, level ? (kernel_level)(KERNELS_PLAIN + level) : KERNELS_AUTO);
        for (int64_t i = 0; i < args.m * args.n; i++)
            assert_near(actual[i], expected[i], 4 * dtype_epsilon(real) * (double)(args.k + 1));
        free(actual);
    }
    free(expected);
}

TEST(small_and_ragged_products_match_plain)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 900; trial++) {
        product_args args = {
            .form = (product_form)(trial % 3),
            .m = 1 + (int64_t)(random_bits(&seed) % 15),
            .n = 1 + (int64_t)(random_bits(&seed) % 90),
            .k = 1 + (int64_t)(random_bits(&seed) % (trial % 10 ? 40 : 700)),
            .accumulate = random_bits(&seed) % 2,
        };
        compare(args, trial % 2 ? BL_F32 : BL_F64);
    }
}

TEST(large_products_match_plain)
{
    for (int trial = 0; trial < 6; trial++)
        compare((product_args){.form = (product_form)(trial % 3), .m = 257, .n = 259, .k = 263},
                trial % 2 ? BL_F32 : BL_F64);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_and_ragged_products_match_plain),
        cmocka_unit_test(large_products_match_plain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
