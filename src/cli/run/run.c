/* Checks, solves and diagnoses, and gathers the figures of the run. */
#include "run/run.h"

#include "processes/processes.h"
#include "run/checkpointer.h"
#include "run/interrupt.h"
#include "run/progress.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct observer {
    const plan *settings;
    run *run;
    step_callback *step_callback;
    checkpointer checkpointer;
    progress bar;
    double start; /* as if a resumed run had never stopped */
    bl_status status;
} observer;

/* The processes must decide alike, so all go by the first one's clock, and by any one's signal. */
static bool agree_on_interrupt(double *seconds)
{
    double votes[] = {process_is_first() ? *seconds : 0, interrupt_is_pending()};
    processes_sum(votes, COUNT_OF(votes));
    *seconds = votes[0];
    if (votes[1] > 0)
        interrupt_join();
    return votes[1] > 0;
}

/* Figures on all the rows cost a single loop many iterations, so it has four rows to a doubling. */
static bool is_milestone(const run *self, int64_t iteration)
{
    while (iteration >= 8 && iteration % 2 == 0)
        iteration /= 2;
    return iteration < 8 || !bl_is_single_loop(self->method);
}

/* A resumed run may have the row already. The run's clock stands still meanwhile. */
static void record(observer *self, bl_solver *solver, double seconds)
{
    const double start = seconds_now();
    if (self->settings->out && self->status == BL_OK &&
        history_last(&self->run->history) < bl_solver_stat(solver, BL_STAT_ITERATIONS))
        self->status = history_record(&self->run->history, solver, seconds);
    self->start += seconds_now() - start;
}

static void show_progress(observer *self, const bl_solver *solver, double share, double iterations)
{
    const bool has_figures = !bl_is_single_loop(self->run->method);
    const double bound = has_figures ? bl_solver_stat(solver, BL_STAT_UPPER_BOUND) : NAN;
    char *gap = isfinite(bound) ? format_text("  bound %.4g  gap %.2g%%", bound,
                                              100 * bl_solver_stat(solver, BL_STAT_GAP))
                                : NULL;
    progress_update(&self->bar, share, iterations,
                    has_figures ? bl_solver_stat(solver, BL_STAT_UPPER) : NAN,
                    self->step_callback ? self->step_callback->remark
                    : gap               ? gap
                                        : "");
    free(gap);
}

static int observe(bl_solver *solver, void *user)
{
    observer *self = user;
    if (self->checkpointer.ending != BL_OK)
        return true;
    const plan *settings = self->settings;
    double seconds = seconds_now() - self->start;
    const bool is_interrupted = agree_on_interrupt(&seconds);
    const double iterations = bl_solver_stat(solver, BL_STAT_ITERATIONS);
    const budget_use used = {fmin(iterations / plan_number(settings, "iters"), 1),
                             fmin(seconds / 60 / settings->minutes, 1)};
    if (self->step_callback)
        self->status = self->step_callback->before_step(self->step_callback, solver, used);
    if (!settings->quiet)
        show_progress(self, solver, fmax(used.iterations, used.time), iterations);
    if (is_milestone(self->run, (int64_t)iterations))
        record(self, solver, seconds);
    self->run->is_out_of_time = used.time == 1 && used.iterations < 1;
    if (self->status != BL_OK || self->run->is_out_of_time || is_interrupted)
        return true;
    checkpointer_tend(&self->checkpointer, solver, seconds);
    return false;
}

static int show_waiting(void *user)
{
    progress_wait(user);
    return false;
}

static void solve(run *self, const plan *settings, bl_solver *solver, const run_request *request)
{
    char *label = bl_is_single_loop(self->method)
                      ? format_text("%s", self->method)
                      : format_text("%-4s K=%s", self->method, self->steps);
    observer watching = {
        .settings = settings,
        .run = self,
        .step_callback = request->step_callback,
        .checkpointer = checkpointer_begin(settings, request, self, solver),
        .bar = progress_begin(label, request->progress_delay),
    };
    watching.start = seconds_now() - self->seconds;
    if (!settings->quiet && process_is_first())
        bl_solver_set_poll(solver, show_waiting, &watching.bar);
    bl_status status = bl_solver_solve(solver, observe, &watching);
    bl_solver_set_poll(solver, NULL, NULL);
    if (status == BL_LOWER_UNSOLVED && !settings->diagnose)
        text_list_add(&self->warnings,
                      format_text("This may not be the answer: %s.", bl_solver_error(solver)));
    progress_end(&watching.bar);
    if (status > BL_OK && bl_is_single_loop(self->method) && !interrupt_is_pending())
        record(&watching, solver, seconds_now() - watching.start);
    free(label);
    self->status = watching.status == BL_OK ? status : watching.status;
    if (self->status == BL_STOPPED && watching.checkpointer.ending != BL_OK) {
        self->status = watching.checkpointer.ending;
        self->is_out_of_time = self->status == BL_STOPPED;
    }
    checkpointer_end(&watching.checkpointer, solver, seconds_now() - watching.start);
}

