/* The table of one tuned kernel set. */
#include "kernels/tuned/tuned.h"

const kernel_set IN_SET(kernels_) = {
    .name = KERNEL_NAME,
    .real = REAL_DTYPE,
    .tuned = true,
    .map = tuned_map,
    .scalars = tuned_scalars,
    .transpose = tuned_transpose,
    .reduce = tuned_reduce,
    .product = tuned_product,
    .sparse = tuned_sparse,
    .runs = tuned_runs,
    .softmax = tuned_softmax,
    .logsumexp = tuned_logsumexp,
    .copy_patches = tuned_copy_patches,
    .add_patches = tuned_add_patches,
    .planes = tuned_planes,
    .pool = tuned_pool,
};
