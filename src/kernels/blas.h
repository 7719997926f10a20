/* Large matrix products through OpenBLAS. */
#ifndef BILEVEL_KERNELS_BLAS_H
#define BILEVEL_KERNELS_BLAS_H

#include "kernels/kernels.h"

/* Whether OpenBLAS would beat our kernel, whose vectors have `vector_bytes`.  */
bool blas_suits(const product_args *args, int vector_bytes);

/* Runs on the calling thread alone: OpenBLAS's own threading would change the bits. */
void blas_product(bl_dtype real, const product_args *args);

/* How wide the vectors of one of its cores are. It falls back to old ones on newer processors. */
int blas_vector_bytes(const char *core);

/* Whether a limit on memory leaves room for its buffers. Without that, it would retry for ever. */
bool blas_has_room(void);

#endif
