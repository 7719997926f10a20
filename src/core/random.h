/* Seeded random numbers (SplitMix64), whose whole state is one word that the caller holds. */
#ifndef BILEVEL_CORE_RANDOM_H
#define BILEVEL_CORE_RANDOM_H

#include <stdint.h>

static inline uint64_t mix_bits(uint64_t bits)
{
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

static inline uint64_t random_bits(uint64_t *state)
{
    *state += UINT64_C(0x9e3779b97f4a7c15);
    return mix_bits(*state);
}

/* Uniform in [-1, 1). */
static inline double random_signed(uint64_t *state)
{
    return (double)(random_bits(state) >> 11) * 0x1p-52 - 1;
}

#endif
