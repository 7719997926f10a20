/* Large matrix products through OpenBLAS. */
#include "kernels/blas.h"

#include <bilevel/info.h>

#include <cblas.h>
#include <omp.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/resource.h>

enum {
    LARGE = 256,           /* below this, packing the operands costs OpenBLAS more than it gains */
    BUFFER_MEBIBYTES = 136 /* what it maps for a caller, and some more */
};

/* Under its Fortran names, since a host's own CBLAS, such as GSL's, would take the place of those
 * in C. Fortran passes a string's length after the arguments. */
void sgemm_(const char *, const char *, const int *, const int *, const int *, const float *,
            const void *, const int *, const void *, const int *, const float *, void *,
            const int *, size_t, size_t);
void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const void *, const int *, const void *, const int *, const double *, void *,
            const int *, size_t, size_t);

int blas_vector_bytes(const char *core)
{
    static const struct {
        const char *name;
        int bytes;
    } cores[] = {
        {"SkylakeX", 64}, {"Cooperlake", 64}, {"SapphireRapids", 64}, {"Haswell", 32}, {"Zen", 32}};
    for (size_t i = 0; i < sizeof cores / sizeof *cores; i++)
        if (strcasecmp(core, cores[i].name) == 0)
            return cores[i].bytes;
    return 16;
}

bool blas_has_room(void)
{
    struct rlimit space;
    struct rlimit data;
    if (getrlimit(RLIMIT_AS, &space) != 0 || getrlimit(RLIMIT_DATA, &data) != 0 ||
        (space.rlim_cur == RLIM_INFINITY && data.rlim_cur == RLIM_INFINITY))
        return true;
    void *volatile trial = malloc((size_t)omp_get_num_threads() * BUFFER_MEBIBYTES << 20);
    const bool fits = trial != NULL;
    free(trial);
    return fits;
}

/* The serial build is not safe from several threads, and only a global setting would hold the
 * pthread build to one. */
bool blas_suits(const product_args *args, int vector_bytes)
{
    return args->m >= LARGE && args->n >= LARGE && args->k >= LARGE && args->m <= INT32_MAX &&
           args->n <= INT32_MAX && args->k <= INT32_MAX &&
           blas_vector_bytes(bl_blas_core()) >= vector_bytes &&
           openblas_get_parallel() == OPENBLAS_OPENMP && blas_has_room();
}

void blas_product(bl_dtype real, const product_args *args)
{
    int m = (int)args->m;
    int n = (int)args->n;
    int k = (int)args->k;
    const char *a_form = args->form == A_TRANSPOSED_TIMES_B ? "T" : "N";
    const char *b_form = args->form == A_TIMES_B_TRANSPOSED ? "T" : "N";
    const int a_stride = *a_form == 'T' ? m : k;
    const int b_stride = *b_form == 'T' ? k : n;

    /* This setting belongs to the calling thread, and OpenBLAS's OpenMP build follows it. */
    int host_threads = omp_get_max_threads();
    omp_set_num_threads(1);
    /* By columns, the same numbers are the transposes. */
    if (real == BL_F32)
        sgemm_(b_form, a_form, &n, &m, &k, &(float){1}, args->b, &b_stride, args->a, &a_stride,
               &(float){args->accumulate}, args->c, &n, 1, 1);
    else
        dgemm_(b_form, a_form, &n, &m, &k, &(double){1}, args->b, &b_stride, args->a, &a_stride,
               &(double){args->accumulate}, args->c, &n, 1, 1);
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
