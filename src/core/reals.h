/* Arrays whose element type is known only at run time. */
#ifndef BILEVEL_CORE_REALS_H
#define BILEVEL_CORE_REALS_H

#include <bilevel/graph.h>

#include <stddef.h>

static inline size_t dtype_bytes(bl_dtype type)
{
    return type == BL_F64 ? sizeof(double) : sizeof(float);
}

static inline double element_at(bl_dtype type, const void *elements, int64_t index)
{
    if (type == BL_F64)
        return ((const double *)elements)[index];
    if (type == BL_F32)
        return ((const float *)elements)[index];
    return ((const int32_t *)elements)[index];
}

static inline void store_element(bl_dtype real, void *elements, int64_t index, double number)
{
    if (real == BL_F64)
        ((double *)elements)[index] = number;
    else
        ((float *)elements)[index] = (float)number;
}

/* `to_type` is BL_F32 or BL_F64. */
void convert_elements(bl_dtype to_type, void *to, bl_dtype from_type, const void *from,
                      int64_t count);

void add_elements(double *sums, bl_dtype real, const void *from, int64_t count);

/* The index of the first element that is NaN or outside [low, high], or -1. */
int64_t first_outside(bl_dtype type, const void *elements, int64_t count, double low, double high);

/* The largest finite number of a real type. */
double dtype_largest(bl_dtype real);

/* The gap between 1 and the next number of a real type. */
double dtype_epsilon(bl_dtype real);

#endif
