/* For files that are compiled once for each kernel set: their real type and their names. */
#ifndef BILEVEL_KERNELS_REAL_H
#define BILEVEL_KERNELS_REAL_H

#include "core/memory.h"
#include "kernels/kernels.h"

#if REAL_BITS == 32
typedef float real;
#define REAL_DTYPE BL_F32
#else
typedef double real;
#define REAL_DTYPE BL_F64
#endif

#define JOIN_EXPANDED(a, b) a##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)

/* IN_SET(map_) is map_avx2_f32, say. */
#define IN_SET(name) JOIN(name, KERNEL_SET)

#endif
