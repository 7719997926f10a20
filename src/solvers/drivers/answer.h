/* Every answer of a job passes the verdict. What fails is mended, or gets a status that says so. */
#ifndef BILEVEL_SOLVERS_DRIVERS_ANSWER_H
#define BILEVEL_SOLVERS_DRIVERS_ANSWER_H

#include "solvers/drivers/job.h"

/* As job_evaluate, for results that a user gets outside a solve. */
bl_status answer_at_x(job *work, knowledge wanted);

/* The same for a diagnosis, which has steps stand in for a solve that fails, and notes the doubt.
 */
bl_status inspect_at_x(job *work);

/* Given how a driver ended: the status that stands, or BL_OK to go on from a mended point. */
bl_status judge_ending(job *work, bl_status ending, bool may_move);

/* Whether F has reached the least that its formula allows. */
bool is_at_least_upper(const job *work, double upper);

bl_status job_step(job *work);
bl_status job_solve(job *work, int (*callback)(void *user), void *user);

#endif
