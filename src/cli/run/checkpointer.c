/* Resumes runs, and saves them at intervals, at their end and on a signal. */
#include "run/checkpointer.h"

#include "files/output.h"
#include "processes/processes.h"

#include "run/interrupt.h"
#include "run/run_settings.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *checkpointer_stem(const plan *settings, const run_request *request, const char *steps)
{
    const char *folder = settings->out;
    const char *method = request->method;
    char *stem = request->problem_number
                     ? format_text("%s/%d-%s", folder, request->problem_number, method)
                     : format_text("%s/%s", folder, method);
    char *named =
        bl_is_single_loop(method) ? format_text("%s", stem) : format_text("%s-K%s", stem, steps);
    char *whole = request->repeat ? format_text("%s-repeat%d", named, request->repeat)
                                  : format_text("%s", named);
    free(named);
    free(stem);
    return whole;
}

/* Returns NULL, or a phrase on what does not fit. */
static char *restore(const checkpointer *self, const checkpoint *saved, bl_solver *solver)
{
    const number_array *x = &saved->x;
    const number_array *progress = &saved->progress;
    if (bl_solver_restore(solver, BL_PART_X, x->numbers, x->shape[0]) != BL_OK ||
        bl_solver_restore(solver, BL_PART_PROGRESS, progress->numbers, progress->shape[0]) != BL_OK)
        return format_text("%s", bl_solver_error(solver));

    const double iterations = bl_solver_stat(solver, BL_STAT_ITERATIONS);
    if (iterations > plan_number(self->settings, "iters"))
        return format_text("it has taken %.0f steps, which is more than --iters", iterations);
    history *figures = &self->run->history;
    const int64_t rows = saved->history.shape[0];
    const int64_t length = saved->history.shape[1];
    const bool has_rows = bl_is_single_loop(self->request->method)
                              ? rows <= (int64_t)iterations + 1
                              : rows == (int64_t)iterations + 1;
    /* Version 1 has no accuracy. */
    if (!has_rows || (length != history_row_length(figures) &&
                      (length != HISTORY_TRACKED || saved->version > 1)))
        return format_text("its history does not match its %.0f steps", iterations);
    history_append(figures, saved->history.numbers, rows, length);
    self->run->seconds = saved->seconds;
    return NULL;
}

/* A run that a budget ended goes on when that budget has grown. */
static bool has_step_left(const checkpointer *self, const checkpoint *saved, bl_solver *solver,
                          double iterations)
{
    const bool has_iterations = iterations < plan_number(self->settings, "iters");
    const char *old_iters = checkpoint_setting(saved, "iters");
    if (saved->ending == BL_STOPPED)
        return saved->seconds / 60 < self->settings->minutes || !has_iterations;
    const double old_budget = old_iters ? strtod(old_iters, NULL) : INFINITY;
    const bool may_close_gap =
        saved->ending == BL_CONVERGED && plan_number(self->settings, "iters") > old_budget &&
        bl_solver_evaluate(solver) == BL_OK && bl_solver_stat(solver, BL_STAT_PROVED) == 0;
    return saved->ending == BL_OK ||
           (has_iterations && (iterations >= old_budget || may_close_gap));
}

static void resume(checkpointer *self, bl_solver *solver)
{
    checkpoint saved;
    char *fault = checkpoint_read(&saved, self->path);
    /* Before version 3, the fingerprint of the same files was taken of other numbers. */
    if (!fault && saved.version < 3 && self->request->is_interpreted &&
        run_settings_adopt_data(saved.settings, self->request))
        complain("warning: %s is from a release that read this data by other rules, so the data "
                 "cannot be checked against it",
                 self->path);
    if (!fault)
        fault = run_settings_compare(saved.settings, self->settings, self->request);
    if (!fault)
        fault = restore(self, &saved, solver);
    const double iterations = bl_solver_stat(solver, BL_STAT_ITERATIONS);
    if (!fault && !has_step_left(self, &saved, solver, iterations))
        self->ending = saved.ending;
    checkpoint_release(&saved);
    if (fault) {
        /* The later runs would start with the same slip in their flags. */
        complain("cannot resume from %s: %s", self->path, fault);
        free(fault);
        quit(STATUS_BAD_INPUT);
    }
    if (!self->settings->quiet)
        complain("%s %s iteration %.0f", self->path,
                 self->ending == BL_OK ? "resumes from" : "has finished at", iterations);
}

