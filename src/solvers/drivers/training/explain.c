/* What the training driver has recognised and done, in words. */
#include "core/number.h"
#include "solvers/drivers/training/training.h"

#include <inttypes.h>

void training_describe(void *state, char *text, size_t size)
{
    const training *self = state;
    format_into(text, size,
                "The lower level is a neural network of %" PRId64
                " weights, so it is trained and not solved. x is tuned during one training, and "
                "kept if another from the start has a better F.",
                self->job->model.y.size);
}

bl_status training_explain(void *state, diagnosis *found)
{
    static const char *const names[] = {[INNER_GD] = "gradient descent",
                                        [INNER_MOMENTUM] = "descent with momentum",
                                        [INNER_NESTEROV] = "Nesterov's method",
                                        [INNER_ADAM] = "Adam"};
    const training *self = state;
    const double sign = sign_of(&self->job->model, BL_UPPER_LEVEL);
    say(&found->notes,
        "y was trained, not solved: it comes from %" PRId64 " steps of %s%s. It need not minimise "
        "f, and x need not be stationary.",
        self->job->last.steps, names[self->net.inner],
        self->is_tuning              ? ", during which x moved"
        : self->best.run.has_plateau ? " at this x, after which f had levelled off"
                                     : " at this x, after which f was still falling");
    if (self->is_tuning || isnan(self->tuned_upper) || isnan(self->first_upper))
        return BL_OK;
    if (self->has_diverged)
        say(&found->warnings,
            "The tuning ended after %" PRId64 " steps of x, since f or the hypergradient was not "
            "finite. Bound x, or lower lr.",
            self->rounds);
    if (isinf(self->tuned_upper))
        say(&found->warnings, "Training diverged at the tuned x. Bound x, or lower lr.");
    if (isnan(self->halfway_upper))
        say(&found->notes, "Training gives F = %.6g at the given x, and %.6g at the tuned one.",
            sign * self->first_upper, sign * self->tuned_upper);
    else
        say(&found->notes,
            "Training gives F = %.6g at the given x, %.6g at the tuned one, and %.6g halfway, so "
            "%s is kept.",
            sign * self->first_upper, sign * self->tuned_upper, sign * self->halfway_upper,
            self->halfway_upper < self->first_upper ? "the last" : "the given x");
    return BL_OK;
}
