/* Large matrix products through OpenBLAS. */
#include "kernels/blas.h"

#include <bilevel/info.h>

#include <cblas.h>
#include <omp.h>
#include <string.h>

/* Below this, packing the operands costs OpenBLAS more than it gains. */
enum {
    LARGE = 256
};

/* OpenBLAS falls back to old kernels on processors that are newer than itself. */
static int blas_vector_bytes(void)
{
    const char *core = bl_blas_core();
    if (strstr("SkylakeX Cooperlake SapphireRapids", core))
        return 64;
    return strstr("Haswell Zen", core) ? 32 : 16;
}

bool blas_suits(const product_args *args, int vector_bytes)
{
    return args->m >= LARGE && args->n >= LARGE && args->k >= LARGE && args->m <= INT32_MAX &&
           args->n <= INT32_MAX && args->k <= INT32_MAX && blas_vector_bytes() >= vector_bytes &&
           openblas_get_parallel() != OPENBLAS_THREAD;
}

void blas_product(bl_dtype real, const product_args *args)
{
    int m = (int)args->m;
    int n = (int)args->n;
    int k = (int)args->k;
    CBLAS_TRANSPOSE a_form = args->form == A_TRANSPOSED_TIMES_B ? CblasTrans : CblasNoTrans;
    CBLAS_TRANSPOSE b_form = args->form == A_TIMES_B_TRANSPOSED ? CblasTrans : CblasNoTrans;
    int a_stride = a_form == CblasTrans ? m : k;
    int b_stride = b_form == CblasTrans ? k : n;

    /* This setting belongs to the calling thread, and OpenBLAS's OpenMP build follows it. */
    int host_threads = omp_get_max_threads();
    omp_set_num_threads(1);
    if (real == BL_F32)
        cblas_sgemm(CblasRowMajor, a_form, b_form, m, n, k, 1, args->a, a_stride, args->b, b_stride,
                    args->accumulate, args->c, n);
    else
        cblas_dgemm(CblasRowMajor, a_form, b_form, m, n, k, 1, args->a, a_stride, args->b, b_stride,
                    args->accumulate, args->c, n);
    omp_set_num_threads(host_threads);
}

const char *bl_blas_core(void)
{
    return openblas_get_corename();
}

const char *bl_blas_threading(void)
{
    int kind = openblas_get_parallel();
    if (kind == OPENBLAS_OPENMP)
        return "openmp";
    return kind == OPENBLAS_THREAD ? "pthread" : "serial";
}
