/* A space of vectors of one size, in which each algorithm has a named workspace of its own. */
#ifndef BILEVEL_CORE_VECTOR_SPACE_H
#define BILEVEL_CORE_VECTOR_SPACE_H

#include "core/fault.h"

#include <stddef.h>
#include <stdint.h>

typedef struct vector_space {
    int64_t size;
    fault *failure;
    struct owned_vectors *owned;
} vector_space;

/* Declares `own`, a struct of vectors that no other code gets, as in TAKE_VECTORS(space, own, *a,
 * *b). They are allocated the first time only, and last as long as the space. Returns a failure to
 * the caller. */
#define TAKE_VECTORS(space, own, ...) \
    struct {                          \
        double __VA_ARGS__;           \
    } own;                            \
    TAKE_SOME_VECTORS(space, &(own), sizeof(own) / sizeof(double *))

/* The same for an array of `double *`, or for one block. The count must be the same each time. */
#define TAKE_SOME_VECTORS(space, pointers, count) TAKE_OWNED(space, pointers, count, (space)->size)
#define TAKE_BLOCK(space, pointer, count) TAKE_OWNED(space, &(pointer), 1, count)

#define TAKE_OWNED(space, pointers, count, size)                                        \
    do {                                                                                \
        static const char owner_ = 0;                                                   \
        TRY(space_take((space), &owner_, (pointers), (size_t)(count), (size_t)(size))); \
    } while (0)

bl_status space_take(vector_space *space, const void *owner, void *pointers, size_t count,
                     size_t size);
void space_free(vector_space *space);

#endif
