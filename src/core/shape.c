/* Tensor shapes. */
#include "core/shape.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

bl_status shape_make(int rank, const int64_t *dim, const char *what, shape *made, fault *failure)
{
    if (rank < 0 || rank > BL_MAX_RANK)
        return fail(failure, rank < 0 ? BL_BAD_SHAPE : BL_TOO_LARGE,
                    "%s: rank %d is outside 0 to %d", what, rank, BL_MAX_RANK);
    if (rank > 0 && !dim)
        return fail(failure, BL_BAD_ARGUMENT, "%s: the shape is null", what);
    shape result = {.rank = rank};
    for (int axis = 0; axis < rank; axis++)
        result.dim[axis] = dim[axis];
    int64_t size = 1;
    for (int axis = 0; axis < rank; axis++) {
        if (dim[axis] < 1)
            return fail(failure, BL_BAD_SHAPE, "%s: shape %s has an axis shorter than 1", what,
                        shape_print(&result).text);
        if (dim[axis] > MAX_DIM || dim[axis] > MAX_ELEMENTS / size)
            return fail(failure, BL_TOO_LARGE,
                        "%s: shape %s is too large: an axis must be shorter than 2^31, and a "
                        "tensor holds at most 2^36 elements",
                        what, shape_print(&result).text);
        size *= dim[axis];
    }
    *made = result;
    return BL_OK;
}

int64_t shape_span(const shape *of, int first, int end)
{
    int64_t span = 1;
    for (int axis = first; axis < end; axis++)
        span *= of->dim[axis];
    return span;
}

int64_t shape_size(const shape *of)
{
    return shape_span(of, 0, of->rank);
}

int64_t shape_rows(const shape *of)
{
    return of->rank > 0 ? of->dim[0] : 1;
}

int64_t shape_last(const shape *of)
{
    return of->rank > 0 ? of->dim[of->rank - 1] : 1;
}

bool shape_equal(const shape *a, const shape *b)
{
    return a->rank == b->rank && memcmp(a->dim, b->dim, sizeof a->dim) == 0;
}

bool shape_broadcast(shape *whole, const shape *part)
{
    int rank = whole->rank > part->rank ? whole->rank : part->rank;
    shape a = shape_padded(whole, rank);
    shape b = shape_padded(part, rank);
    for (int axis = 0; axis < rank; axis++) {
        if (a.dim[axis] == 1)
            a.dim[axis] = b.dim[axis];
        else if (b.dim[axis] != 1 && b.dim[axis] != a.dim[axis])
            return false;
    }
    *whole = a;
    return true;
}

bool shape_covers(const shape *whole, const shape *part)
{
    shape both = *whole;
    return shape_broadcast(&both, part) && shape_equal(&both, whole);
}

shape shape_without(const shape *of, int axis)
{
    shape result = {0};
    for (int kept = 0; kept < of->rank; kept++)
        if (kept != axis)
            result.dim[result.rank++] = of->dim[kept];
    return result;
}

shape shape_padded(const shape *of, int rank)
{
    shape result = {.rank = rank};
    int added = rank - of->rank;
    for (int axis = 0; axis < rank; axis++)
        result.dim[axis] = axis < added ? 1 : of->dim[axis - added];
    return result;
}

shape_text shape_print(const shape *of)
{
    shape_text result = {"["};
    size_t used = 1;
    for (int axis = 0; axis < of->rank; axis++)
        used += (size_t)snprintf(result.text + used, sizeof result.text - used, "%s%" PRId64,
                                 axis ? ", " : "", of->dim[axis]);
    result.text[used] = ']';
    return result;
}
