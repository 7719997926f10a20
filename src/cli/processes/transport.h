/* What the processes of one job say to each other: through MPI, or nothing in a build without it.
 */
#ifndef CLI_PROCESSES_TRANSPORT_H
#define CLI_PROCESSES_TRANSPORT_H

#include <bilevel/bilevel.h>

#include <stdbool.h>
#include <stddef.h>

/* Joins the job that launched this process. Returns false in a build without MPI. */
bool transport_open(int *index, int *count);
void transport_close(void);

/* Every process must make these two calls, in the same order. */
void transport_sum(void *numbers, bl_dtype type, int64_t count);
void transport_broadcast(void *bytes, size_t size);

/* Whether all the others make this call too within that time, whatever they are waiting for now. */
bool transport_meet(double seconds);

/* Ends every process of the job. */
void transport_abort(int status);

#endif
