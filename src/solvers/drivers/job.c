/* A job's life: building its driver, and following its data. */
#include "solvers/drivers/job.h"

#include "core/memory.h"
#include "core/vectors.h"
#include "solvers/hypergradient/implicit.h"
#include "solvers/lower/augmented_lagrangian.h"
#include "solvers/methods/list.h"
#include "solvers/problem/model.h"
#include "solvers/problem/prox.h"

#include <stdlib.h>

void job_forget_results(job *self)
{
    self->knows = KNOWS_NOTHING;
    self->is_put_off = self->diagnosis.is_made = false;
    self->end.error = self->end.bound = NAN;
    self->end.has_converged = self->end.is_certified = false;
    self->end.is_checked = self->end.is_judged = false;
    self->end.doubt.status = BL_OK;
}

void job_moved(job *self)
{
    variables_store(&self->model.x, self->x);
    job_forget_results(self);
}

void job_forget_driver(job *self)
{
    if (self->driver && self->state)
        self->driver->release(self->state);
    free(self->state);
    free(self->last.y);
    self->driver = NULL;
    self->state = NULL;
    self->last = (outcome){0};
    rows_free(&self->rows);
    lower_solver_free(&self->checker);
    space_free(&self->space);
    set_free(&self->set);
    lower_free(&self->lower);
    model_free(&self->model);
    job_forget_results(self);
}

void job_reset(job *self)
{
    job_forget_driver(self);
    request *asked = &self->asked;
    for (; asked->start_count > 0; asked->start_count--)
        free(asked->starts[asked->start_count - 1]);
    free(asked->starts);
    free(self->x);
    asked->starts = NULL;
    self->x = NULL;
    self->size = self->declared_size = self->iterations = self->call_began_at = self->mends = 0;
    self->is_resumed = false;
}

bl_status job_notify(job *self, event what)
{
    self->mends = what <= RESULTS_CHANGED ? 0 : self->mends;
    return self->driver ? self->driver->notice(self->state, what) : BL_OK;
}

/* Variables that x had before keep their values. New ones come after them, at their start. */
static bl_status start_x(job *self)
{
    const int64_t size = self->model.x.size;
    const int64_t declared_size = self->asked.graph->problem.upper_size;
    if (size == self->size && declared_size == self->declared_size)
        return BL_OK;
    double *x = allocate_zeroed(size, sizeof *x);
    const bl_status status = x ? upper_start(&self->model, x) : fail_memory(&self->failure);
    if (status < 0) {
        free(x);
        return status;
    }
    if (x && self->x)
        vector_copy(self->declared_size, x, self->x);
    free(self->x);
    self->x = x;
    self->size = size;
    self->declared_size = declared_size;
    return BL_OK;
}

static bl_status build(job *self)
{
    model *problem = &self->model;
    self->method = method_of(&self->asked.options);
    TRY(model_open(problem, &self->asked, &self->failure));
    problem->is_optimistic = self->method->rules->reads_upper;
    self->solves_lower =
        !self->method->rules->single && !why_not_implicit(problem, self->method->rules);
    if (self->solves_lower)
        TRY(take_l1_from_f(problem));
    TRY(lower_init(&self->lower, problem));
    if (self->asked.options.starts > 1 &&
        (self->method->rules->single || loads_tasks(problem) || draws_batches(problem)))
        return fail(&self->failure, BL_BAD_OPTION,
                    "starts needs values of F to compare, which tasks, mini-batches and single "
                    "loops do not give; try several seeds");
    if (problem->has_prices && (!self->solves_lower || self->method->rules->at_solution))
        return fail(
            &self->failure, BL_BAD_OPTION,
            "a multiplier belongs to a solved lower level, so F can use it only with K = auto, "
            "and a method such as auto, bda or rhg");
    self->has_new_data = false;
    self->driver = self->pick(self);
    if (!self->driver)
        return self->failure.status;
    self->solves_lower &= !self->driver->trains;
    self->state = calloc(1, self->driver->state_size);
    TRY(self->state ? self->driver->build(self->state, self) : fail_memory(&self->failure));
    TRY(set_init(&self->set, problem->graph, &self->failure));
    self->space = self->lower.x_space = (vector_space){problem->x.size, &self->failure, NULL};
    self->last.y = allocate_zeroed(problem->y.size + problem->x.size + problem->lower_set.size +
                                       problem->upper_set.size,
                                   sizeof(double));
    if (!self->last.y)
        return fail_memory(&self->failure);
    self->last.gradient = self->last.y + problem->y.size;
    self->last.multipliers = self->last.gradient + problem->x.size;
    self->last.upper_multipliers = self->last.multipliers + problem->lower_set.size;
    return start_x(self);
}

bl_status job_visit_start(job *self)
{
    TAKE_VECTORS(&self->space, own, *start);
    if (self->model.anchor)
        vector_copy(self->size, own.start, self->model.anchor);
    else
        TRY(upper_start(&self->model, own.start));
    project(&self->set, own.start);
    variables_store(&self->model.x, own.start);
    return BL_OK;
}

bl_status job_return(job *self, bl_status status)
{
    variables_store(&self->model.x, self->x);
    return status;
}

