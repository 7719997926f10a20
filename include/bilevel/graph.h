/* Graphs, their inputs, and the data bound to them. */
#ifndef BILEVEL_GRAPH_H
#define BILEVEL_GRAPH_H

#include <bilevel/status.h>

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define BL_MAX_RANK 6

/* A graph holds expressions over tensors of one real type. Shapes are fixed, and elements lie in
 * row-major order.
 *
 * Building needs no check after each call. The first error sticks to the graph; until it is
 * cleared, calls that build return BL_NONE and calls that return a status return that error.
 *
 * One thread at a time may change a graph. While none does, any number of functions and solvers
 * may use it from any threads. */
typedef struct bl_graph bl_graph;

/* A handle to one tensor of one graph. It needs no freeing. */
typedef uint64_t bl_value;
#define BL_NONE UINT64_C(0)

/* The element type of a graph (BL_F32 or BL_F64), or of an array that is bound to it. */
typedef enum bl_dtype {
    BL_F32 = 1,
    BL_F64 = 2,
    BL_I32 = 3
} bl_dtype;

/* Returns NULL when memory runs out or `real` is neither BL_F32 nor BL_F64. */
bl_graph *bl_graph_create(bl_dtype real);

/* Destroy the graph's functions and solvers first. Takes NULL. */
void bl_graph_destroy(bl_graph *graph);

/* The sticky error and its message, which is "" when there is none and lives until it is cleared.
 * Clearing keeps everything that was built or bound before the error. */
bl_status bl_graph_status(const bl_graph *graph);
const char *bl_graph_error(const bl_graph *graph);
void bl_graph_clear_error(bl_graph *graph);

/* Constants. They may be infinite but not NaN. `dim` holds the lengths of the axes, and may be NULL
 * when `rank` is 0. */
bl_value bl_scalar(bl_graph *graph, double number);
bl_value bl_full(bl_graph *graph, int rank, const int64_t *dim, double number);
bl_value bl_constant(bl_graph *graph, int rank, const int64_t *dim, const double *numbers);

/* Real data, to be bound before it is used. The name is copied, and appears in messages. */
bl_value bl_data(bl_graph *graph, const char *name, int rank, const int64_t *dim);

/* Integer data in [0, limit): class labels, or rows to gather. Reshaping, transposing, slicing,
 * joining and gathering labels gives labels; arithmetic on them gives reals. */
bl_value bl_labels(bl_graph *graph, const char *name, int rank, const int64_t *dim, int64_t limit);

/* Copies `count` elements of type `type` into `data`, converting them. Data may be bound again
 * between runs. A wrong count, a number that is not finite or a label out of range is an error
 * that keeps the earlier binding. */
bl_status bl_bind(bl_graph *graph, bl_value data, bl_dtype type, const void *elements,
                  int64_t count);

/* As bl_bind without the copy, for real data of the graph's own type. The elements stay the
 * caller's and must outlive their use; after changing them, lend them again. */
bl_status bl_lend(bl_graph *graph, bl_value data, bl_dtype type, const void *elements,
                  int64_t count);

/* A sparse matrix as data, with about `nonzeros` elements that are not 0. It can be transposed,
 * have numbers, rows or columns added, subtracted, multiplied or divided in, have its rows sliced
 * or gathered, and in the end be a factor in bl_matmul. None of that makes it dense, and anything
 * else is an error. */
bl_value bl_sparse_data(bl_graph *graph, const char *name, int64_t rows, int64_t columns,
                        int64_t nonzeros);

/* As bl_bind, from compressed sparse rows: those of row i are `columns` and `values` from index
 * starts[i] to before starts[i + 1]. They may come in any order, and repeats add up. */
bl_status bl_bind_csr(bl_graph *graph, bl_value data, const int64_t *starts, const int32_t *columns,
                      bl_dtype type, const void *values);

/* Copies out what bl_bind_csr bound, in the graph's own type, and returns the number of elements;
 * or -1 unless `data` is a bound sparse matrix. Each array may be NULL, so ask for the count first.
 */
int64_t bl_read_csr(const bl_graph *graph, bl_value data, int64_t *starts, int32_t *columns,
                    void *values);

/* The number of axes, the length of one (-1 is the last), and the number of elements. Each is -1
 * for a handle or an axis that does not exist. */
int bl_rank(const bl_graph *graph, bl_value value);
int64_t bl_dim(const bl_graph *graph, bl_value value, int axis);
int64_t bl_size(const bl_graph *graph, bl_value value);

#ifdef __cplusplus
}
#endif

#endif
