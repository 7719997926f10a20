/* Ridge regression on one-hot labels, a chunk of rows at a time. Leaving one row out has a closed
 * form, so a single fit gives every row its held-out scores. */
#include "labels/kernel.h"
#include "labels/predictor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHUNK_ROWS = 1024,
    CHUNK_NUMBERS = 1 << 22,
    FITTED_ROWS = 200000,
    MOST_CENTRES = 1500
};

static const double most_work = 5e10; /* rows times the square of the inputs */

typedef struct ridge_model {
    predictor base;
    const features *table;
    int64_t chunk, fitted;
    double *numbers; /* room for a chunk's features, or its scores */
    int32_t *given;

    bl_graph *graph;
    bl_value rows, labels, is_fitted; /* the chunk */
    bl_value inputs, targets;
    bl_value inverse, weights; /* the fit */
    bl_value logits[2];        /* of a chunk with no fitted rows, and with some */
    bl_function *scorers[2];
} ridge_model;

static void bind_chunk(ridge_model *self, int64_t first)
{
    bl_graph *g = self->graph;
    for (int64_t i = 0; i < self->chunk; i++)
        self->numbers[i] = first + i < self->fitted;
    bl_bind(g, self->is_fitted, BL_F64, self->numbers, self->chunk);
    evidence_labels(self->table->from, first, self->chunk, self->given);
    bl_bind(g, self->labels, BL_I32, self->given, self->chunk);
    features_read(self->table, first, self->chunk, self->numbers);
    bl_lend(g, self->rows, BL_F64, self->numbers, self->chunk * self->table->width);
}

/* Scores stray below 0, where a chance cannot. */
static bl_value as_logits(bl_graph *g, bl_value scores)
{
    return bl_log(g, plus(g, 0.01, bl_scale(g, 0.05, bl_softplus(g, bl_scale(g, 20, scores)))));
}

static void declare(ridge_model *self, const double *scales, int64_t centres, double *room)
{
    bl_graph *g = self->graph;
    const int64_t width = self->table->width;
    const int32_t classes = self->table->from->classes;
    self->rows = bl_data(g, "rows", 2, (int64_t[]){self->chunk, width});
    self->labels = bl_labels(g, "labels", 1, &self->chunk, classes);
    self->is_fitted = bl_data(g, "is fitted", 2, (int64_t[]){self->chunk, 1});
    self->inputs = self->rows;
    if (scales) {
        features_read(self->table, 0, centres, room);
        self->inputs =
            kernel_features(g, self->rows, bl_constant(g, 2, (int64_t[]){centres, width}, room),
                            bl_constant(g, 1, &width, scales));
    }
    /* The intercept's column is large, so that the ridge barely holds it. */
    self->inputs = bl_concat(g, self->inputs, bl_full(g, 2, (int64_t[]){self->chunk, 1}, 100), 1);
    self->targets = one_hot(g, self->labels, classes);

    const int64_t size = bl_dim(g, self->inputs, 1);
    self->inverse = bl_data(g, "inverse", 2, (int64_t[]){size, size});
    self->weights = bl_data(g, "weights", 2, (int64_t[]){size, classes});
    const bl_value scores = bl_matmul(g, self->inputs, self->weights);
    const bl_value spread = bl_mul(g, bl_matmul(g, self->inputs, self->inverse), self->inputs);
    const bl_value own = bl_mul(g, self->is_fitted, upright(g, bl_sum_along(g, spread, 1)));
    const bl_value pull =
        bl_div(g, own, bl_maximum(g, plus(g, 1, bl_neg(g, own)), bl_scalar(g, 1e-9)));
    self->logits[0] = as_logits(g, scores);
    self->logits[1] =
        as_logits(g, bl_sub(g, scores, bl_mul(g, pull, bl_sub(g, self->targets, scores))));
}

/* Sums the inputs' products with themselves and with the targets, side by side, in `sums`. */
static bl_status add_up(ridge_model *self, bl_value sums, double *room)
{
    bl_graph *g = self->graph;
    const int64_t count = bl_size(g, sums);
    const bl_value inputs = bl_transpose(g, bl_mul(g, self->is_fitted, self->inputs));
    const bl_value more = bl_add(
        g, sums,
        bl_concat(g, bl_matmul(g, inputs, self->inputs), bl_matmul(g, inputs, self->targets), 1));
    bl_function *add = evidence_function(self->table->from, g, 1, &more);
    memset(room, 0, (size_t)count * sizeof *room);
    bl_status status = BL_OK;
    for (int64_t first = 0; first < self->fitted && status == BL_OK; first += self->chunk) {
        bind_chunk(self, first);
        bl_lend(g, sums, BL_F64, room, count);
        status = evidence_run(self->table->from, add);
        if (status == BL_OK)
            bl_function_read(add, more, room, count);
    }
    bl_function_destroy(add);
    bl_bind(g, sums, BL_F64, room, count);
    return status;
}

/* The fit as a function of the ridge, with its loss by generalised cross-validation. */
typedef struct ridge_fit {
    bl_value ridge, inverse, weights, loss;
    bl_function *function;
} ridge_fit;

