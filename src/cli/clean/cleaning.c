/* Builds the graph of hyper-cleaning, and reads its solutions. */
#include "clean/cleaning.h"

#include "generator.h"
#include "logits.h"
#include "processes/processes.h"
#include "program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    FOLDS = 5
};

static const double penalty = 1e-4;
static const double ridge = 3e-4;
static const double no_trust = -30; /* its sigmoid is 1e-13 */

typedef struct layer {
    bl_value weights, bias;
} layer;

typedef struct model {
    bl_graph *graph;
    const cleaning_spec *spec;
    layer hidden; /* unless the model is linear */
    layer output;
} model;

/* Rows of one set as values of the graph. */
typedef struct sample {
    bl_value features, labels;
    bl_value trust; /* of each row; BL_NONE for full trust */
} sample;

/* Glorot's uniform start. */
static bl_value random_weights(const model *y, int64_t inputs, int64_t outputs)
{
    generator source = generator_from(y->spec->seed);
    float *numbers = allocate((size_t)(inputs * outputs), sizeof *numbers);
    for (int64_t i = 0; i < inputs * outputs; i++)
        numbers[i] = (float)(draw_signed(&source) * sqrt(6 / (double)(inputs + outputs)));
    bl_value start = bl_data(y->graph, "start", 2, (int64_t[]){inputs, outputs});
    bl_bind(y->graph, start, BL_F32, numbers, inputs * outputs);
    free(numbers);
    return start;
}

static void declare_layers(model *y, const examples *rows)
{
    const int64_t inputs = rows->width;
    const int64_t classes = rows->classes;
    bl_graph *g = y->graph;
    const int64_t units = y->spec->hidden;
    if (units) {
        y->hidden.weights = bl_lower(g, "hidden_weights", random_weights(y, inputs, units));
        y->hidden.bias = bl_lower(g, "hidden_bias", bl_full(g, 1, &units, 0));
    }
    const int64_t shape[] = {units ? units : inputs, classes};
    /* A single loop's iteration is so short that turning the weights for a product would show. */
    const int64_t turned[] = {shape[1], shape[0]};
    y->output.weights = y->spec->has_ridge && !rows->starts
                            ? bl_transpose(g, bl_lower(g, "weights", bl_full(g, 2, turned, 0)))
                            : bl_lower(g, "weights", bl_full(g, 2, shape, 0));
    y->output.bias = bl_lower(g, "bias", bl_full(g, 1, &classes, 0));
}

static bl_value apply(bl_graph *g, layer one, bl_value inputs)
{
    return bl_add(g, bl_matmul(g, inputs, one.weights), one.bias);
}

static bl_value logits_of(const model *y, bl_value features)
{
    bl_graph *g = y->graph;
    return apply(g, y->output,
                 y->spec->hidden ? bl_tanh(g, apply(g, y->hidden, features)) : features);
}

static bl_value layer_size(bl_graph *g, layer one)
{
    return bl_add(g, bl_dot(g, one.weights, one.weights), bl_dot(g, one.bias, one.bias));
}

static bl_value penalty_on(const model *y, double weight)
{
    bl_graph *g = y->graph;
    bl_value size = layer_size(g, y->output);
    return bl_scale(g, weight, y->spec->hidden ? bl_add(g, size, layer_size(g, y->hidden)) : size);
}

static bl_value mean_loss(const model *y, sample rows)
{
    bl_graph *g = y->graph;
    bl_value losses = bl_cross_entropy(g, logits_of(y, rows.features), rows.labels);
    return bl_mean_across(g, rows.trust ? bl_mul(g, rows.trust, losses) : losses);
}

static bl_value sparse_features_of(bl_graph *g, const char *name, const examples *rows)
{
    bl_value features = bl_sparse_data(g, name, rows->count, rows->width,
                                       rows->starts[rows->count] - *rows->starts);
    bl_value centre = bl_data(g, "centre", 1, &rows->width);
    bl_bind_csr(g, features, rows->starts, rows->columns, BL_F32, rows->features);
    bl_bind(g, centre, BL_F32, rows->centre, rows->width);
    return bl_sub(g, features, centre);
}

static bl_value features_of(const model *y, const char *name, const examples *rows)
{
    if (rows->starts)
        return sparse_features_of(y->graph, name, rows);
    bl_value features = bl_data(y->graph, name, 2, (int64_t[]){rows->count, rows->width});
    if (y->spec->dtype == BL_F32)
        bl_lend(y->graph, features, BL_F32, rows->features, rows->count * rows->width);
    else
        bl_bind(y->graph, features, BL_F32, rows->features, rows->count * rows->width);
    return features;
}

/* This process's share of a set. `x` has an entry for every row of the set, or is BL_NONE. */
static sample share_of(const model *y, const char *name, const examples *all, bl_value x)
{
    bl_graph *g = y->graph;
    const int64_t first = all->count * process_index() / process_count();
    const int64_t end = all->count * (process_index() + 1) / process_count();
    const examples own = examples_view(all, first, end - first);
    sample rows = {features_of(y, name, &own), bl_labels(g, "labels", 1, &own.count, own.classes),
                   x ? bl_sigmoid(g, bl_slice(g, x, 0, first, end)) : BL_NONE};
    bl_bind(g, rows.labels, BL_I32, own.labels, own.count);
    return rows;
}

