/* The processes that mpirun starts. All do the same work on their share, and only the first prints
 * and saves. Without mpirun there is one, and these calls do nothing. */
#ifndef CLI_PROCESSES_PROCESSES_H
#define CLI_PROCESSES_PROCESSES_H

#include "complaints.h"

#include <bilevel/bilevel.h>

#include <stdbool.h>
#include <stddef.h>

/* Complains and returns false when a launcher started several processes that cannot talk. */
bool processes_start(void);

int process_index(void);
int process_count(void);
bool process_is_first(void);

/* Has a new graph's problem solved by all the processes together. */
void processes_share(bl_graph *graph);

/* Every process must make these calls, in the same order. The broadcast is from the first. */
void processes_sum(double *numbers, int64_t count);
void processes_broadcast(void *bytes, size_t size);

/* Called after a failure. It returns if every process has failed. Otherwise the others would wait
 * for this one for ever, so it says why and ends the job. */
void processes_fail_together(exit_status status);

/* Leaves the job after its last exchange, or after a failure. A second call does nothing. */
void processes_end(exit_status status);

#endif
