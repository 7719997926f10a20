/* The one loop that runs every driver, and the one place where it may end. */
#include "solvers/drivers/answer.h"

#include "core/vectors.h"
#include "solvers/verify/verify.h"

#include <omp.h>

enum {
    MOST_MENDS = 8,
    FIRST_MIDWAY_CHECK = 64 /* iterations, and then at each doubling */
};

bool is_at_least_upper(const job *work, double upper)
{
    const double least = work->model.known.least_upper;
    const double epsilon = work->lower.epsilon;
    return work->model.known.is_made && isfinite(least) &&
           upper <= least + 4 * epsilon * fabs(least) + fmin(100 * work->last.rounding, epsilon);
}

static bool seeks_best(const job *work)
{
    return work->method->rules->searches || work->asked.options.starts > 1;
}

static bl_status check(job *work, bool is_optimal, verdict *found)
{
    const claim stated = {work->last.y,
                          work->upper,
                          is_optimal,
                          seeks_best(work) && (work->last.standing != Y_IS_SEARCHED ||
                                               work->model.y.size >= MANY_ELEMENTS),
                          work->last.standing == Y_IS_SOLVED,
                          work->last.standing == Y_IS_SEARCHED,
                          work->end.is_certified || work->last.standing != Y_IS_SEARCHED,
                          &work->set};
    *found = (verdict){PASSES, .why = work->why_unsolved};
    if (work->last.standing == Y_IS_UNSOLVED) {
        found->finding = IS_NO_SOLUTION;
        return BL_OK;
    }
    const bl_status status = verify(&work->lower, &work->checker, &stated, found);
    store_multipliers(&work->model.lower_set, work->last.multipliers);
    return job_return(work, status);
}

static bool can_mend(const job *work, const verdict *found)
{
    return found->finding != IS_NO_SOLUTION || work->last.standing == Y_IS_SEARCHED;
}

/* Scales that were taken at a far start are the usual cause, so they are taken again here. */
static bl_status mend(job *work, const verdict *found)
{
    vector_copy(work->size, work->x, found->x);
    TRY(job_anchor(work, found->x, found->y));
    work->offered_y = found->y;
    return job_notify(work, MEND_ASKED);
}

bl_status answer_at_x(job *work, knowledge wanted)
{
    verdict found;
    for (int mends = 0;; mends++) {
        TRY(job_evaluate(work, wanted));
        if (work->end.is_checked || work->is_solving || !work->solves_lower)
            return BL_OK;
        TRY(check(work, false, &found));
        work->end.is_checked = found.finding == PASSES;
        if (work->end.is_checked)
            return BL_OK;
        if (mends == MOST_MENDS || !can_mend(work, &found))
            return job_fail_unsolved(work, found.why.message);
        TRY(mend(work, &found));
    }
}

bl_status inspect_at_x(job *work)
{
    work->is_stepping = true;
    const bl_status status = answer_at_x(work, KNOWS_VALUES);
    work->is_stepping = false;
    if (status != BL_UNSOLVED || work->knows == KNOWS_NOTHING)
        return status;
    work->end.doubt = work->failure;
    return BL_OK;
}

static bl_status give_up(job *work, const verdict *found)
{
    work->failure = work->end.doubt = found->why;
    work->end.error = NAN;
    return found->why.status == BL_UNSOLVED ? BL_LOWER_UNSOLVED : found->why.status;
}

bl_status judge_ending(job *work, bl_status ending, bool may_move)
{
    verdict found;
    const bool has_ended = ending == BL_CONVERGED || ending == BL_STALLED;
    if (!has_ended || !work->solves_lower || work->end.is_judged)
        return ending;
    TRY(job_evaluate(work, KNOWS_VALUES));
    if (is_at_least_upper(work, work->upper)) {
        ending = BL_CONVERGED;
        work->end.is_certified = true;
        work->end.doubt.status = BL_OK;
    }
    TRY(check(work, true, &found));
    if (found.finding != PASSES && can_mend(work, &found) && work->mends < MOST_MENDS) {
        if (!may_move)
            return BL_OK;
        work->mends++;
        work->iterations++;
        TRY(mend(work, &found));
        return job_evaluate(work, KNOWS_GRADIENT);
    }
    work->end.is_checked = work->end.is_judged = true;
    return found.finding == PASSES ? ending : give_up(work, &found);
}

