/* Allocation helpers. */
#define _DEFAULT_SOURCE // NOLINT: the C library's switch for madvise

#include "core/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE = 2 << 20
};

void *allocate_aligned(size_t bytes)
{
    /* No machine has this much, and sanitizers abort rather than refuse it. */
    if (bytes > (size_t)1 << 39)
        return NULL;
    if (bytes < 2 * (size_t)HUGE_PAGE)
        return aligned_alloc(ALIGNMENT, align_up(bytes + 1));

    /* Large arrays are streamed, which small pages slow down with faults and TLB misses. */
    bytes = (bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    void *memory = aligned_alloc(HUGE_PAGE, bytes);
#ifdef MADV_HUGEPAGE
    if (memory)
        madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return memory;
}

void *allocate_zeroed(int64_t count, size_t size)
{
    return calloc((size_t)larger(count, 1), size);
}

void *grow(void *items, int32_t *capacity, int32_t count, size_t size)
{
    if (count <= *capacity)
        return items;
    int32_t wanted = (int32_t)smaller(larger(2 * (int64_t)count, 16), INT32_MAX);
    void *moved = realloc(items, (size_t)wanted * size);
    if (moved)
        *capacity = wanted;
    return moved;
}

void *shrink(void *items, int64_t count, size_t size, bool *done)
{
    void *kept = realloc(items, (size_t)larger(count, 1) * size);
    *done &= kept != NULL;
    return kept ? kept : items;
}
