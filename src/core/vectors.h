/* Arithmetic on flat vectors of doubles, for the work around the compiled programs. */
#ifndef BILEVEL_CORE_VECTORS_H
#define BILEVEL_CORE_VECTORS_H

#include <math.h>
#include <stdint.h>
#include <string.h>

static inline double vector_dot(int64_t size, const double *a, const double *b)
{
    double sum = 0;
    for (int64_t i = 0; i < size; i++)
        sum += a[i] * b[i];
    return sum;
}

/* The same, summed in eight lanes. */
static inline double quick_dot(int64_t size, const double *a, const double *b)
{
    double sums[8] = {0};
    int64_t i = 0;
    for (; i + 8 <= size; i += 8)
#pragma omp simd
        for (int lane = 0; lane < 8; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    return vector_dot(size - i, a + i, b + i) + ((sums[0] + sums[4]) + (sums[1] + sums[5])) +
           ((sums[2] + sums[6]) + (sums[3] + sums[7]));
}

static inline double vector_norm(int64_t size, const double *a)
{
    return sqrt(vector_dot(size, a, a));
}

/* The largest magnitude; NaN if any element is. */
static inline double vector_largest(int64_t size, const double *a)
{
    double largest = 0;
    for (int64_t i = 0; i < size; i++)
        largest = fabs(a[i]) > largest || isnan(a[i]) ? fabs(a[i]) : largest;
    return largest;
}

static inline double vector_distance(int64_t size, const double *a, const double *b)
{
    double sum = 0;
    for (int64_t i = 0; i < size; i++)
        sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sqrt(sum);
}

static inline void vector_copy(int64_t size, double *to, const double *from)
{
    memcpy(to, from, (size_t)size * sizeof *to);
}

static inline void vector_fill(int64_t size, double *to, double number)
{
    for (int64_t i = 0; i < size; i++)
        to[i] = number;
}

static inline void vector_scale(int64_t size, double *a, double factor)
{
    for (int64_t i = 0; i < size; i++)
        a[i] *= factor;
}

/* to = from + distance * direction; `to` may be either of them. */
static inline void vector_move(int64_t size, double *to, const double *from, double distance,
                               const double *direction)
{
    for (int64_t i = 0; i < size; i++)
        to[i] = from[i] + distance * direction[i];
}

#endif
