/* One round of tuning: some steps of y, and one of x by RMSProp (Tieleman and Hinton, 2012). It has
 * no momentum, since y lags behind x already, and a rate that falls in a straight line. */
#include "core/memory.h"
#include "core/vectors.h"
#include "solvers/drivers/training/training.h"
#include "solvers/outer/list.h"

enum {
    STEPS_PER_BATCH = 3 /* of y, for each in a term of the hypergradient, which then costs as much
                           as about three times the round's steps */
};

static const double trainings = 1.5;    /* that the steps of y in the usual rounds add up to */
static const double first_rate = 0.6;   /* of an element's unit: the usual rounds cross fifteen */
static const double last_share = 0.1;   /* of that rate, which rounds past the plan keep */
static const double square_decay = 0.5; /* short, since an untrained y gives far steeper slopes */
static const double units = 4; /* in a large element or a range, so that its steps are relative */
static const double most_disturbance = 0.1; /* of f, which the next round can train away */

static double planned_rounds(const job *work)
{
    return work->asked.is_iters_given ? fmax((double)work->asked.options.iters, 1) : USUAL_ROUNDS;
}

static int64_t steps_per_round(const training_run *run, double rounds)
{
    return (int64_t)fmax(ceil(trainings * (double)run->steps / rounds), 1);
}

bl_status estimate_at_network(training *self, const training_run *run, int64_t draw)
{
    job *work = self->job;
    return estimate_hypergradient(&self->net, &work->lower.space, &work->space,
                                  divide_up(steps_per_round(run, USUAL_ROUNDS), STEPS_PER_BATCH),
                                  draw, &self->latest);
}

static double size_of_f(const training *self)
{
    return fmax(fabs(self->latest.lower), fabs(self->best.lower));
}

/* A move that is large for an element. It is no more than would change f by its own size, which
 * tells a penalty of 0.001 from its logarithm. */
static double unit_of(const training *self, int64_t i)
{
    const job *work = self->job;
    const double size = fmax(fabs(work->x[i]) / units, 1);
    const double room = (work->set.high[i] - work->set.low[i]) / units;
    const double lower = size_of_f(self);
    return fmin(fmin(size, room), lower > 0 ? lower / fabs(self->latest.lower_slope[i]) : size);
}

static void rmsprop_step(training *self, double left)
{
    job *work = self->job;
    const double given = work->asked.options.lr;
    const double *gradient = self->latest.gradient;
    const double weight = 1 - pow(square_decay, (double)self->rounds + 1);
    /* A projection finds the right point only after a step that is the same for all elements. */
    const bool is_in_set = work->set.part_count > 0;
    const double count = (double)work->size;
    const double pooled = vector_dot(work->size, gradient, gradient) / count;
    const double extent = vector_norm(work->size, work->x) / sqrt(count);
    for (int64_t i = 0; i < work->size; i++) {
        const double square = is_in_set ? pooled : gradient[i] * gradient[i];
        const double unit = !is_in_set ? unit_of(self, i) : extent > 0 ? extent / units : 1;
        self->squares[i] += (1 - square_decay) * (square - self->squares[i]);
        if (self->squares[i] > 0)
            work->x[i] -= (given > 0 ? given : first_rate * left * unit) * gradient[i] /
                          sqrt(self->squares[i] / weight);
    }
    project(&work->set, work->x);
}

/* A trust region. Where f is curved in x, as in a shift of the inputs, a long step undoes the
 * training, and the next hypergradient then tells nothing. */
static bl_status shorten_move(training *self, const double *from)
{
    job *work = self->job;
    const estimate *before = &self->latest;
    double remainder;
    variables_store(&work->model.x, work->x);
    TRY(estimate_lower(&self->net, before->rows, &remainder));
    remainder -= before->lower;
    for (int64_t i = 0; i < work->size; i++)
        remainder -= before->lower_slope[i] * (work->x[i] - from[i]);
    const double allowed = most_disturbance * size_of_f(self);
    if (fabs(remainder) <= allowed)
        return BL_OK;
    const double share = isfinite(remainder) ? sqrt(allowed / fabs(remainder)) : 0;
    for (int64_t i = 0; i < work->size; i++)
        work->x[i] = from[i] + share * (work->x[i] - from[i]);
    return BL_OK;
}

bl_status start_named_optimizer(training *self)
{
    job *work = self->job;
    const optimizer_rules *rules = optimizer_at(work->asked.options.optimizer);
    if (rules && !rules->searches)
        return optimizer_start(&self->named, rules, work->size, &work->failure);
    optimizer_free(&self->named);
    return BL_OK;
}

static bl_status step_x(training *self, double planned)
{
    job *work = self->job;
    const double rate = work->asked.options.lr;
    TRY(start_named_optimizer(self));
    if (self->named.rules)
        return self->named.rules->step(
            &(objective){.set = &work->set, .x = work->x, .gradient = self->latest.gradient},
            &(outer_step){rate, self->rounds, (int64_t)planned, 1}, self->named.memory);
    TAKE_VECTORS(&work->space, own, *from, *squares);
    vector_copy(work->size, own.from, work->x);
    vector_copy(work->size, own.squares, self->squares);
    rmsprop_step(self, fmax(1 - (double)self->rounds / planned, last_share));
    if (rate > 0)
        return BL_OK;
    const bl_status status = shorten_move(self, own.from);
    if (status < 0) {
        vector_copy(work->size, work->x, own.from);
        vector_copy(work->size, self->squares, own.squares);
    }
    return status;
}

bl_status tune(training *self)
{
    job *work = self->job;
    const double planned = planned_rounds(work);
    /* Fewer rounds are longer ones, since a y that is half trained asks for no regularisation. */
    const int64_t steps = steps_per_round(&self->best.run, fmin(planned, USUAL_ROUNDS));
    /* One that was interrupted has taken some of its steps. */
    const int64_t due = steps - self->steps_in_round;
    const int64_t before = self->net.steps;
    const bl_status status = train_steps(&self->net, due, 1, &(double){0});
    self->steps_in_round += self->net.steps - before;
    TRY(status);
    TRY(estimate_at_network(self, &self->best.run, self->rounds));
    if (!isfinite(vector_norm(work->size, self->latest.gradient)))
        return fail(&work->failure, BL_DIVERGED, "the hypergradient is not finite");
    TRY(step_x(self, planned));
    self->rounds++;
    self->steps_in_round = 0;
    return BL_OK;
}
