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

bl_status follow_edge(job *work, bool *has_moved)
{
    job *scout;
    bl_status status = scout_create(work, true, &scout);
    if (status == BL_OK) {
        vector_copy(work->size, scout->x, work->x);
        if (work->knows > KNOWS_NOTHING)
            vector_copy(work->model.y.size, scout->x + work->size, work->last.y);
        project(&scout->set, scout->x);
        job_moved(scout);
        status = job_solve(scout, NULL, NULL);
    }
    *has_moved = status == BL_CONVERGED;
    if (*has_moved) {
        vector_copy(work->size, work->x, scout->x);
        job_moved(work);
        work->end.error = scout->end.error;
    }
    const bool is_failure = status < 0 && !rules_out_x(status);
    if (is_failure)
        status = scout ? (work->failure = scout->failure).status : fail_memory(&work->failure);
    scout_free(scout);
    return is_failure ? status : BL_OK;
}
