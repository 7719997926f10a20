/* Seeded random numbers. */
#ifndef CLI_GENERATOR_H
#define CLI_GENERATOR_H

#include <stdint.h>

/* POSIX fixes the sequence of nrand48, unlike that of rand. */
typedef struct generator {
    unsigned short state[3];
} generator;

generator generator_from(uint64_t seed);

/* A seed of its own for each `index`, such as an iteration. */
uint64_t seed_for(uint64_t seed, uint64_t index);

int64_t draw_below(generator *source, int64_t limit);

/* Uniform in [-1, 1). */
double draw_signed(generator *source);

/* Fills `chosen` with `count` different numbers below `limit`, in random order. */
void draw_distinct(generator *source, int limit, int count, int *chosen);

#endif