static ridge_fit declare_fit(const ridge_model *self, bl_value sums)
{
    bl_graph *g = self->graph;
    const int64_t size = bl_dim(g, sums, 0);
    const double rows = (double)self->fitted;
    const bl_value gram = bl_slice(g, sums, 1, 0, size);
    const bl_value moments = bl_slice(g, sums, 1, size, bl_dim(g, sums, 1));
    const bl_value identity = bl_diag(g, bl_full(g, 1, &size, 1));
    ridge_fit fit = {.ridge = bl_data(g, "ridge", 0, NULL)};
    fit.inverse = bl_solve(g, bl_add(g, gram, bl_mul(g, fit.ridge, identity)), identity);
    fit.weights = bl_matmul(g, fit.inverse, moments);
    const bl_value explained =
        bl_dot(g, fit.weights, bl_add(g, moments, bl_mul(g, fit.ridge, fit.weights)));
    const bl_value freedom =
        plus(g, rows - (double)size, bl_mul(g, fit.ridge, bl_trace(g, fit.inverse)));
    fit.loss = bl_div(g, plus(g, rows, bl_neg(g, explained)), bl_square(g, freedom));
    fit.function = evidence_function(self->table->from, g, 3,
                                     (bl_value[]){fit.inverse, fit.weights, fit.loss});
    return fit;
}

/* Walks from `start` by factors of 4, down or else up, for as long as the loss falls. */
static bl_status choose_ridge(ridge_model *self, const ridge_fit *fit, double start, double *room)
{
    bl_graph *g = self->graph;
    const bl_value kept[][2] = {{fit->inverse, self->inverse}, {fit->weights, self->weights}};
    double least = INFINITY;
    int direction = -1;
    for (int power = 0; abs(power) <= 6; power += direction) {
        double loss;
        bl_bind(g, fit->ridge, BL_F64, &(double){start * pow(4, power)}, 1);
        TRY(evidence_run(self->table->from, fit->function));
        bl_function_read(fit->function, fit->loss, &loss, 1);
        if (power == -1 && !(loss < least)) {
            power = 0;
            direction = 1;
            continue;
        }
        if (power != 0 && !(loss < least))
            break;
        least = loss;
        for (int i = 0; i < 2; i++) {
            bl_function_read(fit->function, kept[i][0], room, bl_size(g, kept[i][0]));
            bl_bind(g, kept[i][1], BL_F64, room, bl_size(g, kept[i][0]));
        }
    }
    return BL_OK;
}

static bl_status score(predictor *base, int64_t first, int64_t count, double *logits)
{
    ridge_model *self = (ridge_model *)base;
    evidence *from = self->table->from;
    for (int64_t done = 0; done < count; done += self->chunk) {
        const bool has_fitted = first + done < self->fitted;
        bind_chunk(self, first + done);
        TRY(evidence_run(from, self->scorers[has_fitted]));
        bl_function_read(self->scorers[has_fitted], self->logits[has_fitted], self->numbers,
                         self->chunk * from->classes);
        memcpy(logits + done * from->classes, self->numbers,
               (size_t)(smaller(self->chunk, count - done) * from->classes) * sizeof *logits);
    }
    return BL_OK;
}

static void destroy(predictor *base)
{
    ridge_model *self = (ridge_model *)base;
    bl_function_destroy(self->scorers[0]);
    bl_function_destroy(self->scorers[1]);
    bl_graph_destroy(self->graph);
    free(self->given);
    free(self->numbers);
    free(self);
}

static bl_status fit_model(ridge_model *self, const double *scales, int64_t inputs, double *room)
{
    evidence *from = self->table->from;
    declare(self, scales, inputs, room);
    const bl_value sums =
        bl_data(self->graph, "sums", 2, (int64_t[]){inputs + 1, inputs + 1 + from->classes});
    TRY(add_up(self, sums, room));
    const ridge_fit fit = declare_fit(self, sums);
    const bl_status status = choose_ridge(self, &fit, scales ? 1 : 64, room);
    bl_function_destroy(fit.function);
    for (int i = 0; i < 2; i++)
        self->scorers[i] = evidence_function(from, self->graph, 1, &self->logits[i]);
    return status;
}

static int64_t centre_count(const evidence *from)
{
    const int64_t wanted = larger(larger(600, 4 * (int64_t)from->classes),
                                  smaller((int64_t)(4 * sqrt((double)from->learned)), 800));
    return smaller(smaller(wanted, MOST_CENTRES), from->learned);
}

bl_status ridge_predictor(const features *table, const double *scales, predictor **made)
{
    evidence *from = table->from;
    ridge_model *self = allocate_zeroed(1, sizeof *self);
    if (!self)
        return fail_memory(&from->failure);
    const int64_t inputs = scales ? centre_count(from) : table->width;
    const int64_t widest = larger(table->width, from->classes);
    const int64_t chunks =
        divide_up(from->positions, smaller(CHUNK_ROWS, divide_up(CHUNK_NUMBERS, widest)));
    const int64_t chunk = divide_up(from->positions, chunks);
    const int64_t affordable = (int64_t)(most_work / (double)(inputs * inputs));
    *self = (ridge_model){
        .base = {scales ? "kernel" : "linear", score, destroy},
        .table = table,
        .chunk = chunk,
        .fitted = smaller(from->learned, smaller(FITTED_ROWS, affordable)),
        .numbers = allocate_zeroed(chunk * widest, sizeof(double)),
        .given = allocate_zeroed(chunk, sizeof(int32_t)),
        .graph = bl_graph_create(BL_F64),
    };
    *made = &self->base;
    double *room = allocate_zeroed((inputs + 1) * (inputs + 1 + widest), sizeof *room);
    const bl_status status = self->numbers && self->given && self->graph && room
                                 ? fit_model(self, scales, inputs, room)
                                 : fail_memory(&from->failure);
    free(room);
    return status;
}
