/* A scout is a second job on the same problem. It starts afresh, so a resumed run repeats it. */
#ifndef BILEVEL_SOLVERS_DRIVERS_MULTISTART_SCOUT_H
#define BILEVEL_SOLVERS_DRIVERS_MULTISTART_SCOUT_H

#include "solvers/drivers/job.h"

/* A nested one, at the declared start. Free it even when this fails. */
bl_status scout_create(const job *work, variant kind, const double *ideal, job **scout);
void scout_free(job *scout);

/* Solves until it has done so much work. */
bl_status scout_solve(job *scout, double work);

/* Where x only prices the follower's choices, as tolls do, the leader has an ideal y. The x at
 * which the follower would lose least by taking it is a convex problem, if f is linear in x (Hearn
 * and Ramana, 1998). This moves there if that takes F most of the way to its ideal. `end.error` is
 * then NaN, unless F has reached it. */
bl_status steer(job *work, bool *has_moved);

/* Solves from the job's x with the edge of the follower's feasibility as a constraint. If that
 * converges, it moves there, and the result counts as certified. Otherwise nothing changes. */
bl_status follow_edge(job *work, bool *has_moved);

#endif
