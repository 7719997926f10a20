/* Turns the model's view of each label into the chance that the label is right.
 *
 * A label is taken to be either right, and then drawn from the model's softmax, or else any other
 * class at random. The share of wrong labels and the softmax's temperature are those under which
 * the labels seen are likeliest, so that a clean set comes out with a share near zero. */
#include "clean/suspects.h"

#include "logits.h"
#include "program.h"

#include <math.h>
#include <stdlib.h>

enum {
    FITTING_ROUNDS = 100,
    /* The logits are tried times 2^(i/4), for i from the first of these to the second. */
    SOFTEST = -8,
    SHARPEST = 16
};

static const double first_noise = 0.2;
static const double most_noise = 0.95;

typedef struct noise_model {
    double sharpness; /* multiplies the logits */
    double noise;     /* the share of wrong labels */
    double log_likelihood;
} noise_model;

/* Fills `beliefs` with the model's probability of each row's label, and returns their logarithms'
 * sum. */
static double believe(const examples *rows, const double *logits, double sharpness, double *beliefs)
{
    double *scaled = allocate((size_t)rows->classes, sizeof *scaled);
    double sum = 0;
    for (int64_t i = 0; i < rows->count; i++) {
        for (int32_t c = 0; c < rows->classes; c++)
            scaled[c] = sharpness * logits[i * rows->classes + c];
        const double log_belief = log_probability(scaled, rows->classes, rows->labels[i]);
        beliefs[i] = exp(log_belief);
        sum += log_belief;
    }
    free(scaled);
    return sum;
}

static double label_likelihood(double belief, double noise, int32_t classes)
{
    return (1 - noise) * belief + noise * (1 - belief) / (classes - 1);
}

static double chance_of_right(double belief, double noise, int32_t classes)
{
    return (1 - noise) * belief / label_likelihood(belief, noise, classes);
}

/* By expectation-maximisation. */
static double fit_noise(const examples *rows, const double *beliefs)
{
    double noise = first_noise;
    for (int round = 0; round < FITTING_ROUNDS; round++) {
        double right = 0;
        for (int64_t i = 0; i < rows->count; i++)
            right += chance_of_right(beliefs[i], noise, rows->classes);
        /* Above zero, so that no label is impossible. */
        noise = fmin(fmax(1 - right / (double)rows->count, 1e-9), most_noise);
    }
    return noise;
}

static noise_model fit_model(const split *sets, const double *train_logits,
                             const double *valid_logits, double *beliefs)
{
    const examples *train = &sets->train;
    noise_model best = {1, first_noise, -INFINITY};
    for (int i = SOFTEST; i <= SHARPEST; i++) {
        noise_model model = {.sharpness = exp2(i / 4.0)};
        model.log_likelihood = believe(&sets->valid, valid_logits, model.sharpness, beliefs);
        believe(train, train_logits, model.sharpness, beliefs);
        model.noise = fit_noise(train, beliefs);
        for (int64_t row = 0; row < train->count; row++)
            model.log_likelihood +=
                log(label_likelihood(beliefs[row], model.noise, train->classes));
        if (model.log_likelihood > best.log_likelihood)
            best = model;
    }
    return best;
}

static int32_t best_other_class(const double *logits, int32_t classes, int32_t label)
{
    int32_t best = label == 0;
    for (int32_t c = 0; c < classes; c++)
        best = c != label && logits[c] > logits[best] ? c : best;
    return best;
}

static int by_weight(const void *a, const void *b)
{
    const suspect *first = a;
    const suspect *second = b;
    return first->weight != second->weight ? (first->weight > second->weight ? 1 : -1)
                                           : first->row - second->row;
}

suspect_list suspects_rank(const split *sets, const double *train_logits,
                           const double *valid_logits)
{
    const examples *train = &sets->train;
    double *beliefs = allocate((size_t)(train->count + sets->valid.count), sizeof *beliefs);
    const noise_model model = fit_model(sets, train_logits, valid_logits, beliefs);
    believe(train, train_logits, model.sharpness, beliefs);

    suspect_list list = {allocate((size_t)train->count, sizeof *list.rows), 0};
    for (int32_t row = 0; row < train->count; row++) {
        suspect *one = &list.rows[row];
        *one = (suspect){row, train->labels[row],
                         chance_of_right(beliefs[row], model.noise, train->classes)};
        if (one->weight < 0.5) {
            list.flagged++;
            one->suggested = best_other_class(train_logits + (int64_t)row * train->classes,
                                              train->classes, train->labels[row]);
        }
    }
    free(beliefs);
    qsort(list.rows, (size_t)train->count, sizeof *list.rows, by_weight);
    return list;
}
