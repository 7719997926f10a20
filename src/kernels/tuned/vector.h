/* The widest vector of the instruction set being compiled, and what C cannot say about it. */
#ifndef BILEVEL_KERNELS_TUNED_VECTOR_H
#define BILEVEL_KERNELS_TUNED_VECTOR_H

#include "kernels/real.h"

#include <string.h>

#include <sleef.h>

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

#if REAL_BITS == 32
#define BY_REAL(f32, f64) f32
#else
#define BY_REAL(f32, f64) f64
#endif

/* SLEEF(exp, u10) is SLEEF's exp for this vector, within 1.0 units in the last place. */
#if VECTOR_BYTES == 64
#define SLEEF(name, error) \
    BY_REAL(Sleef_##name##f16_##error##avx512f, Sleef_##name##d8_##error##avx512f)
#elif VECTOR_BYTES == 32
#define SLEEF(name, error) BY_REAL(Sleef_##name##f8_##error##avx2, Sleef_##name##d4_##error##avx2)
#else
#define SLEEF(name, error) BY_REAL(Sleef_##name##f4_##error, Sleef_##name##d2_##error)
#endif

#define INLINE static inline __attribute__((always_inline))

enum {
    LANES = VECTOR_BYTES / sizeof(real)
};

typedef BY_REAL(int32_t, int64_t) lane_bits;
typedef real vector __attribute__((vector_size(VECTOR_BYTES)));
typedef lane_bits lane_mask __attribute__((vector_size(VECTOR_BYTES)));

INLINE vector splat(real number)
{
    return number - (vector){0};
}

INLINE vector pick(lane_mask mask, vector chosen, vector otherwise)
{
    return (vector)((mask & (lane_mask)chosen) | (~mask & (lane_mask)otherwise));
}

INLINE lane_mask first_lanes(int64_t count)
{
    static const lane_bits numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    lane_mask lanes;
    memcpy(&lanes, numbers, sizeof lanes);
    return (lane_mask)(lanes < (lane_bits)count);
}

/* NaN in either operand wins. */
INLINE vector maximum(vector a, vector b)
{
    return pick((lane_mask)((a > b) | (a != a)), a, b); // NOLINT(misc-redundant-expression)
}

INLINE vector load(const real *from)
{
    vector loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

INLINE void store(real *to, vector stored)
{
    memcpy(to, &stored, sizeof stored);
}

/* load_first and store_first touch `count` elements, from 1 to LANES. Other lanes load as 0. */
#if VECTOR_BYTES == 64

INLINE vector load_first(const real *from, int64_t count)
{
    return BY_REAL(_mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), from),
                   _mm512_maskz_loadu_pd((__mmask8)((1U << count) - 1), from));
}

INLINE void store_first(real *to, vector stored, int64_t count)
{
    BY_REAL(_mm512_mask_storeu_ps(to, (__mmask16)((1U << count) - 1), stored),
            _mm512_mask_storeu_pd(to, (__mmask8)((1U << count) - 1), stored));
}

INLINE real sum_of_lanes(vector lanes)
{
    return BY_REAL(_mm512_reduce_add_ps, _mm512_reduce_add_pd)(lanes);
}

#else

INLINE vector load_first(const real *from, int64_t count)
{
#if VECTOR_BYTES == 32
    return BY_REAL(_mm256_maskload_ps, _mm256_maskload_pd)(from, (__m256i)first_lanes(count));
#else
    vector loaded = {0};
    for (int lane = 0; lane < LANES; lane++)
        if (lane < count)
            loaded[lane] = from[lane];
    return loaded;
#endif
}

/* AVX2's masked store is slower than this on AMD processors. */
INLINE void store_first(real *to, vector stored, int64_t count)
{
    if (count == LANES) {
        store(to, stored);
        return;
    }
    for (int lane = 0; lane < LANES - 1; lane++)
        if (lane < count)
            to[lane] = stored[lane];
}

INLINE real sum_of_lanes(vector lanes)
{
    for (int width = LANES / 2; width > 0; width /= 2)
        for (int lane = 0; lane < width; lane++)
            lanes[lane] += lanes[lane + width];
    return lanes[0];
}

#endif

/* Of lanes that hold no NaN. */
INLINE real largest_lane(vector lanes)
{
#if VECTOR_BYTES == 64
    return BY_REAL(_mm512_reduce_max_ps, _mm512_reduce_max_pd)(lanes);
#else
    real top = lanes[0];
    for (int lane = 1; lane < LANES; lane++)
        top = lanes[lane] > top ? lanes[lane] : top;
    return top;
#endif
}

/* The length of the next of as few near-equal pieces as cover `left` with none above `most`. */
INLINE int64_t even_piece(int64_t left, int64_t most)
{
    if (left >= most * most || left <= most)
        return smaller(left, most);
    const uint32_t pieces = (uint32_t)divide_up(left, most); /* dividing 64 bits is far slower */
    return ((uint32_t)left + pieces - 1) / pieces;
}

#endif
