/* The training driver, for a neural network. It trains one at the given x, tunes x beside a second
 * as Lorraine et al. (2020) do, and trains a third at the tuned x. Their method ends with the
 * second; but its hypergradient is biased, so only the first and the third tell whether x has
 * gained. */
#include "solvers/drivers/training/training.h"

#include "core/memory.h"
#include "core/vectors.h"
#include "solvers/outer/list.h"

#include <omp.h>
#include <stdlib.h>

enum {
    LONGEST_RETRAINING = 2 /* in first trainings, so that the cost has a bound */
};

static bl_status build(void *state, job *work)
{
    training *self = state;
    model *of = &work->model;
    self->job = work;
    self->first_upper = self->tuned_upper = NAN;
    TRY(model_close(of));
    TRY(network_build(&self->net, of));
    self->best.x = allocate_zeroed(5 * of->x.size + of->y.size, sizeof(double));
    if (!self->best.x)
        return fail_memory(&work->failure);
    self->best.gradient = self->best.x + of->x.size;
    self->latest.gradient = self->best.gradient + of->x.size;
    self->latest.lower_slope = self->latest.gradient + of->x.size;
    self->squares = self->latest.lower_slope + of->x.size;
    self->best.y = self->squares + of->x.size;
    return BL_OK;
}

static void release(void *state)
{
    training *self = state;
    network_free(&self->net);
    optimizer_free(&self->named);
    free(self->best.x);
}

/* Tuning goes on through new data, as in a loop that binds some before each step. */
static bl_status notice(void *state, event what)
{
    training *self = state;
    if (what <= RESULTS_CHANGED) {
        self->has_best &= what == X_WILL_CHANGE;
        self->is_tuning &= what == DATA_CHANGED;
        self->first_upper = self->tuned_upper = NAN;
    }
    return what == THREADS_CHANGED ? network_renew_threads(&self->net) : BL_OK;
}

static bl_status measure(training *self, double *upper, double *lower)
{
    TRY(network_run(&self->net, OBJECTIVES, 1));
    network_read(&self->net, OBJECTIVES, 0, 1, upper);
    network_read(&self->net, OBJECTIVES, 1, 1, lower);
    return isfinite(*upper) && isfinite(*lower)
               ? BL_OK
               : fail(&self->job->failure, BL_DIVERGED, "%s is not finite at the trained y",
                      isfinite(*upper) ? "f" : "F");
}

/* Makes the network the best one, unless its F is at least `to_beat`. */
static bl_status offer(training *self, const training_run *run, double to_beat, double *upper)
{
    const job *work = self->job;
    trained_point *best = &self->best;
    double lower;
    TRY(measure(self, upper, &lower));
    if (*upper >= to_beat)
        return BL_OK;
    TRY(estimate_at_network(self, run, 0));
    vector_copy(work->size, best->x, work->x);
    vector_copy(work->size, best->gradient, self->latest.gradient);
    network_copy(&self->net, work->model.y.values.count, best->y, NULL);
    best->upper = *upper;
    best->lower = lower;
    best->run = *run;
    self->has_best = true;
    return BL_OK;
}

static bl_status ensure_trained(training *self)
{
    job *work = self->job;
    const double deadline = work->poll.deadline;
    training_run run;
    if (self->has_best && vector_distance(work->size, self->best.x, work->x) == 0)
        return BL_OK;
    bl_status status = train_to_plateau(&self->net, INT64_MAX, &run);
    /* A network that is partly trained is worth more than no result. */
    run.is_cut = status == BL_INTERRUPTED && omp_get_wtime() >= deadline && self->net.steps > 0;
    run.steps = self->net.steps;
    TRY(run.is_cut ? BL_OK : status);
    work->poll.deadline = INFINITY;
    status = offer(self, &run, INFINITY, &(double){0});
    work->poll.deadline = deadline;
    return status;
}

static bl_status evaluate(void *state, knowledge wanted)
{
    training *self = state;
    job *work = self->job;
    outcome *last = &work->last;
    const trained_point *best = &self->best;
    (void)wanted;
    if (self->is_tuning) {
        network_copy(&self->net, work->model.y.values.count, last->y, NULL);
        last->upper = self->latest.upper;
        last->lower = self->latest.lower;
        /* All the rows would cost more than a round does. */
        if (!work->is_solving || !draws_batches(&work->model))
            TRY(measure(self, &last->upper, &last->lower));
    } else {
        TRY(ensure_trained(self));
        vector_copy(work->model.y.size, last->y, best->y);
        last->upper = best->upper;
        last->lower = best->lower;
    }
    vector_copy(work->size, last->gradient,
                self->is_tuning ? self->latest.gradient : best->gradient);
    vector_fill(SCHEDULE_COUNT, last->schedule, NAN);
    last->steps = self->is_tuning ? self->net.steps : best->run.steps;
    work->upper = last->upper;
    work->knows = KNOWS_GRADIENT;
    return BL_OK;
}

static void forget_cut_training(training *self)
{
    if (self->has_best && self->best.run.is_cut) {
        self->has_best = false;
        job_forget_results(self->job);
    }
}

static bl_status begin(void *state)
{
    training *self = state;
    forget_cut_training(self);
    return job_evaluate(self->job, KNOWS_VALUES);
}

static bl_status start_tuning(training *self)
{
    forget_cut_training(self);
    TRY(ensure_trained(self));
    TRY(train_begin(&self->net, self->best.run.rate));
    vector_fill(self->job->size, self->squares, 0);
    optimizer_free(&self->named);
    self->rounds = self->steps_in_round = 0;
    self->first_upper = self->best.upper;
    self->tuned_upper = self->halfway_upper = NAN;
    self->has_diverged = false;
    self->is_tuning = true;
    return BL_OK;
}

