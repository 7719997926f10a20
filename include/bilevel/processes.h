/* One problem, solved by several processes together. The library needs no MPI itself.
 *
 * Every process builds the same graph and makes the same calls in the same order, with the same x
 * and y. Each has data of its own, whose number of rows may differ. They share either rows, through
 * the two ops below, or else the tasks of a task loader. */
#ifndef BILEVEL_PROCESSES_H
#define BILEVEL_PROCESSES_H

#include <bilevel/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Replaces the numbers with their sum over all processes, as MPI_Allreduce does. Every process must
 * get the same bits. It is called on the thread that called the library. A result other than 0
 * fails the run with BL_PROCESS_FAILED. */
typedef int (*bl_process_sum)(void *numbers, bl_dtype type, int64_t count, void *user);

/* Makes this process number `index` of `count`. Call it before adding anything to the graph. */
bl_status bl_set_processes(bl_graph *graph, int index, int count, bl_process_sum sum, void *user);

/* The sum of every process's `a`, which must have the same shape in all of them. */
bl_value bl_sum_across(bl_graph *graph, bl_value a);

/* The mean of all the elements that the processes have in `a`, however many each has. */
bl_value bl_mean_across(bl_graph *graph, bl_value a);

#ifdef __cplusplus
}
#endif

#endif
