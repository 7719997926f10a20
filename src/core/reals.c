/* Arrays whose element type is known only at run time. */
#include "core/reals.h"

#include <float.h>
#include <string.h>

void convert_elements(bl_dtype to_type, void *to, bl_dtype from_type, const void *from,
                      int64_t count)
{
    if (to_type == from_type)
        memcpy(to, from, (size_t)count * dtype_bytes(to_type));
    else if (to_type == BL_F64)
        for (int64_t i = 0; i < count; i++)
            ((double *)to)[i] = element_at(from_type, from, i);
    else
        for (int64_t i = 0; i < count; i++)
            ((float *)to)[i] = (float)element_at(from_type, from, i);
}

void add_elements(double *sums, bl_dtype real, const void *from, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        sums[i] += element_at(real, from, i);
}

int64_t first_outside(bl_dtype type, const void *elements, int64_t count, double low, double high)
{
    for (int64_t i = 0; i < count; i++) {
        double number = element_at(type, elements, i);
        if (!(number >= low && number <= high))
            return i;
    }
    return -1;
}

double dtype_largest(bl_dtype real)
{
    return real == BL_F64 ? DBL_MAX : FLT_MAX;
}

double dtype_epsilon(bl_dtype real)
{
    return real == BL_F64 ? DBL_EPSILON : FLT_EPSILON;
}
