/* The single-loop driver: x, y and an auxiliary variable each take one step in an iteration, as in
 * the framework of Dagréou et al. (2022). */
#include "core/memory.h"
#include "core/vectors.h"
#include "solvers/drivers/single_loop/joint.h"
#include "solvers/methods/schedules.h"

enum {
    TEST_PAUSE = 32, /* iterations between tests on all the rows */
    PASSES_PER_TEST = 4
};

static const char *why_not(job *work)
{
    return work->method->rules->single ? NULL : "the method is not a single loop";
}

static bl_status build(void *state, job *work)
{
    TRY(model_close(&work->model));
    return joint_build(state, work, given_lower_step(&work->model));
}

static bl_status notice(void *state, event what)
{
    joint *loop = state;
    loop->is_started &= what != START_CHANGED;
    if (what == X_WILL_CHANGE || what == DATA_CHANGED || what == STEP_SIZES_ASKED)
        loop->control.review_at = 0;
    return what == THREADS_CHANGED ? joint_renew_threads(loop) : BL_OK;
}

static bl_status measure_all_rows(joint *loop, measured *found)
{
    job *work = loop->job;
    outcome *last = &work->last;
    *found = (measured){.y = last->y, .direction = last->gradient};
    work->knows = KNOWS_NOTHING;
    TRY(joint_measure(loop, work->iterations, found));
    last->upper = work->upper = found->upper;
    last->lower = found->lower;
    last->steps = 1;
    vector_fill(SCHEDULE_COUNT, last->schedule, NAN);
    last->schedule[BL_LOWER_STEP] = found->rho;
    work->knows = KNOWS_GRADIENT;
    return BL_OK;
}

static bl_status evaluate(void *state, knowledge wanted)
{
    (void)wanted;
    return measure_all_rows(state, &(measured){0});
}

/* Under the noise of batches there is no end to find, unless SAGA takes it away. */
static bool is_test_due(const joint *loop, int64_t iteration)
{
    const int64_t pause = larger(TEST_PAUSE, PASSES_PER_TEST * loop->slot_count);
    return (loop->slots || !loop->has_batches) && iteration > 0 && iteration % pause == 0;
}

static double share_of_largest(double size, double extent, double *largest)
{
    *largest = fmax(*largest, extent);
    return size > 0 ? size / *largest : 0;
}

/* The loop has converged when all three variables stand still. Short of that, a mu that has done
 * its work is cut. */
static bl_status test_for_end(joint *loop)
{
    static const double rest_share = 1e-3;   /* of mu's own pull, below which y is at rest */
    static const double motion_share = 0.01; /* of the tolerance, since steps understate the way */
    job *work = loop->job;
    step_control *seen = &loop->control;
    const double rounding = 8 * work->lower.epsilon;
    const double given = work->asked.options.tol;
    const double tolerance = !isnan(given) ? given : usual_gradient_tolerance(&work->lower);
    measured found;
    TAKE_VECTORS(&work->space, own, *moved);
    TRY(measure_all_rows(loop, &found));
    const double norm = projected_gradient_norm(&work->set, work->x, found.direction, own.moved);
    const double motion =
        fmax(share_of_largest(found.motion[0], found.extent[0], &seen->extent[0]),
             share_of_largest(found.motion[1], found.extent[1], &seen->extent[1]));
    seen->gradient = fmax(seen->gradient, norm);
    if (joint_is_aggregating(loop)) {
        const double share = loop->coefficients.numbers[STEP_MU] / seen->first_mu;
        seen->cuts += motion <= fmax(share * fmin(share, rest_share), rounding);
    } else if (norm <= tolerance * (isnan(given) ? fmin(seen->gradient, 1) : 1) &&
               motion <= fmax(motion_share * tolerance, rounding)) {
        work->end.has_converged = true;
        return BL_CONVERGED;
    }
    joint_anchor(loop, &found);
    return BL_OK;
}

static bl_status step(void *state, bool may_move)
{
    joint *loop = state;
    job *work = loop->job;
    if (!may_move)
        return evaluate(loop, KNOWS_GRADIENT);
    const bl_status ending = is_test_due(loop, work->iterations) ? test_for_end(loop) : BL_OK;
    if (ending != BL_OK)
        return ending;
    job_forget_results(work);
    TRY(joint_iterate(loop, &work->set, work->x, work->iterations));
    work->iterations++;
    return BL_OK;
}

const driver single_loop_driver = {"single-loop",
                                   why_not,
                                   sizeof(joint),
                                   .usual_iterations = 20000,
                                   .evaluates_on_request = true,
                                   .build = build,
                                   .release = joint_free,
                                   .notice = notice,
                                   .evaluate = evaluate,
                                   .step = step,
                                   .transfer = joint_transfer,
                                   .explain = joint_explain,
                                   .profile = joint_profile};
