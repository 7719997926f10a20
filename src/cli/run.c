/* Solves with a progress bar, and gathers the figures of the run. */
#include "run.h"

#include "progress.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static int show_progress(bl_solver *solver, void *bar)
{
    progress_update(bar, bl_solver_stat(solver, BL_STAT_ITERATIONS),
                    bl_solver_stat(solver, BL_STAT_UPPER));
    return 0;
}

static bl_status solve_with_progress(const plan *settings, bl_solver *solver, const run *self)
{
    char *label = format_text("%-4s K=%" PRId64, self->method, self->step_count);
    progress bar = progress_begin(label, plan_number(settings, "iters"));
    bl_status status = bl_solver_solve(solver, settings->quiet ? NULL : show_progress, &bar);
    progress_end(&bar);
    free(label);
    return status;
}

run run_solver(const plan *settings, bl_solver *solver, const char *method, const char *step_count)
{
    run self = {.method = method, .step_count = (int64_t)strtod(step_count, NULL)};
    self.status = plan_configure(settings, solver, method, step_count);
    if (self.status == BL_OK)
        self.status = solve_with_progress(settings, solver, &self);

    self.iterations = (int64_t)fmax(bl_solver_stat(solver, BL_STAT_ITERATIONS), 0);
    self.upper = bl_solver_stat(solver, BL_STAT_UPPER);
    self.lower = bl_solver_stat(solver, BL_STAT_LOWER);
    self.lower_step = bl_solver_stat(solver, BL_STAT_LOWER_STEP);
    if (self.status < 0)
        run_fail(&self, solver, self.status);
    return self;
}

void run_fail(run *self, const bl_solver *solver, bl_status failure)
{
    complain("%s with K = %" PRId64 " failed: %s", self->method, self->step_count,
             bl_solver_error(solver));
    self->status = failure;
    self->upper = self->lower = self->lower_step = NAN;
}

exit_status run_exit_status(const run *self, exit_status so_far)
{
    /* Some faults in options, as in a formula for alpha, show only when the solver compiles. */
    if (self->status == BL_BAD_OPTION)
        return STATUS_BAD_INPUT;
    return self->status < 0 && so_far == STATUS_RESULT ? STATUS_FAILED : so_far;
}

json_t *run_as_json(const run *self)
{
    json_t *object = json_object();
    json_object_set_new(object, "method", json_string(self->method));
    json_object_set_new(object, "K", json_integer(self->step_count));
    json_object_set_new(object, "status", json_string(bl_status_name(self->status)));
    json_object_set_new(object, "iterations", json_integer(self->iterations));
    json_object_set_new(object, "seconds", number_or_null(self->seconds));
    json_object_set_new(object, "F", number_or_null(self->upper));
    json_object_set_new(object, "f", number_or_null(self->lower));
    json_object_set_new(object, "lower_step", number_or_null(self->lower_step));
    return object;
}
