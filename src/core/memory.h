/* Allocation helpers. What they return is released with free(). */
#ifndef BILEVEL_CORE_MEMORY_H
#define BILEVEL_CORE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A cache line, and the widest vector. */
enum {
    ALIGNMENT = 64
};

static inline size_t align_up(size_t bytes)
{
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t divide_up(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

/* NULL means failure, also for an empty request. */
void *allocate_aligned(size_t bytes);
void *allocate_zeroed(int64_t count, size_t size);

/* Gives back the room past `count`. Returns the items, and if that failed clears `*done`. */
void *shrink(void *items, int64_t count, size_t size, bool *done);

/* Returns `items` with room for at least `count`, or NULL with `items` left as it was. */
void *grow(void *items, int32_t *capacity, int32_t count, size_t size);

#endif