static bl_status profile(bl_solver *solver)
{
    const char *text;
    const bl_status status = bl_solver_profile(solver, &text);
    if (status == BL_OK && process_is_first())
        fprintf(stderr, "%s\n", text);
    return status;
}

static bl_status check(run *self, const plan *settings, bl_solver *solver)
{
    const double expected = settings->dtype == BL_F64 ? 1e-6 : 1e-2;
    bl_status status = bl_solver_check(solver, &self->check_error);
    if (status == BL_OK && !(self->check_error <= expected))
        text_list_add(&self->warnings,
                      format_text("At the starting x the hypergradient differs from finite "
                                  "differences by %.2g of its norm, where under %g is expected. "
                                  "A kink or a stationary point there can cause this.",
                                  self->check_error, expected));
    return status;
}

/* A result stands even when its diagnosis fails. */
static void diagnose(run *self, bl_solver *solver)
{
    if (bl_solver_diagnose(solver) != BL_OK) {
        text_list_add(&self->warnings,
                      format_text("The diagnosis failed: %s", bl_solver_error(solver)));
        return;
    }
    for (size_t i = BL_STAT_SINGLETON; i <= BL_STAT_SOLVED_UPPER; i++)
        self->stats[i] = bl_solver_stat(solver, (bl_stat)i);
    for (int i = 0; bl_solver_note(solver, i); i++)
        text_list_add(&self->notes, format_text("%s", bl_solver_note(solver, i)));
    for (int i = 0; bl_solver_warning(solver, i); i++)
        text_list_add(&self->warnings, format_text("%s", bl_solver_warning(solver, i)));
}

static run begin(const plan *settings, const run_request *request)
{
    run self = {
        .problem = request->problem,
        .method = request->method,
        .step_count = (int64_t)strtod(request->step_count, NULL),
        .repeat = request->repeat,
        .seed = ((int64_t)plan_number(settings, "seed") + request->repeat) % (INT64_C(1) << 32),
        .check_error = NAN,
        .history = history_begin(request->tracked),
    };
    self.steps = self.step_count ? format_text("%" PRId64, self.step_count) : format_text("auto");
    const bool has_steps = !bl_is_single_loop(self.method);
    self.label = format_text("%s%s%s%s%s", self.method, has_steps ? " with K = " : "",
                             has_steps ? self.steps : "", request->problem_number ? " on " : "",
                             request->problem_number ? base_name(self.problem) : "");
    return self;
}

static void mark_failed(run *self, const bl_solver *solver, bl_status failure)
{
    self->status = failure;
    self->failure = format_text("%s", bl_solver_error(solver));
    for (size_t i = 0; i < COUNT_OF(self->stats); i++)
        self->stats[i] = NAN;
}

run run_solver(const plan *settings, bl_solver *solver, const run_request *request)
{
    run self = begin(settings, request);
    self.status = plan_configure(settings, solver, request->method, request->step_count);
    if (self.status == BL_OK && request->repeat > 0)
        self.status = bl_solver_set_number(solver, "seed", (double)self.seed);
    if (self.status == BL_OK && settings->profile)
        self.status = profile(solver);
    if (self.status == BL_OK && settings->check)
        self.status = check(&self, settings, solver);
    const bool is_quiet = settings->quiet || request->progress_delay > 0;
    progress_announce(is_quiet || self.status != BL_OK, "starting", self.label);
    if (self.status == BL_OK)
        solve(&self, settings, solver, request);

    self.iterations = (int64_t)fmax(bl_solver_stat(solver, BL_STAT_ITERATIONS), 0);
    for (size_t i = 0; i < COUNT_OF(self.stats); i++)
        self.stats[i] = bl_solver_stat(solver, (bl_stat)i);
    const char *line;
    if (self.status > 0 && self.step_count == 0 && bl_solver_plan(solver, &line) == BL_OK)
        self.plan = format_text("%s", line);
    if (self.step_count == 0)
        self.step_count = (int64_t)fmax(self.stats[BL_STAT_STEPS], 1);
    if (self.status == BL_BAD_OPTION) {
        /* Some faults in options show only in a run, as when alpha passes 1 at a later step. */
        mark_failed(&self, solver, self.status);
        plan_complain(settings, self.failure);
    } else if (self.status < 0) {
        run_fail(&self, solver, self.status);
    } else if (settings->diagnose && self.status != BL_OUT_OF_TIME) {
        progress_announce(is_quiet, "diagnosing", self.label);
        diagnose(&self, solver);
    }
    return self;
}

