/* The workspaces of a vector space. */
#include "core/vector_space.h"

#include <stdlib.h>
#include <string.h>

typedef struct owned_vectors {
    const void *owner;
    struct owned_vectors *next;
    double numbers[];
} owned_vectors;

bl_status space_take(vector_space *space, const void *owner, void *pointers, size_t count,
                     size_t size)
{
    owned_vectors *found = space->owned;
    while (found && found->owner != owner)
        found = found->next;
    if (!found) {
        found = calloc(1, sizeof *found + count * size * sizeof(double));
        if (!found) {
            fail_memory(space->failure);
            return BL_NO_MEMORY;
        }
        found->owner = owner;
        found->next = space->owned;
        space->owned = found;
    }
    for (size_t i = 0; i < count; i++) {
        double *vector = found->numbers + i * size;
        memcpy((char *)pointers + i * sizeof vector, &vector, sizeof vector);
    }
    return BL_OK;
}

void space_free(vector_space *space)
{
    for (owned_vectors *next; space->owned; space->owned = next) {
        next = space->owned->next;
        free(space->owned);
    }
}
