/* Plain automatic differentiation: derivatives as graphs, and functions that evaluate graphs. */
#ifndef BILEVEL_AUTODIFF_H
#define BILEVEL_AUTODIFF_H

#include <bilevel/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The value of `a`, as a new one to differentiate by: derivatives with respect to it follow only
 * what is built from it. They are values like any other, so F and f may use them. */
bl_value bl_watch(bl_graph *graph, bl_value a);

/* The gradient of the one-element `objective` with respect to `value`, in the shape of `value`.
 * That is data, a variable, a watched value or an input of a scan's step. The gradient is zero when
 * the objective does not use it. Gradients of one objective share their common work, so ask for
 * them one by one. */
bl_value bl_gradient(bl_graph *graph, bl_value objective, bl_value value);

/* The Hessian of `objective` with respect to `value`, times `direction`. */
bl_value bl_hessian_product(bl_graph *graph, bl_value objective, bl_value value,
                            bl_value direction);

/* Products with the Jacobian J of any `output` with respect to `value`: J' times a `cotangent` in
 * the shape of the output, and J times a `direction` in the shape of the value. An op of your own
 * needs its second derivative for bl_jvp. */
bl_value bl_vjp(bl_graph *graph, bl_value output, bl_value value, bl_value cotangent);
bl_value bl_jvp(bl_graph *graph, bl_value output, bl_value value, bl_value direction);

/* Some values of a graph, compiled to be evaluated together from the data bound at each run. */
typedef struct bl_function bl_function;

/* Returns NULL when memory runs out or an argument is null; bl_function_run reports all other
 * faults, the graph's sticky error among them. The graph must outlive the function. */
bl_function *bl_function_create(const bl_graph *graph, int count, const bl_value *outputs);
void bl_function_destroy(bl_function *function);

/* Sets the option "threads" or "kernels". */
bl_status bl_function_set(bl_function *function, const char *option, const char *text);

/* The first run compiles; later ones allocate nothing. */
bl_status bl_function_run(bl_function *function);

/* Copies one output of the last run. `count` must be its number of elements. */
bl_status bl_function_read(bl_function *function, bl_value output, double *numbers, int64_t count);

/* The same, into an array of BL_F32 or BL_F64. */
bl_status bl_function_read_as(bl_function *function, bl_value output, bl_dtype type, void *elements,
                              int64_t count);

/* The message of the last failure, valid until the next call on the function. */
const char *bl_function_error(const bl_function *function);

#ifdef __cplusplus
}
#endif

#endif
