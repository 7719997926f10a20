/* Solves one member of a batch, as if no other had come before. */
#include "solvers/batch/worker.h"

#include "core/reals.h"
#include "core/vectors.h"
#include "solvers/drivers/answer.h"
#include "solvers/drivers/multistart/scout.h"

#include <float.h>
#include <stdlib.h>

static void dismiss_job(batch_worker *self)
{
    dense_qp_free(&self->qp);
    scout_free(self->job);
    self->job = NULL;
}

void worker_free(batch_worker *self)
{
    dismiss_job(self);
    free(self->inputs);
}

bl_status worker_follow(batch_worker *self, const job *owner, const options *given,
                        const members *all)
{
    const bl_graph *graph = owner->asked.graph;
    request *asked = &self->like.asked;
    // NOLINTNEXTLINE(*-suspicious-memory-comparison,cert-*): a false alarm only costs a compile
    if (memcmp(&asked->options, given, sizeof *given) != 0 ||
        self->view.problem_revision != graph->problem_revision)
        dismiss_job(self);
    const size_t bytes = (size_t)graph->input_count * sizeof *self->inputs;
    graph_input *inputs = realloc(self->inputs, bytes + 1);
    if (!inputs)
        return BL_NO_MEMORY;
    const uint64_t revision = self->view.data_revision;
    self->view = *graph;
    self->view.inputs = self->inputs = memcpy(inputs, graph->inputs, bytes);
    self->view.data_revision = revision + (self->shared_revision != all->data_revision);
    self->qp.is_factorised &= self->shared_revision == all->data_revision;
    self->shared_revision = all->data_revision;
    self->like.init = owner->init;
    memcpy(&asked->options, given, sizeof *given);
    asked->graph = &self->view;
    asked->poll = owner->asked.poll;
    return BL_OK;
}

static bl_status take_inputs(batch_worker *self, const members *all, int64_t member)
{
    bl_graph *view = &self->view;
    for (int32_t i = 0; i < all->input_count; i++) {
        const member_input *given = &all->inputs[i];
        if (!given->elements || !given->stride)
            continue;
        const node *leaf = graph_find(view, view->inputs[i].value);
        const bool is_data = view->inputs[i].role == ROLE_DATA;
        TRY(check_elements(view, leaf, is_data ? view->real : BL_F64,
                           given->elements + (size_t)member * given->stride,
                           shape_size(&leaf->shape), &self->failure));
        view->data_revision += is_data;
    }
    for (int32_t i = 0; i < all->input_count; i++)
        if (all->inputs[i].elements && view->inputs[i].role == ROLE_DATA)
            view->inputs[i].elements =
                all->inputs[i].elements + (size_t)member * all->inputs[i].stride;
    return BL_OK;
}

static bl_status take_x(job *work, const members *all, int64_t member)
{
    const bl_graph *graph = work->asked.graph;
    int64_t written = 0;
    for (int32_t i = 0; i < all->input_count; i++)
        if (all->inputs[i].elements && graph->inputs[i].role == ROLE_UPPER)
            written += bl_size(graph, graph->inputs[i].value);
    if (written < work->size)
        TRY(upper_start(&work->model, work->x));
    for (int32_t i = 0; i < all->input_count; i++)
        if (all->inputs[i].elements && graph->inputs[i].role == ROLE_UPPER)
            memcpy(work->x + graph->inputs[i].offset,
                   all->inputs[i].elements + (size_t)member * all->inputs[i].stride,
                   (size_t)bl_size(graph, graph->inputs[i].value) * sizeof(double));
    job_moved(work);
    return BL_OK;
}

static bl_status solve_in_general(job *work, const members *all, int64_t member, knowledge wanted)
{
    double *start;
    TRY(job_ready(work));
    TRY(take_x(work, all, member));
    TAKE_BLOCK(&work->space, start, work->model.y.size);
    TRY(lower_start(&work->model, start));
    TRY(job_anchor(work, work->x, start));
    TRY(job_notify(work, MEMBER_CHANGED));
    return answer_at_x(work, wanted);
}

static bl_status solve(batch_worker *self, const members *all, int64_t member, knowledge wanted)
{
    job *work = self->job;
    model *of = &work->model;
    bool is_done = false;
    TRY(poll_now(work->asked.poll, &work->failure));
    /* The general solvers would also take their scales again. */
    if (self->fed_revision != self->view.data_revision) {
        TRY(twins_refresh(&of->twins, of->graph, &work->failure));
        model_refresh(of);
        self->fed_revision = self->view.data_revision;
    }
    if (work->solves_lower && !work->method->rules->at_solution) {
        TRY(take_x(work, all, member));
        TRY(dense_qp_solve(&self->qp, &work->lower, wanted, &work->last, &is_done));
        work->upper = work->last.upper;
    }
    return is_done ? BL_OK : solve_in_general(work, all, member, wanted);
}

bl_status worker_solve(batch_worker *self, const members *all, int64_t member, knowledge wanted)
{
    TRY(take_inputs(self, all, member));
    bl_status status = self->job ? BL_OK : scout_create(&self->like, AS_DECLARED, NULL, &self->job);
    if (!self->job)
        return fail_memory(&self->failure);
    status = status < 0 ? status : solve(self, all, member, wanted);
    if (status < 0)
        self->failure = self->job->failure;
    if (status == BL_NO_MEMORY || !self->job->driver)
        dismiss_job(self);
    return status;
}