/* A long descent may be following a y that the lower level would not choose. */
static bl_status check_midway(job *work)
{
    verdict found;
    const int64_t taken = iterations_in_call(work);
    if (taken < FIRST_MIDWAY_CHECK || (taken & (taken - 1)) || !seeks_best(work) ||
        work->knows == KNOWS_NOTHING || work->last.standing != Y_IS_SOLVED ||
        work->model.known.follower.is_convex)
        return BL_OK;
    TRY(check(work, false, &found));
    if (found.finding != HAS_BETTER_RESPONSE)
        return BL_OK;
    TRY(mend(work, &found));
    return job_evaluate(work, KNOWS_GRADIENT);
}

static bl_status step(job *work, bool may_move)
{
    work->end.is_judged = false;
    work->is_stepping = true;
    bl_status status = judge_ending(work, work->driver->step(work->state, may_move), may_move);
    status = status == BL_OK && may_move ? check_midway(work) : status;
    work->is_stepping = false;
    return status;
}

bl_status job_step(job *work)
{
    TRY(job_enter_set(work));
    return step(work, true);
}

static bl_status run(job *work, int (*callback)(void *user), void *user)
{
    TRY(job_enter_set(work));
    TRY(work->driver->begin ? work->driver->begin(work->state) : BL_OK);
    for (work->has_begun = true;;) {
        TRY(job_ready(work));
        if (callback && callback(user))
            return BL_STOPPED;
        if (omp_get_wtime() >= work->poll.deadline)
            return BL_OUT_OF_TIME;
        TRY(job_enter_set(work));
        const int64_t usual = work->asked.is_iters_given ? 0 : work->driver->usual_iterations;
        const bool may_move =
            iterations_in_call(work) < (usual ? usual : work->asked.options.iters);
        const bl_status status = step(work, may_move);
        if (status != BL_OK || !may_move)
            return status != BL_OK ? status : BL_OUT_OF_ITERATIONS;
    }
}

/* The results of a solve that ends early are as they are: its status tells that. */
static bl_status conclude(job *work, bl_status status, bool is_late)
{
    if (status == BL_INTERRUPTED && is_late && !work->has_begun)
        return fail(&work->failure, BL_UNSOLVED,
                    "time-limit passed before there was a first result");
    status = status == BL_INTERRUPTED && is_late ? BL_OUT_OF_TIME : status;
    if (status > BL_OK && work->solves_lower && !work->end.is_judged) {
        TRY(job_evaluate(work, KNOWS_VALUES));
        work->end.is_checked = true;
    }
    if (status == BL_OUT_OF_ITERATIONS && work->last.standing == Y_IS_UNSOLVED)
        return give_up(work, &(verdict){IS_NO_SOLUTION, .why = work->why_unsolved});
    return status;
}

bl_status job_solve(job *work, int (*callback)(void *user), void *user)
{
    const double limit = work->asked.options.time_limit;
    if (limit > 0 && work->asked.graph->processes.count > 1)
        return fail(&work->failure, BL_BAD_OPTION, "time-limit does not suit several processes");
    work->call_began_at = work->is_resumed ? work->call_began_at : work->iterations;
    work->is_resumed = work->has_begun = false;
    work->is_solving = true;
    work->poll.deadline = limit > 0 ? omp_get_wtime() + limit : INFINITY;
    bl_status status = run(work, callback, user);
    const bool is_late = omp_get_wtime() >= work->poll.deadline;
    work->poll.deadline = INFINITY;
    status = conclude(work, status, is_late);
    work->is_solving = false;
    if (is_trained(work))
        job_forget_results(work); /* which may be those of mini-batches */
    return status;
}