bl_status job_rows(job *self)
{
    if (self->rows.is_current)
        return BL_OK;
    TRY(job_visit_start(self));
    return job_return(self, rows_update(&self->rows, &self->model, self->set.low, self->set.high));
}

/* Mini-batches and tasks are new in each iteration. */
static bl_status draw_data(job *self)
{
    bool is_new;
    const bl_status status = model_draw(&self->model, self->iterations, &is_new);
    if (is_new)
        job_forget_results(self);
    return status;
}

static bl_status take_scales(job *self)
{
    self->rows.is_current = false;
    if (self->asked.graph->constraint_count == 0)
        return BL_OK;
    TRY(job_visit_start(self));
    return job_return(self, scale_constraints(&self->lower));
}

bl_status job_anchor(job *self, const double *x, const double *y)
{
    model *of = &self->model;
    of->anchor = of->anchor ? of->anchor : allocate_zeroed(self->size + of->y.size, sizeof(double));
    if (!of->anchor)
        return fail_memory(&self->failure);
    vector_copy(self->size, of->anchor, x);
    vector_copy(of->y.size, of->anchor + self->size, y);
    job_moved(self);
    return take_scales(self);
}

static bl_status take_in_data(job *self)
{
    const bool is_put_off = self->is_put_off;
    TRY(twins_refresh(&self->model.twins, self->model.graph, &self->failure));
    model_refresh(&self->model);
    TRY(upper_bounds(&self->model, self->set.low, self->set.high));
    project(&self->set, self->x);
    self->model.known.is_made = false;
    free(self->model.anchor);
    self->model.anchor = NULL;
    TRY(take_scales(self));
    job_moved(self);
    self->is_put_off = is_put_off;
    return BL_OK;
}

static bl_status rebuild(job *self)
{
    job_forget_driver(self);
    bl_status status = build(self);
    if (status < 0 && self->model.graph && !graph_usable(self->model.graph))
        status = (self->failure = self->model.graph->failure).status;
    status = status < 0 ? status : take_in_data(self);
    if (status < 0)
        job_forget_driver(self);
    return status;
}

bl_status job_ready(job *self)
{
    const bl_graph *graph = self->asked.graph;
    if (!graph_usable(graph))
        return (self->failure = graph->failure).status;
    if (!self->driver || self->problem_revision != graph->problem_revision) {
        TRY(rebuild(self));
    } else if (self->data_revision != graph->data_revision) {
        self->has_new_data = true;
        TRY(take_in_data(self));
        TRY(draw_data(self));
        TRY(job_notify(self, DATA_CHANGED));
    }
    self->problem_revision = graph->problem_revision;
    self->data_revision = graph->data_revision;
    return draw_data(self);
}

bl_status job_evaluate(job *self, knowledge wanted)
{
    TRY(job_ready(self));
    if (self->knows >= wanted)
        return BL_OK;
    const fault *singularity = &self->model.singularity;
    self->model.singularity.status = BL_OK;
    self->knows = KNOWS_NOTHING;
    const bl_status status = self->driver->evaluate(self->state, wanted);
    self->is_put_off &= status < 0;
    if (status != BL_DIVERGED || singularity->status == BL_OK)
        return status;
    return (self->failure = *singularity).status;
}

bl_status job_write_start(job *self, bl_value lower, const double *numbers)
{
    request *asked = &self->asked;
    const int32_t input = graph_find(asked->graph, lower)->attribute[0];
    const int64_t count = bl_size(asked->graph, lower);
    if (input >= asked->start_count) {
        double **starts =
            realloc(asked->starts, (size_t)asked->graph->input_count * sizeof *starts);
        if (!starts)
            return fail_memory(&self->failure);
        for (asked->starts = starts; asked->start_count < asked->graph->input_count;)
            starts[asked->start_count++] = NULL;
    }
    if (!asked->starts[input]) {
        job_forget_driver(self);
        asked->starts[input] = allocate_zeroed(count, sizeof(double));
    }
    if (!asked->starts[input])
        return fail_memory(&self->failure);
    vector_copy(count, asked->starts[input], numbers);
    if (!self->driver)
        return BL_OK;
    const int64_t offset = declaration_of(asked->graph, lower).offset;
    variables_store_part(&self->model.written, offset, numbers, count);
    self->last_written = lower;
    self->rows.is_current = false;
    const bl_status status = job_notify(self, START_CHANGED);
    job_forget_results(self);
    return status;
}

bl_status job_enter_set(job *self)
{
    TRY(job_ready(self));
    if (self->has_new_data && self->driver->reads_coefficients && self->driver->why_not(self))
        TRY(rebuild(self));
    self->has_new_data = false;
    if (self->is_written) {
        project(&self->set, self->x);
        if (vector_distance(self->size, self->x, self->model.x.numbers) > 0)
            job_moved(self);
    }
    self->is_written = false;
    return BL_OK;
}

bl_status job_fail_unsolved(job *self, const char *why)
{
    return fail(&self->failure, BL_UNSOLVED, "%s. A number for K gives the result of so many steps",
                why);
}
