/* Union-find. Each element starts as its own parent, and a set's root is its least element. */
#ifndef BILEVEL_CORE_DISJOINT_SETS_H
#define BILEVEL_CORE_DISJOINT_SETS_H

#include <stdint.h>

static inline int32_t set_root(int32_t *parents, int32_t element)
{
    while (parents[element] != element)
        element = parents[element] = parents[parents[element]];
    return element;
}

static inline int32_t set_join(int32_t *parents, int32_t a, int32_t b)
{
    a = set_root(parents, a);
    b = set_root(parents, b);
    return parents[a] = parents[b] = a < b ? a : b;
}

#endif
