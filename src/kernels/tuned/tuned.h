/* The tuned kernels, under their names in the set being compiled. */
#ifndef BILEVEL_KERNELS_TUNED_TUNED_H
#define BILEVEL_KERNELS_TUNED_TUNED_H

#include "kernels/real.h"

#define tuned_map IN_SET(map_)
#define tuned_reduce IN_SET(reduce_)
#define tuned_product IN_SET(product_)
#define tuned_softmax IN_SET(softmax_)
#define tuned_logsumexp IN_SET(logsumexp_)

void tuned_map(const map_args *args);
void tuned_reduce(const reduce_args *args);
void tuned_product(const product_args *args);
void tuned_softmax(int64_t rows, int64_t columns, const void *in, void *out);
void tuned_logsumexp(int64_t rows, int64_t columns, const void *in, void *out);

#endif
