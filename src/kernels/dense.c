/* Calls to the LAPACK within OpenBLAS. */
#include "kernels/dense.h"

#include <cblas.h>
#include <float.h>
#include <omp.h>
#include <stddef.h>

/* OpenBLAS has no header for these. Fortran passes a string's length after the arguments. */
void dpstrf_(const char *side, const int *size, double *matrix, const int *stride, int *order,
             int *rank, const double *least_pivot, double *work, int *info, size_t side_length);
void dgelsy_(const int *rows, const int *columns, const int *count, double *matrix,
             const int *stride, double *right, const int *right_stride, int *order,
             const double *cutoff, int *rank, double *work, const int *work_size, int *info);

void dgeequb_(const int *rows, const int *columns, const double *matrix, const int *stride,
              double *row_scales, double *column_scales, double *row_ratio, double *column_ratio,
              double *largest, int *info);
void dgetrf_(const int *rows, const int *columns, double *matrix, const int *stride, int *pivots,
             int *info);
void dgetrs_(const char *form, const int *size, const int *count, const double *factors,
             const int *stride, const int *pivots, double *right, const int *right_stride,
             int *info, size_t);
void dpotrf_(const char *side, const int *size, double *matrix, const int *stride, int *info,
             size_t);
void dtrsv_(const char *side, const char *form, const char *diagonal, const int *size,
            const double *matrix, const int *stride, double *vector, const int *step, size_t,
            size_t, size_t);

/* The OpenMP build follows the calling thread's setting. The serial one takes a caller at a time.
 */
#define ALONE(call)                                           \
    do {                                                      \
        const int host_threads = omp_get_max_threads();       \
        omp_set_num_threads(1);                               \
        if (openblas_get_parallel() == OPENBLAS_SEQUENTIAL) { \
            _Pragma("omp critical(bilevel_lapack)")(call);    \
        } else {                                              \
            call;                                             \
        }                                                     \
        omp_set_num_threads(host_threads);                    \
    } while (0)

int dense_cholesky(int size, double *matrix, int *order, double least_pivot, double *work)
{
    double largest = 0;
    for (int64_t i = 0; i < size; i++)
        largest = matrix[i * size + i] > largest ? matrix[i * size + i] : largest;
    if (!(largest > least_pivot))
        return 0; /* LAPACK would take the first pivot whatever it is */
    int rank = 0;
    int info;
    ALONE(dpstrf_("L", &size, matrix, &size, order, &rank, &least_pivot, work, &info, 1));
    return rank;
}

void dense_solve(int size, int rank, const double *factor, double *vector)
{
    if (rank == 0)
        return;
    for (const char *form = "NT"; *form; form++)
        ALONE(dtrsv_("L", form, "N", &rank, factor, &size, vector, &(int){1}, 1, 1, 1));
}

void dense_equilibrate(int size, double *matrix, double *row_scales, double *column_scales)
{
    double row_ratio;
    double column_ratio;
    double largest;
    int info;
    ALONE(dgeequb_(&size, &size, matrix, &size, row_scales, column_scales, &row_ratio,
                   &column_ratio, &largest, &info));
    for (int i = 0; i < size && info != 0; i++)
        row_scales[i] = column_scales[i] = 1;
    for (int64_t j = 0; j < size; j++)
        for (int64_t i = 0; i < size; i++)
            matrix[j * size + i] = matrix[j * size + i] * row_scales[i] * column_scales[j];
}

void dense_lu(int size, double *matrix, int *pivots)
{
    int info;
    ALONE(dgetrf_(&size, &size, matrix, &size, pivots, &info));
}

void dense_lu_solve(int size, const double *factors, const int *pivots, bool transposed, int count,
                    double *right)
{
    int info;
    ALONE(dgetrs_(transposed ? "T" : "N", &size, &count, factors, &size, pivots, right, &size,
                  &info, 1));
}

int dense_upper_cholesky(int size, double *matrix)
{
    int info;
    ALONE(dpotrf_("U", &size, matrix, &size, &info, 1));
    return info;
}

void dense_fit(int rows, int columns, double *matrix, double *right)
{
    int order[MOST_FITTED_COLUMNS] = {0};
    double work[8 * MOST_FITTED_COLUMNS];
    const int longer = rows > columns ? rows : columns;
    int rank;
    int info;
    ALONE(dgelsy_(&rows, &columns, &(int){1}, matrix, &rows, right, &longer, order,
                  &(double){DBL_EPSILON}, &rank, work, &(int){8 * MOST_FITTED_COLUMNS}, &info));
}
