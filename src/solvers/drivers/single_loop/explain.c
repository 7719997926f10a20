/* A single loop never solves its lower level, so a nested solve checks where it has got to. */
#include "core/vectors.h"
#include "solvers/drivers/answer.h"
#include "solvers/drivers/nested/nested.h"
#include "solvers/drivers/single_loop/joint.h"
#include "solvers/methods/list.h"
#include "solvers/problem/prox.h"

#include <stdlib.h>

/* Solves the lower level at the loop's x and from its y. */
static bl_status consult(const job *work, job *other)
{
    const model *of = &work->model;
    options *settings = &other->asked.options;
    work->init(other, work->asked.graph);
    other->asked.poll = work->asked.poll;
    other->asked.ignores_estimates = true;
    settings->method = method_index("bda");
    settings->engine = of->options->engine;
    settings->seed = of->options->seed;
    settings->iters = of->bulk > LARGE_BULK ? 2 : 30;
    for (const bl_value *y = of->y.values.at; y < of->y.values.at + of->y.values.count; y++)
        TRY(job_write_start(other, *y, work->last.y + declaration_of(of->graph, *y).offset));
    TRY(job_ready(other));
    vector_copy(work->size, other->x, work->x);
    job_moved(other);
    TRY(job_evaluate(other, KNOWS_GRADIENT));
    const nested *driven = other->state;
    if (!is_implicit(driven))
        return fail(&other->failure, BL_DIVERGED, "%s",
                    driven->obstacle ? obstacle_text(driven->obstacle) : driven->why_unrolled);
    other->diagnosis = empty_diagnosis();
    return other->driver->explain(other->state, &other->diagnosis);
}

static void compare_with(const joint *loop, job *exact, diagnosis *found)
{
    const job *work = loop->job;
    const double sign = sign_of(&work->model, BL_UPPER_LEVEL);
    const double own = work->last.upper;
    const double solved = exact->last.upper;
    found->singleton = exact->diagnosis.singleton;
    found->rhg_biased = exact->diagnosis.rhg_biased;
    found->distance = vector_distance(work->model.y.size, work->last.y, exact->last.y);
    found->solved_upper = sign * solved;
    const double best = job_solve(exact, NULL, NULL) >= 0 ? exact->last.upper : solved;
    /* Two digits of F under the noise of batches, and else three. */
    const double slack = (loop->has_batches ? 1e-2 : 1e-3) * fmax(fabs(own), fabs(best)) +
                         1e-6 * loop->control.first_upper;
    const bool is_off = fabs(own - solved) > slack || solved - best > slack;
    say(is_off ? &found->warnings : &found->notes,
        "F is %.6g at %s's own y, and %.6g with the lower level solved. A few exact steps from "
        "this x reach %.6g.%s",
        sign * own, loop->name, sign * solved, sign * best,
        !is_off ? ""
        : found->singleton == 0 && !loop->rules->aggregates
            ? " The lower level has many solutions; use bamm or bda."
            : " Raise iters, or use bda.");
}

bl_status joint_explain(void *state, diagnosis *found)
{
    const joint *loop = state;
    const job *work = loop->job;
    if (!loop->is_step_given)
        say(&found->notes, "lower-step is now %.3g, from the measured L_f = %.3g.",
            work->last.schedule[BL_LOWER_STEP], loop->control.spectral_radius);
    if (work->asked.options.early_stop) {
        say(&found->notes, "y is the loop's own, and was not checked against a solution.");
        return BL_OK;
    }
    job *exact = calloc(1, sizeof *exact);
    if (exact && consult(work, exact) == BL_OK)
        compare_with(loop, exact, found);
    else
        say(work->end.has_converged ? &found->notes : &found->warnings,
            "The result could not be checked by solving the lower level: %s.",
            exact ? exact->failure.message : "memory ran out");
    if (exact)
        job_reset(exact);
    free(exact);
    return BL_OK;
}
