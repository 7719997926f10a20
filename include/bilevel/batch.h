/* Batches: one problem at many x, or with many sets of data, on all threads. */
#ifndef BILEVEL_BATCH_H
#define BILEVEL_BATCH_H

#include <bilevel/solver.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each member is solved and checked on its own, from the declared start of y. So its results
 * depend on neither the other members nor the threads. A batch compiles once for all sizes.
 *
 * It takes the problem, the options and the poll from a solver, which must outlive it, and tells of
 * a failure through bl_solver_error. It leaves that solver's x and y alone. */
typedef struct bl_batch bl_batch;

/* Returns NULL when memory runs out or the solver is null. */
bl_batch *bl_batch_create(bl_solver *solver);
void bl_batch_destroy(bl_batch *batch);

/* Begins a batch of so many members, and forgets what was written for the last. */
bl_status bl_batch_begin(bl_batch *batch, int64_t count);

/* Copies in an upper variable or dense data: the elements of one member after another, or just one
 * member's, which then serve all. What is not written has its declared start, or the graph's data.
 */
bl_status bl_batch_write(bl_batch *batch, bl_value input, const double *numbers, int64_t count);

/* As bl_solver_evaluate and bl_solver_hypergradient, for every member. If any fails, they return
 * the status of the first, with a message that names it. The others still have their results. */
bl_status bl_batch_evaluate(bl_batch *batch);
bl_status bl_batch_hypergradient(bl_batch *batch);

/* How a member's last run ended. A failure that is no member's own, such as a bad option or an
 * interruption, is that of all. */
bl_status bl_batch_status(const bl_batch *batch, int64_t member);

/* These copy results of the last run, one member after another, with NaN for one that failed: a
 * lower variable or F, an upper variable's hypergradient, and a lower constraint's multiplier. */
bl_status bl_batch_read(bl_batch *batch, bl_value value, double *numbers, int64_t count);
bl_status bl_batch_read_hypergradient(bl_batch *batch, bl_value upper, double *numbers,
                                      int64_t count);
bl_status bl_batch_read_multiplier(bl_batch *batch, int index, double *numbers, int64_t count);

#ifdef __cplusplus
}
#endif

#endif
