/* The operations. Each can be differentiated any number of times.
 *
 * Each returns BL_NONE and sets the graph's sticky error when its operands do not fit. A negative
 * axis counts from the last. */
#ifndef BILEVEL_OPS_H
#define BILEVEL_OPS_H

#include <bilevel/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Element by element, with NumPy's broadcasting. */
bl_value bl_add(bl_graph *graph, bl_value a, bl_value b);
bl_value bl_sub(bl_graph *graph, bl_value a, bl_value b);
bl_value bl_mul(bl_graph *graph, bl_value a, bl_value b);
bl_value bl_div(bl_graph *graph, bl_value a, bl_value b);
bl_value bl_pow(bl_graph *graph, bl_value base, bl_value exponent);
bl_value bl_scale(bl_graph *graph, double factor, bl_value a);
bl_value bl_neg(bl_graph *graph, bl_value a);
bl_value bl_square(bl_graph *graph, bl_value a);
bl_value bl_sqrt(bl_graph *graph, bl_value a);
bl_value bl_exp(bl_graph *graph, bl_value a);
bl_value bl_log(bl_graph *graph, bl_value a);
bl_value bl_expm1(bl_graph *graph, bl_value a);
bl_value bl_log1p(bl_graph *graph, bl_value a);
bl_value bl_sin(bl_graph *graph, bl_value a);
bl_value bl_cos(bl_graph *graph, bl_value a);
bl_value bl_tan(bl_graph *graph, bl_value a);
bl_value bl_arctan(bl_graph *graph, bl_value a);
bl_value bl_tanh(bl_graph *graph, bl_value a);
bl_value bl_sigmoid(bl_graph *graph, bl_value a);
bl_value bl_softplus(bl_graph *graph, bl_value a);

/* The angle of the point (b, a), with slope 0 at (0, 0); the error function; 1 - erf, with its
 * digits in the tail; and log |Gamma(a)|. */
bl_value bl_arctan2(bl_graph *graph, bl_value a, bl_value b);
bl_value bl_erf(bl_graph *graph, bl_value a);
bl_value bl_erfc(bl_graph *graph, bl_value a);
bl_value bl_lgamma(bl_graph *graph, bl_value a);

/* At a kink, abs and relu have slope 0, and min and max give each operand half. */
bl_value bl_abs(bl_graph *graph, bl_value a);
bl_value bl_relu(bl_graph *graph, bl_value a);
bl_value bl_minimum(bl_graph *graph, bl_value a, bl_value b);
bl_value bl_maximum(bl_graph *graph, bl_value a, bl_value b);
bl_value bl_clip(bl_graph *graph, bl_value a, bl_value low, bl_value high);
bl_value bl_hypot(bl_graph *graph, bl_value a, bl_value b); /* with slope 0 at (0, 0) */

/* 1 where the comparison holds and 0 elsewhere. */
bl_value bl_less(bl_graph *graph, bl_value a, bl_value b);
bl_value bl_less_equal(bl_graph *graph, bl_value a, bl_value b);
bl_value bl_equal(bl_graph *graph, bl_value a, bl_value b);

/* `a` where `condition` is positive and `b` elsewhere. NaN or infinity that element-wise ops
 * produce in the branch not taken reaches neither the result nor its derivatives. */
bl_value bl_where(bl_graph *graph, bl_value condition, bl_value a, bl_value b);

/* The value of `a`, with a derivative of zero. */
bl_value bl_stop_gradient(bl_graph *graph, bl_value a);

/* Over all elements, to a scalar. bl_dot is the sum of a * b, which must have one shape, and
 * bl_norm the root of the sum of squares. */
bl_value bl_sum(bl_graph *graph, bl_value a);
bl_value bl_mean(bl_graph *graph, bl_value a);
bl_value bl_norm(bl_graph *graph, bl_value a);
bl_value bl_dot(bl_graph *graph, bl_value a, bl_value b);

/* Along one axis, which the result lacks. Tied extremes share the derivative equally. */
bl_value bl_sum_along(bl_graph *graph, bl_value a, int axis);
bl_value bl_mean_along(bl_graph *graph, bl_value a, int axis);
bl_value bl_min_along(bl_graph *graph, bl_value a, int axis);
bl_value bl_max_along(bl_graph *graph, bl_value a, int axis);

/* Along the last axis, without overflow. The results of the last two lack that axis, and `labels`
 * (from bl_labels) has the shape of the result. */
bl_value bl_softmax(bl_graph *graph, bl_value logits);
bl_value bl_log_softmax(bl_graph *graph, bl_value logits);
bl_value bl_logsumexp(bl_graph *graph, bl_value logits);
bl_value bl_cross_entropy(bl_graph *graph, bl_value logits, bl_value labels);

/* Where along the last axis the first largest element is, as a real number. The mean of
 * bl_equal(bl_argmax(logits), labels) is a classifier's accuracy. */
bl_value bl_argmax(bl_graph *graph, bl_value logits);

/* NumPy's `a @ b`: vectors, matrices, and batches of matrices whose leading axes broadcast. */
bl_value bl_matmul(bl_graph *graph, bl_value a, bl_value b);

/* The Kronecker product, as NumPy's: a block a[i, j] * b for each element of `a`, in any rank. */
bl_value bl_kron(bl_graph *graph, bl_value a, bl_value b);

