/* Large matrix products through OpenBLAS. */
#ifndef BILEVEL_KERNELS_BLAS_H
#define BILEVEL_KERNELS_BLAS_H

#include "kernels/kernels.h"

/* Whether OpenBLAS would beat our kernel, whose vectors have `vector_bytes`. Its pthread build is
 * never used, since only a global setting holds it to one thread. */
bool blas_suits(const product_args *args, int vector_bytes);

/* Runs on the calling thread alone: OpenBLAS's own threading would change the bits. */
void blas_product(bl_dtype real, const product_args *args);

#endif
