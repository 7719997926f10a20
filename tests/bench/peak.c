/* Two loops that nothing but the processor's arithmetic, or its memory, holds back. */
#include "peak.h"

#include "program.h"

#include <bilevel/info.h>

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHAINS = 12, /* enough to hide a multiply-add's latency, and they fit the registers */
    ROUNDS = 1 << 22,
    PASSES = 20,
    TRIALS = 10
};

#define DEFINE_LOOPS(name, bytes, ...)                                                 \
    typedef float name##_vector __attribute__((vector_size(bytes), aligned(4)));       \
    __VA_ARGS__ static float name(const float *from, int64_t count)                    \
    {                                                                                  \
        const name##_vector *next = (const name##_vector *)from;                       \
        name##_vector sum[CHAINS] = {{0}};                                             \
        for (int i = 0; i < CHAINS; i++)                                               \
            sum[i] += (float)i;                                                        \
        for (int64_t left = from ? 0 : count; left > 0; left--)                        \
            for (int i = 0; i < CHAINS; i++)                                           \
                sum[i] = sum[i] * 0.5F + 0.25F;                                        \
        for (int64_t left = from ? count * 4 / (bytes) / CHAINS : 0; left > 0; left--) \
            for (int i = 0; i < CHAINS; i++)                                           \
                sum[i] += *next++;                                                     \
        for (int i = 1; i < CHAINS; i++)                                               \
            sum[0] += sum[i];                                                          \
        return sum[0][0];                                                              \
    }

/* Each adds up `count` floats or, without an array, takes `count` rounds of multiply-adds. */
DEFINE_LOOPS(baseline, 16, )
#ifdef __x86_64__
DEFINE_LOOPS(avx2, 32, __attribute__((target("avx2,fma"))))
DEFINE_LOOPS(avx512, 64, __attribute__((target("avx512f"))))
#endif

typedef struct loops {
    float (*run)(const float *from, int64_t count);
    int lanes;
} loops;

static loops widest_loops(void)
{
#ifdef __x86_64__
    if (strcmp(bl_instruction_set(), "avx512") == 0)
        return (loops){avx512, 16};
    if (strcmp(bl_instruction_set(), "avx2") == 0)
        return (loops){avx2, 8};
#endif
    return (loops){baseline, 4};
}

/* Each thread has its own `count` floats of the array. */
static double best_seconds(const float *array, int64_t count, int passes)
{
    float (*volatile run)(const float *, int64_t) = widest_loops().run;
    double best = INFINITY;
    for (int trial = 0; trial < TRIALS; trial++) {
        const double start = seconds_now();
#pragma omp parallel
        for (int pass = 0; pass < passes; pass++)
            run(array ? array + count * omp_get_thread_num() : NULL, count);
        best = fmin(best, (seconds_now() - start) / passes);
    }
    return best;
}

double peak_flop_per_second(void)
{
    const double flop = 2.0 * CHAINS * ROUNDS * widest_loops().lanes * omp_get_max_threads();
    return flop / best_seconds(NULL, ROUNDS, 1);
}

double peak_bytes_per_second(int64_t bytes)
{
    float *array = or_exit(aligned_alloc(64, (size_t)(bytes + 63) / 64 * 64));
    memset(array, 0x3F, (size_t)bytes);
    const double seconds = best_seconds(array, bytes / 64 / omp_get_max_threads() * 16, PASSES);
    free(array);
    return (double)bytes / seconds;
}
