/* Builds the graph of hyper-cleaning, and scores its solutions. */
#include "clean/cleaning.h"

#include "program.h"

#include <math.h>
#include <stdlib.h>

static const double penalty = 1e-4;

typedef struct model {
    bl_graph *graph;
    bl_dtype dtype;
    bl_value weights;
    bl_value bias;
} model;

static bl_value logits_on(const model *y, const char *name, const examples *rows)
{
    bl_graph *g = y->graph;
    bl_value features = bl_data(g, name, 2, (int64_t[]){rows->count, rows->width});
    if (y->dtype == BL_F32)
        bl_lend(g, features, BL_F32, rows->features, rows->count * rows->width);
    else
        bl_bind(g, features, BL_F32, rows->features, rows->count * rows->width);
    return bl_add(g, bl_matmul(g, features, y->weights), y->bias);
}

static bl_value losses_on(const model *y, const char *name, const examples *rows)
{
    bl_value labels = bl_labels(y->graph, "labels", 1, &rows->count, rows->classes);
    bl_bind(y->graph, labels, BL_I32, rows->labels, rows->count);
    return bl_cross_entropy(y->graph, logits_on(y, name, rows), labels);
}

cleaning cleaning_create(const split *sets, bl_dtype dtype)
{
    int64_t classes = sets->train.classes;
    bl_graph *g = bl_graph_create(dtype);
    bl_value x = bl_upper(g, "x", bl_full(g, 1, &sets->train.count, 0));
    model y = {.graph = g, .dtype = dtype};
    y.weights = bl_lower(g, "weights", bl_full(g, 2, (int64_t[]){sets->train.width, classes}, 0));
    y.bias = bl_lower(g, "bias", bl_full(g, 1, &classes, 0));

    bl_value trust = bl_sigmoid(g, x);
    bl_value f = bl_mean(g, bl_mul(g, trust, losses_on(&y, "train", &sets->train)));
    bl_value valid_loss = bl_mean(g, losses_on(&y, "valid", &sets->valid));
    bl_value size = bl_add(g, bl_dot(g, y.weights, y.weights), bl_dot(g, y.bias, y.bias));
    bl_set_objectives(g, bl_add(g, valid_loss, bl_scale(g, penalty, size)), f);

    cleaning self = {.sets = *sets, .graph = g, .x = x};
    self.test_logits = logits_on(&y, "test", &sets->test);
    return self;
}

void cleaning_destroy(cleaning *self)
{
    bl_graph_destroy(self->graph);
}

static double accuracy_of(const double *logits, const examples *rows)
{
    int64_t right = 0;
    for (int64_t i = 0; i < rows->count; i++, logits += rows->classes) {
        int32_t best = 0;
        for (int32_t c = 1; c < rows->classes; c++)
            if (logits[c] > logits[best])
                best = c;
        right += best == rows->labels[i];
    }
    return 100 * (double)right / (double)rows->count;
}

static double f1_of(const double *x, const split *sets)
{
    int64_t flagged = 0;
    int64_t found = 0;
    for (int64_t i = 0; i < sets->train.count; i++) {
        flagged += x[i] < 0;
        found += x[i] < 0 && i < sets->changed;
    }
    return sets->changed ? 200 * (double)found / (double)(flagged + sets->changed) : NAN;
}

bl_status cleaning_measure(const cleaning *self, bl_solver *solver, cleaning_score *score)
{
    const split *sets = &self->sets;
    int64_t logit_count = sets->test.count * sets->test.classes;
    double *logits = allocate((size_t)logit_count, sizeof *logits);
    double *x = allocate((size_t)sets->train.count, sizeof *x);

    bl_status status = bl_solver_read(solver, self->test_logits, logits, logit_count);
    if (status == BL_OK)
        status = bl_solver_read(solver, self->x, x, sets->train.count);
    if (status == BL_OK)
        *score = (cleaning_score){accuracy_of(logits, &sets->test), f1_of(x, sets)};
    free(logits);
    free(x);
    return status;
}
