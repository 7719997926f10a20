/* The independent blocks of x, for an optimiser that takes them apart. */
#include "core/memory.h"
#include "core/vectors.h"
#include "solvers/drivers/nested/nested.h"

#include <stdlib.h>

enum {
    FEWEST_ELEMENTS = 5 /* of x; L-BFGS remembers all that there is to know of fewer */
};

/* Counts the elements of x in each block, two places on. Blocks are numbered by their first
 * element, so those with any x come first. Returns how many they are, or 0 if one is too large. */
static int32_t count_elements(const split *blocks, int64_t size, int32_t *counts)
{
    int32_t count = 0;
    for (int64_t i = 0; i < size; i++) {
        count = (int32_t)larger(count, blocks->of_element[i] + 1);
        if (++counts[blocks->of_element[i] + 2] > LARGEST_BLOCK)
            return 0;
    }
    return count;
}

bl_status find_partition(nested *self)
{
    model *of = &self->job->model;
    const split *blocks;
    if (!self->job->solves_lower || of->x.size < FEWEST_ELEMENTS)
        return BL_OK;
    TRY(blocks_of(of, BL_UPPER_LEVEL, &blocks));
    if (blocks->count == 1)
        return BL_OK;
    int32_t *first = self->blocks.first = allocate_zeroed(2 + 2 * of->x.size, sizeof *first);
    self->block_values = allocate_zeroed(blocks->count, sizeof(double));
    if (!first || !self->block_values)
        return fail_memory(of->failure);
    self->blocks =
        (partition){count_elements(blocks, of->x.size, first), first, first + 2 + of->x.size};
    for (int32_t block = 2; block < self->blocks.count + 2; block++)
        first[block] += first[block - 1];
    for (int32_t i = 0; self->blocks.count > 0 && i < of->x.size; i++)
        self->blocks.elements[first[blocks->of_element[i] + 1]++] = i;
    return BL_OK;
}

bl_status split_phi(void *context, double *values)
{
    nested *self = context;
    model *of = &self->job->model;
    variables_store(&of->y, self->job->last.y);
    TRY(block_values(of, BL_UPPER_LEVEL, self->job->lower.F, self->block_values));
    memmove(values, self->block_values, (size_t)self->blocks.count * sizeof *values);
    return BL_OK;
}