static sample batch_of(const model *y, const char *set, sample rows, int64_t rows_in_set)
{
    bl_graph *g = y->graph;
    const int64_t size = (y->spec->batch + process_count() - 1) / process_count();
    if (size >= rows_in_set / process_count())
        return rows;
    bl_value chosen = bl_minibatch_of(g, set, bl_size(g, rows.labels), size);
    return (sample){bl_gather(g, rows.features, chosen), bl_gather(g, rows.labels, chosen),
                    rows.trust ? bl_gather(g, rows.trust, chosen) : BL_NONE};
}

/* A lone process's share is the whole set, which `double` would otherwise copy a second time. */
static bl_value all_logits(const model *y, const char *name, const examples *all, sample own)
{
    return logits_of(y, process_count() == 1 ? own.features : features_of(y, name, all));
}

cleaning cleaning_create(const split *sets, const cleaning_spec *spec)
{
    bl_graph *g = or_exit(bl_graph_create(spec->dtype));
    processes_share(g);
    bl_value x = bl_upper(g, "x", bl_full(g, 1, &sets->train.count, 0));
    model y = {.graph = g, .spec = spec};
    declare_layers(&y, &sets->train);

    const sample train = share_of(&y, "train", &sets->train, x);
    const sample valid = share_of(&y, "valid", &sets->valid, BL_NONE);
    const bl_value zero = bl_scalar(g, 0);
    bl_value f = mean_loss(&y, train);
    const bl_value on_upper = spec->has_ridge ? zero : penalty_on(&y, penalty);
    const bl_value on_lower = spec->has_ridge ? penalty_on(&y, ridge) : zero;
    bl_set_objectives(g, bl_add(g, mean_loss(&y, valid), on_upper), bl_add(g, f, on_lower));
    if (spec->batch) {
        f = mean_loss(&y, batch_of(&y, "train", train, sets->train.count));
        bl_value loss = mean_loss(&y, batch_of(&y, "valid", valid, sets->valid.count));
        bl_set_estimates(g, bl_add(g, loss, on_upper), bl_add(g, f, on_lower));
    }

    cleaning self = {.sets = *sets, .graph = g, .x = x};
    self.train_logits = all_logits(&y, "all_train", &sets->train, train);
    self.valid_logits = all_logits(&y, "all_valid", &sets->valid, valid);
    if (sets->test.count > 0) {
        const bl_value labels = bl_labels(g, "labels", 1, &sets->test.count, sets->test.classes);
        bl_bind(g, labels, BL_I32, sets->test.labels, sets->test.count);
        self.test_logits = logits_of(&y, features_of(&y, "test", &sets->test));
        self.test_loss = bl_mean(g, bl_cross_entropy(g, self.test_logits, labels));
    }
    return self;
}

void cleaning_destroy(cleaning *self)
{
    bl_graph_destroy(self->graph);
}

double *cleaning_read(const cleaning *self, bl_solver *solver, bl_value value, bl_status *status)
{
    const int64_t count = *status == BL_OK ? bl_size(self->graph, value) : 0;
    double *numbers = allocate(count > 0 ? (size_t)count : 0, sizeof *numbers);
    if (*status == BL_OK)
        *status = bl_solver_read(solver, value, numbers, count);
    return numbers;
}

/* Not by row modulo FOLDS, since files often repeat their classes in turn. */
static bool is_in_fold(int64_t row, int fold)
{
    return seed_for(0, (uint64_t)row) % FOLDS == (uint64_t)fold;
}

double *cleaning_held_out_logits(const cleaning *self, bl_solver *solver, bl_status *status)
{
    const int64_t rows = self->sets.train.count;
    const size_t classes = (size_t)self->sets.train.classes;
    double *learned = cleaning_read(self, solver, self->x, status);
    double *x = allocate((size_t)rows, sizeof *x);
    double *held_out = allocate((size_t)rows, classes * sizeof *held_out);
    for (int fold = 0; fold < FOLDS && *status == BL_OK; fold++) {
        for (int64_t i = 0; i < rows; i++)
            x[i] = is_in_fold(i, fold) ? no_trust : learned[i];
        *status = bl_solver_write(solver, self->x, x, rows);
        double *logits = cleaning_read(self, solver, self->train_logits, status);
        for (size_t i = 0; i < (size_t)rows && *status == BL_OK; i++)
            if (is_in_fold((int64_t)i, fold))
                memcpy(held_out + i * classes, logits + i * classes, classes * sizeof *logits);
        free(logits);
    }
    free(x);
    free(learned);
    return held_out;
}

double cleaning_accuracy(const cleaning *self, bl_solver *solver, bl_status *status)
{
    const examples *rows = &self->sets.test;
    if (rows->count == 0)
        return NAN;
    double *logits = cleaning_read(self, solver, self->test_logits, status);
    int64_t right = 0;
    for (int64_t i = 0; i < rows->count && *status == BL_OK; i++)
        right += best_class(logits + i * rows->classes, rows->classes) == rows->labels[i];
    free(logits);
    return *status == BL_OK ? 100 * (double)right / (double)rows->count : NAN;
}
