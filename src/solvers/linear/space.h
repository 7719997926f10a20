/* A space of vectors of one size, in which each algorithm has a named workspace of its own. */
#ifndef BILEVEL_SOLVERS_LINEAR_SPACE_H
#define BILEVEL_SOLVERS_LINEAR_SPACE_H

#include "core/fault.h"

#include <stddef.h>
#include <stdint.h>

typedef struct vector_space {
    int64_t size;
    fault *failure;
    struct owned_vectors *owned;
} vector_space;

/* Fills `own`, a struct of `double *`, with vectors that no other code gets. They are allocated
 * the first time only, and last as long as the space. Returns a failure to the caller. */
#define TAKE_VECTORS(space, own)                                \
    do {                                                        \
        static const char owner_ = 0;                           \
        TRY(space_take((space), &owner_, &(own), sizeof(own))); \
    } while (0)

bl_status space_take(vector_space *space, const void *owner, void *pointers, size_t bytes);
void space_free(vector_space *space);

#endif
