/* The state after the last finished step, which a thread saves as soon as a signal comes. A
 * launcher may kill the program a second later, long before the next step ends. */
#ifndef BILEVEL_CLI_RUN_SNAPSHOT_H
#define BILEVEL_CLI_RUN_SNAPSHOT_H

#include "run/checkpoint.h"
#include "run/history.h"

typedef struct snapshot snapshot;

/* Call while interrupts are deferred. It takes over `settings`. */
snapshot *snapshot_create(const char *path, json_t *settings);
void snapshot_destroy(snapshot *self);

/* Both return 0, or an errno. */
int snapshot_take(snapshot *self, bl_solver *solver, const history *figures, double seconds);
int snapshot_write(snapshot *self, bl_status ending);

/* Reads a part of the solver's state, in place of what the array holds. */
bool read_part(bl_solver *solver, bl_part part, number_array *saved);

#endif