/* If it is interrupted, the network of the tuning is still the result. */
static bl_status retrain(training *self, double *upper)
{
    archive listing = {0};
    training_run run;
    network_transfer(&self->net, &listing);
    double *tuned = allocate_zeroed(listing.size, sizeof *tuned);
    if (!tuned)
        return fail_memory(&self->job->failure);
    network_transfer(&self->net, &(archive){.written = tuned});
    bl_status status =
        train_to_plateau(&self->net, LONGEST_RETRAINING * self->best.run.steps, &run);
    if (status == BL_OK)
        status = offer(self, &run, self->has_best ? self->best.upper : INFINITY, upper);
    if (status < 0 && archive_open(&listing, tuned, listing.size))
        network_transfer(&self->net, &listing);
    free(tuned);
    if (status != BL_DIVERGED || !self->has_best)
        return status;
    *upper = INFINITY;
    return BL_OK;
}

/* A trained network bears a penalty that a new one would not, so the tuning may overshoot. */
static bl_status retrain_halfway(training *self)
{
    job *work = self->job;
    TAKE_VECTORS(&work->space, own, *tuned);
    vector_copy(work->size, own.tuned, work->x);
    for (int64_t i = 0; i < work->size; i++)
        work->x[i] = (own.tuned[i] + self->best.x[i]) / 2;
    job_moved(work);
    const bl_status status = retrain(self, &self->halfway_upper);
    vector_copy(work->size, work->x, own.tuned);
    job_moved(work);
    return status;
}

/* Leaves x at the best that a network was trained at. */
static bl_status end_tuning(training *self)
{
    job *work = self->job;
    TRY(retrain(self, &self->tuned_upper));
    if (vector_distance(work->size, self->best.x, work->x) > 0)
        TRY(retrain_halfway(self));
    self->is_tuning = false;
    vector_copy(work->size, work->x, self->best.x);
    job_moved(work);
    return BL_OK;
}

static bl_status conclude(training *self)
{
    job *work = self->job;
    TRY(self->is_tuning ? end_tuning(self) : BL_OK);
    TRY(job_evaluate(work, KNOWS_VALUES));
    return BL_TRAINED;
}

static bl_status step(void *state, bool may_move)
{
    training *self = state;
    job *work = self->job;
    const optimizer_rules *given = optimizer_at(work->asked.options.optimizer);
    if (given && given->searches)
        return fail(&work->failure, BL_BAD_OPTION,
                    "a line search needs an exact hypergradient, which a network that is trained "
                    "does not have; use another optimizer, or give K");
    if (!may_move)
        return conclude(self);
    TRY(self->is_tuning ? BL_OK : start_tuning(self));
    const bl_status status = tune(self);
    job_moved(work);
    work->iterations += status == BL_OK;
    self->has_diverged = status == BL_DIVERGED;
    return self->has_diverged ? conclude(self) : status;
}

static void transfer_best(training *self, archive *stored)
{
    trained_point *best = &self->best;
    const model *of = &self->job->model;
    archive_flag(stored, "is trained", &self->has_best);
    archive_numbers(stored, "trained x", best->x, of->x.size);
    archive_numbers(stored, "trained y", best->y, of->y.size);
    archive_numbers(stored, "trained gradient", best->gradient, of->x.size);
    archive_numbers(stored, "trained F", &best->upper, 1);
    archive_numbers(stored, "trained f", &best->lower, 1);
    archive_count(stored, "trained steps", &best->run.steps);
    archive_numbers(stored, "trained rate", &best->run.rate, 1);
    archive_flag(stored, "has plateau", &best->run.has_plateau);
    archive_flag(stored, "training is cut", &best->run.is_cut);
}

/* The progress of a nested solve opens too, as an x that is yet to be tuned. */
static bl_status transfer(void *state, archive *stored)
{
    training *self = state;
    const int64_t size = self->job->size;
    if (stored->is_reading) {
        self->has_best = self->is_tuning = false;
        self->first_upper = self->tuned_upper = NAN;
    }
    TRY(start_named_optimizer(self));
    transfer_best(self, stored);
    archive_flag(stored, "is tuning", &self->is_tuning);
    archive_flag(stored, "tuning diverged", &self->has_diverged);
    archive_count(stored, "tuning rounds", &self->rounds);
    archive_count(stored, "steps in round", &self->steps_in_round);
    archive_numbers(stored, "latest gradient", self->latest.gradient, size);
    archive_numbers(stored, "latest F", &self->latest.upper, 1);
    archive_numbers(stored, "latest f", &self->latest.lower, 1);
    archive_numbers(stored, "mean squares", self->squares, size);
    archive_numbers(stored, "optimizer", self->named.memory, self->named.memory_size);
    archive_numbers(stored, "F before tuning", &self->first_upper, 1);
    archive_numbers(stored, "F after tuning", &self->tuned_upper, 1);
    archive_numbers(stored, "F halfway", &self->halfway_upper, 1);
    self->is_tuning &= network_transfer(&self->net, stored);
    return BL_OK;
}

static bl_status profile(void *state, FILE *text)
{
    training *self = state;
    TRY(self->is_tuning ? BL_OK : train_begin(&self->net, 0));
    return network_profile(&self->net, text);
}

const driver training_driver = {"training",
                                why_not_training,
                                sizeof(training),
                                .usual_iterations = USUAL_ROUNDS,
                                .evaluates_on_request = true,
                                .trains = true,
                                .build = build,
                                .release = release,
                                .notice = notice,
                                .evaluate = evaluate,
                                .begin = begin,
                                .step = step,
                                .transfer = transfer,
                                .explain = training_explain,
                                .profile = profile,
                                .describe = training_describe};