/* A file that this program cannot read may still be someone's work. */
static void set_aside_unless_finished(const checkpointer *self, const char *stem)
{
    checkpoint saved;
    char *fault = checkpoint_read(&saved, self->path);
    const bool is_finished = !fault && saved.ending != BL_OK;
    checkpoint_release(&saved);
    free(fault);
    if (is_finished)
        return;

    char *aside = NULL;
    for (int number = 1; !aside || access(aside, F_OK) == 0; number++) {
        free(aside);
        aside = format_text("%s.old%d.npz", stem, number);
    }
    if (rename(self->path, aside) != 0) {
        complain("cannot move %s to %s: %s", self->path, aside, strerror(errno));
        free(aside);
        quit(STATUS_FAILED);
    }
    complain("warning: %s holds no finished run, and is now %s; to go on with it, move it back and "
             "add --resume",
             self->path, aside);
    free(aside);
}

/* Returns whether there was a checkpoint to resume. */
static bool open_file(checkpointer *self, bl_solver *solver)
{
    char *stem = checkpointer_stem(self->settings, self->request, self->run->steps);
    self->path = format_text("%s.npz", stem);
    output_protect_inputs(self->path);
    self->lock = output_lock(self->path);
    const bool exists = access(self->path, F_OK) == 0;
    if (exists && !self->settings->resume)
        set_aside_unless_finished(self, stem);
    free(stem);
    if (exists && self->settings->resume)
        resume(self, solver);
    return exists && self->settings->resume;
}

/* Only the first process need see the folder. */
static void pass_on_state(checkpointer *self, bl_solver *solver)
{
    for (bl_part part = BL_PART_X; part <= BL_PART_PROGRESS; part++) {
        number_array state = {0};
        read_part(solver, part, &state);
        processes_broadcast(state.shape, sizeof state.shape);
        state.numbers = or_exit(realloc(state.numbers, (size_t)state.shape[0] * sizeof(double)));
        processes_broadcast(state.numbers, (size_t)state.shape[0] * sizeof *state.numbers);
        if (!process_is_first())
            bl_solver_restore(solver, part, state.numbers, state.shape[0]);
        free(state.numbers);
    }
    processes_broadcast(&self->ending, sizeof self->ending);
}

checkpointer checkpointer_begin(const plan *settings, const run_request *request, run *one,
                                bl_solver *solver)
{
    checkpointer self = {settings, request, one, .last_save = seconds_now()};
    if (!settings->has_checkpoints)
        return self;
    /* This compiles the problem, which the processes must do together. A fault shows in the solve.
     */
    const bool is_ready = bl_solver_part_size(solver, BL_PART_X) >= 0;
    bool has_resumed = is_ready && settings->out && open_file(&self, solver);
    processes_broadcast(&has_resumed, sizeof has_resumed);
    if (has_resumed && process_count() > 1)
        pass_on_state(&self, solver);
    interrupt_defer();
    if (self.path)
        self.latest = snapshot_create(self.path, run_settings_create(settings, request));
    return self;
}

/* Training goes on after a failure, since the disk may have room by the next time. */
static void save(checkpointer *self, bl_solver *solver, bl_status ending, double seconds)
{
    int error = snapshot_take(self->latest, solver, &self->run->history, seconds);
    error = error ? error : snapshot_write(self->latest, ending);
    if (error && !self->run->is_unsaved)
        complain("cannot write %s: %s; any earlier checkpoint stays", self->path, strerror(error));
    self->run->is_unsaved = error != 0;
    self->last_save = seconds_now();
}

/* A copy for a signal to save would cost a single loop more than its iteration. */
void checkpointer_tend(checkpointer *self, bl_solver *solver, double seconds)
{
    const double copy_interval = bl_is_single_loop(self->request->method) ? 0.5 : 0;
    if (!self->path)
        return;
    if (seconds_now() - self->last_save >= self->settings->save_interval) {
        save(self, solver, BL_OK, seconds);
    } else if (seconds_now() - self->last_copy >= copy_interval) {
        snapshot_take(self->latest, solver, &self->run->history, seconds);
        self->last_copy = seconds_now();
    }
}

void checkpointer_end(checkpointer *self, bl_solver *solver, double seconds)
{
    if (!self->settings->has_checkpoints)
        return;
    const run *one = self->run;
    const bool is_cut_short = one->status == BL_STOPPED && !one->is_out_of_time;
    if (self->path && one->status >= 0 && self->ending == BL_OK)
        save(self, solver, is_cut_short ? BL_OK : one->status, seconds);
    if (self->path && interrupt_is_pending())
        complain("interrupted at iteration %.0f, which is %s in %s; to go on, repeat the command "
                 "with --resume",
                 bl_solver_stat(solver, BL_STAT_ITERATIONS),
                 one->status < 0 || one->is_unsaved ? "not saved" : "saved", self->path);
    snapshot_destroy(self->latest);
    if (self->path)
        output_unlock(self->path, self->lock);
    free(self->path);
    /* The first process to end would have the launcher kill the one that is saving. */
    if (one->status == BL_STOPPED)
        processes_sum(&(double){0}, 1);
    interrupt_allow();
}
