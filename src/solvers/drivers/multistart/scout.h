/* A scout is a second job on the same problem. It starts afresh, so a resumed run repeats it. */
#ifndef BILEVEL_SOLVERS_DRIVERS_MULTISTART_SCOUT_H
#define BILEVEL_SOLVERS_DRIVERS_MULTISTART_SCOUT_H

#include "solvers/drivers/job.h"

/* A nested one, at the declared start. Free it even when this fails. */
bl_status scout_create(const job *work, bool relaxes_edge, job **scout);
void scout_free(job *scout);

/* Solves from the job's x with the edge of the follower's feasibility as a constraint. If that
 * converges, it moves there, and the result counts as certified. Otherwise nothing changes. */
bl_status follow_edge(job *work, bool *has_moved);

#endif
