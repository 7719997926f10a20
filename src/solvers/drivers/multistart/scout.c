/* Sets scouts up. */
#include "solvers/drivers/multistart/scout.h"

#include "core/vectors.h"
#include "solvers/drivers/answer.h"
#include "solvers/drivers/nested/nested.h"

#include <stdlib.h>

static const driver *pick_nested(job *work)
{
    (void)work;
    return &nested_driver;
}

bl_status scout_create(const job *work, bool relaxes_edge, job **scout)
{
    const request *asked = &work->asked;
    job *made = *scout = calloc(1, sizeof *made);
    if (!made)
        return BL_NO_MEMORY;
    work->init(made, asked->graph);
    made->pick = pick_nested;
    made->asked.options = asked->options;
    made->asked.options.time_limit = NAN;
    made->asked.poll = asked->poll;
    made->asked.relaxes_edge = relaxes_edge;
    for (int32_t i = 0; i < asked->start_count; i++)
        if (asked->starts[i])
            TRY(job_write_start(made, asked->graph->inputs[i].value, asked->starts[i]));
    return job_ready(made);
}

void scout_free(job *scout)
{
    if (scout)
        job_reset(scout);
    free(scout);
}

/* So near the edge, the follower may be beyond its solvers. */
static bl_status move_if_solvable(job *work, const job *scout, bool *has_moved)
{
    const fault doubt = work->end.doubt;
    TAKE_VECTORS(&work->space, own, *x);
    vector_copy(work->size, own.x, work->x);
    vector_copy(work->size, work->x, scout->x);
    job_moved(work);
    TRY(nested_driver.notice(work->state, RESULTS_CHANGED));
    const bl_status status = job_evaluate(work, KNOWS_GRADIENT);
    *has_moved = status == BL_OK && work->last.standing == Y_IS_SOLVED;
    work->end.error = scout->end.error;
    if (*has_moved)
        return BL_OK;
    vector_copy(work->size, work->x, own.x);
    job_moved(work);
    TRY(rules_out_x(status) ? BL_OK : status);
    TRY(nested_driver.notice(work->state, RESULTS_CHANGED));
    const bl_status back = job_evaluate(work, KNOWS_GRADIENT);
    work->end.doubt = doubt;
    return rules_out_x(back) ? BL_OK : back;
}

static bl_status solve_within_margin(job *work, double margin, bool *has_moved)
{
    job *scout;
    bl_status status = scout_create(work, true, &scout);
    if (status == BL_OK) {
        vector_copy(work->size, scout->x, work->x);
        if (work->knows > KNOWS_NOTHING)
            vector_copy(work->model.y.size, scout->x + work->size, work->last.y);
        project(&scout->set, scout->x);
        job_moved(scout);
    }
    /* The second time, the margin is in the sizes of the answer. */
    for (int round = 0; round < 2 && status == (round ? BL_CONVERGED : BL_OK); round++) {
        status = round ? job_anchor(scout, scout->x, scout->last.y) : BL_OK;
        status = status < 0 ? status : job_notify(scout, RESULTS_CHANGED);
        set_margins(&scout->model, margin);
        status = status < 0 ? status : job_solve(scout, NULL, NULL);
    }
    *has_moved = false;
    if (status == BL_CONVERGED && move_if_solvable(work, scout, has_moved) < 0) {
        scout_free(scout);
        return work->failure.status;
    }
    const bool is_failure = status < 0 && !rules_out_x(status);
    if (is_failure)
        status = scout ? (work->failure = scout->failure).status : fail_memory(&work->failure);
    scout_free(scout);
    return is_failure ? status : BL_OK;
}

/* There is no room for a margin where two inequalities make an equality. */
bl_status follow_edge(job *work, bool *has_moved)
{
    const double least = is_double(&work->lower) ? 3e-9 : 3e-6;
    const double margins[] = {least, 1000 * least, 0};
    *has_moved = false;
    for (int i = 0; i < 3 && !*has_moved; i++)
        TRY(solve_within_margin(work, margins[i], has_moved));
    return BL_OK;
}
