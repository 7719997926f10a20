/* Large products beside a host's own CBLAS, and under a build of OpenBLAS that is not thread-safe.
 * These definitions take the place of the library's. */
#include "kernels/blas.h"
#include "support/support.h"

enum {
    SERIAL = 0,
    OPENMP = 2,
    SIDE = 256
};

static int build = OPENMP;

int openblas_get_parallel(void);
int openblas_get_parallel(void)
{
    return build;
}

void cblas_dgemm(void);
void cblas_dgemm(void)
{
    fail_msg("the host's CBLAS was called");
}

TEST(only_the_openmp_build_is_used_and_not_through_cblas)
{
    double *a = random_numbers(1, (int64_t)SIDE * SIDE, -1, 1);
    double *c = random_numbers(2, (int64_t)SIDE * SIDE, -1, 1);
    const product_args square = {A_TIMES_B, SIDE, SIDE, SIDE, a, a, c, false};
    double expected = 0;
    for (int64_t i = 0; i < SIDE; i++)
        expected += a[i] * a[i * SIDE + 1];
    assert_true(blas_suits(&square, 16));
    blas_product(BL_F64, &square);
    assert_near(c[1], expected, 1e-12);
    build = SERIAL;
    assert_false(blas_suits(&square, 16));
    free(a);
    free(c);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_openmp_build_is_used_and_not_through_cblas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