/* For a square matrix, by LAPACK: the x with a x = b, for a vector or a matrix b; the logarithm of
 * the determinant; and the lower triangular L with L L' = (a + a') / 2. A matrix that is singular,
 * has a negative determinant, or is not positive definite fails the run, though not a solver's
 * trial step. To keep a matrix positive definite, take twice the logarithms of its factor's
 * diagonal for logdet.
 *
 * Leading axes are a batch, and those of a and b broadcast. As in NumPy 2, b is a vector only if it
 * has one axis. A failure names the member. */
bl_value bl_solve(bl_graph *graph, bl_value a, bl_value b);
bl_value bl_logdet(bl_graph *graph, bl_value a);
bl_value bl_cholesky(bl_graph *graph, bl_value a);

/* A matrix's diagonal, or the square matrix with a vector on its diagonal; and a diagonal's sum. */
bl_value bl_diag(bl_graph *graph, bl_value a);
bl_value bl_trace(bl_graph *graph, bl_value a);

/* The same elements in another shape; one length may be -1, for whatever is left. */
bl_value bl_reshape(bl_graph *graph, bl_value a, int rank, const int64_t *dim);
bl_value bl_broadcast(bl_graph *graph, bl_value a, int rank, const int64_t *dim);

/* bl_transpose swaps the last two axes, and returns a vector or a scalar as it is. Axis i of
 * bl_permute's result is axis axes[i] of `a`. */
bl_value bl_transpose(bl_graph *graph, bl_value a);
bl_value bl_permute(bl_graph *graph, bl_value a, int rank, const int *axes);

/* Positions [begin, end) of an axis; a[index], without the first axis; a and b joined. */
bl_value bl_slice(bl_graph *graph, bl_value a, int axis, int64_t begin, int64_t end);
bl_value bl_at(bl_graph *graph, bl_value a, int64_t index);
bl_value bl_concat(bl_graph *graph, bl_value a, bl_value b, int axis);

/* `a` with so many zeros before and after it along an axis. */
bl_value bl_pad(bl_graph *graph, bl_value a, int axis, int64_t before, int64_t after);

/* a[rows], for `rows` from bl_labels: its axes replace the first axis of `a`. */
bl_value bl_gather(bl_graph *graph, bl_value a, bl_value rows);

/* Real numbers as labels. A run fails unless all are whole numbers from 0 to below `limit`. */
bl_value bl_as_labels(bl_graph *graph, bl_value a, int64_t limit);

/* Images are [count, height, width, channels], with filters [height, width, channels / groups,
 * outputs]; or in one dimension [count, length, channels], with filters [width, channels / groups,
 * outputs]. As in PyTorch and JAX, filters are not flipped.
 *
 * Each array has an entry for each spatial axis. `padding` adds that many zeros at both ends, and
 * `dilation` is the distance between a filter's taps. Null is a padding of 0, or a stride or a
 * dilation of 1. The channels and the outputs are cut into `groups` equal runs, and each run of
 * outputs sees only its own channels. */
bl_value bl_conv(bl_graph *graph, bl_value images, bl_value filters, const int *stride,
                 const int *padding, const int *dilation, int groups);

/* The same with one group, no dilation, and the axes alike. */
bl_value bl_conv1d(bl_graph *graph, bl_value signals, bl_value filters, int stride, int padding);
bl_value bl_conv2d(bl_graph *graph, bl_value images, bl_value filters, int stride, int padding);

typedef enum bl_pooling {
    BL_MAX_POOL,
    BL_MEAN_POOL
} bl_pooling;

/* Over windows that lie within the images, in one or two dimensions as for bl_conv. A null stride
 * is the size. The first of tied maxima gets the derivative. To pad for maxima, join -infinity on.
 */
bl_value bl_pool(bl_graph *graph, bl_pooling kind, bl_value images, const int *size,
                 const int *stride, const int *dilation);

/* The same with no dilation, and the axes alike. */
bl_value bl_max_pool(bl_graph *graph, bl_value images, int size, int stride);
bl_value bl_mean_pool(bl_graph *graph, bl_value images, int size, int stride);

/* (a - mean) / sqrt(variance + 1e-5) * gain + bias, for each position of the last axis. The mean
 * and variance are over all other axes of `batch`: pass `a` itself, or the examples whose
 * statistics it is to borrow, such as a task's support set. No statistics are kept from one run to
 * the next. */
bl_value bl_batch_norm(bl_graph *graph, bl_value a, bl_value batch, bl_value gain, bl_value bias);

/* Computes an op of your own, on whole arrays of the graph's real type. It must depend on its
 * operands alone, because steps may be run again, and may be called from several threads at once.
 * Like the tuned kernels, it runs with subnormal numbers flushed to zero.
 */
typedef void (*bl_custom_run)(const void *const *operands, void *result, void *user);

/* Builds the cotangent of operands[which] from that of the result, or returns BL_NONE for zero.
 * Built from ops, custom ones too, it can be differentiated again. Build in the graph that is
 * passed, which may be a solver's copy, and keep no handle made there. */
typedef bl_value (*bl_custom_rule)(bl_graph *graph, int which, const bl_value *operands,
                                   bl_value result, bl_value cotangent, void *user);

/* Applies such an op to 1 to 3 operands, for a result of the given shape. With a null `rule`,
 * differentiating through it is an error. */
bl_value bl_custom(bl_graph *graph, const char *name, bl_custom_run run, bl_custom_rule rule,
                   void *user, int count, const bl_value *operands, int rank, const int64_t *dim);

#ifdef __cplusplus
}
#endif

#endif