void run_release(run *self)
{
    free(self->steps);
    free(self->label);
    free(self->plan);
    free(self->failure);
    text_list_release(&self->notes);
    text_list_release(&self->warnings);
    history_release(&self->history);
}

void run_fail(run *self, const bl_solver *solver, bl_status failure)
{
    mark_failed(self, solver, failure);
    complain("%s failed: %s", self->label, self->failure);
    processes_fail_together(STATUS_FAILED);
}

exit_status run_exit_status(const run *self, exit_status so_far)
{
    if (self->status == BL_BAD_OPTION)
        return STATUS_BAD_INPUT;
    return (self->status < 0 || self->is_unsaved) && so_far == STATUS_RESULT ? STATUS_FAILED
                                                                             : so_far;
}

const char *run_status_name(const run *self)
{
    return self->status == BL_STOPPED && self->is_out_of_time ? "out_of_time"
                                                              : bl_status_name(self->status);
}

const char *run_solutions(const run *self)
{
    double singleton = self->stats[BL_STAT_SINGLETON];
    return isnan(singleton) ? "unknown" : singleton != 0 ? "one" : "many";
}

static json_t *truth_or_null(double truth)
{
    return isnan(truth) ? json_null() : json_boolean(truth != 0);
}

static json_t *texts_as_json(const text_list *texts)
{
    json_t *array = json_array();
    for (int i = 0; i < texts->count; i++)
        json_array_append_new(array, text_as_json(texts->items[i]));
    return array;
}

json_t *run_as_json(const run *self)
{
    static const struct {
        const char *key;
        bl_stat stat;
        json_t *(*convert)(double);
    } figures[] = {
        {"F", BL_STAT_UPPER, number_or_null},
        {"f", BL_STAT_LOWER, number_or_null},
        {"lower_step", BL_STAT_LOWER_STEP, number_or_null},
        {"upper_step", BL_STAT_UPPER_STEP, number_or_null},
        {"alpha", BL_STAT_ALPHA, number_or_null},
        {"singleton", BL_STAT_SINGLETON, truth_or_null},
        {"rhg_biased", BL_STAT_RHG_BIASED, truth_or_null},
        {"lower_residual", BL_STAT_LOWER_RESIDUAL, number_or_null},
        {"lower_distance", BL_STAT_LOWER_DISTANCE, number_or_null},
        {"F_change", BL_STAT_UPPER_CHANGE, number_or_null},
        {"F_solved", BL_STAT_SOLVED_UPPER, number_or_null},
        {"F_error", BL_STAT_UPPER_ERROR, number_or_null},
        {"F_bound", BL_STAT_UPPER_BOUND, number_or_null},
        {"gap", BL_STAT_GAP, number_or_null},
        {"proved", BL_STAT_PROVED, truth_or_null},
    };
    json_t *object = json_object();
    json_object_set_new(object, "method", json_string(self->method));
    json_object_set_new(object, "K", json_integer(self->step_count));
    json_object_set_new(object, "seed", json_integer(self->seed));
    json_object_set_new(object, "status", json_string(run_status_name(self)));
    json_object_set_new(object, "iterations", json_integer(self->iterations));
    json_object_set_new(object, "seconds", number_or_null(self->seconds));
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        json_object_set_new(object, figures[i].key,
                            figures[i].convert(self->stats[figures[i].stat]));
    json_object_set_new(object, "check", number_or_null(self->check_error));
    json_object_set_new(object, "error", self->failure ? text_as_json(self->failure) : json_null());
    json_object_set_new(object, "plan", self->plan ? text_as_json(self->plan) : json_null());
    json_object_set_new(object, "notes", texts_as_json(&self->notes));
    json_object_set_new(object, "warnings", texts_as_json(&self->warnings));
    return object;
}
