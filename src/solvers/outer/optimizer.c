/* An optimiser's memory, and the move that all of them make. */
#include "solvers/outer/optimizer.h"

#include "core/memory.h"
#include "core/vectors.h"

#include <stdlib.h>

bl_status optimizer_start(optimizer *made, const optimizer_rules *rules, int64_t size,
                          fault *failure)
{
    if (made->memory && made->rules == rules)
        return BL_OK;
    optimizer_free(made);
    const int64_t count = memory_size(rules, size);
    *made = (optimizer){rules, count, allocate_zeroed(count, sizeof(double))};
    return made->memory ? BL_OK : fail_memory(failure);
}

void optimizer_free(optimizer *made)
{
    free(made->memory);
    *made = (optimizer){0};
}

void optimizer_renew(optimizer *made)
{
    if (made->memory && made->rules->searches)
        vector_fill(made->memory_size, made->memory, 0);
}

void move_to(const objective *function, const double *from, double distance,
             const double *direction)
{
    vector_move(function->set->size, function->x, from, distance, direction);
    project(function->set, function->x);
}
