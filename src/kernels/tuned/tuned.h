/* The tuned kernels, under their names in the set being compiled. */
#ifndef BILEVEL_KERNELS_TUNED_TUNED_H
#define BILEVEL_KERNELS_TUNED_TUNED_H

#include "kernels/real.h"

#define tuned_map IN_SET(map_)
#define tuned_scalars IN_SET(scalars_)
#define tuned_transpose IN_SET(transpose_)
#define tuned_reduce IN_SET(reduce_)
#define tuned_product IN_SET(product_)
#define tuned_sparse IN_SET(sparse_)
#define tuned_runs IN_SET(runs_)
#define tuned_softmax IN_SET(softmax_)
#define tuned_logsumexp IN_SET(logsumexp_)
#define tuned_copy_patches IN_SET(copy_patches_)
#define tuned_add_patches IN_SET(add_patches_)
#define tuned_planes IN_SET(planes_)
#define tuned_pool IN_SET(pool_)

void tuned_map(const map_args *args);
void tuned_scalars(const scalar_op *ops, int32_t count, void *registers, int64_t steps);
void tuned_transpose(const transpose_args *given);
void tuned_reduce(const reduce_args *args);
void tuned_product(const product_args *args);
void tuned_sparse(const sparse_args *args);
void tuned_runs(const run_list *a, int64_t n, const void *b, void *c);
void tuned_softmax(int64_t rows, int64_t columns, const void *in, void *out);
void tuned_logsumexp(int64_t rows, int64_t columns, const void *in, void *out);
void tuned_copy_patches(const windows *over, const void *from, void *to);
void tuned_add_patches(const windows *over, const void *from, void *to);
void tuned_planes(const windows *over, bool back, const void *from, void *to);
void tuned_pool(pool_id function, const windows *over, const void *from, const void *choices,
                void *to);

#endif
