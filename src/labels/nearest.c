/* For very many classes of a few rows each: a class is as likely as its nearest other row is near.
 * A kernel would need several centres for each class, and work that grows with their cube. */
#include "labels/kernel.h"
#include "labels/predictor.h"

#include <math.h>
#include <stdlib.h>

enum {
    FITTED_ROWS = 20480,
    FITTED_NUMBERS = 1 << 24,
    CHUNK_NUMBERS = 1 << 20
};

/* The chance falls as this power of the squared distance, as density does in eight dimensions. */
static const double falloff = 4;
static const double least_logit = -12;

typedef struct nearest_model {
    predictor base;
    const features *table;
    int64_t fitted, chunk;
    double *numbers; /* room for a chunk's features, or its distances */
    int32_t *labels; /* of the fitted rows */
    bl_graph *graph;
    bl_value rows, distances;
    bl_function *function;
} nearest_model;

static bl_status score(predictor *base, int64_t first, int64_t count, double *logits)
{
    const nearest_model *self = (const nearest_model *)base;
    evidence *from = self->table->from;
    for (int64_t i = 0; i < count; i++, logits += from->classes) {
        if (i % self->chunk == 0) {
            features_read(self->table, first + i, self->chunk, self->numbers);
            bl_bind(self->graph, self->rows, BL_F64, self->numbers,
                    self->chunk * self->table->width);
            TRY(evidence_run(from, self->function));
            bl_function_read(self->function, self->distances, self->numbers,
                             self->chunk * self->fitted);
        }
        const double *distances = self->numbers + i % self->chunk * self->fitted;
        for (int32_t c = 0; c < from->classes; c++)
            logits[c] = INFINITY;
        double least = 1e300;
        for (int64_t at = 0; at < self->fitted; at++)
            if (at != first + i && distances[at] < logits[self->labels[at]]) {
                logits[self->labels[at]] = distances[at];
                least = fmin(least, distances[at]);
            }
        for (int32_t c = 0; c < from->classes; c++)
            logits[c] = fmax(-falloff * log(logits[c] / least), least_logit);
    }
    return BL_OK;
}

static void destroy(predictor *base)
{
    nearest_model *self = (nearest_model *)base;
    bl_function_destroy(self->function);
    bl_graph_destroy(self->graph);
    free(self->labels);
    free(self->numbers);
    free(self);
}

/* For normal classes, 1 / (variance within) - 1 / (variance in all) weighs a squared difference. */
static void weigh_columns(const nearest_model *self, const double *rows, double *sums,
                          double *scales)
{
    const int64_t width = self->table->width;
    const int32_t classes = self->table->from->classes;
    double *sizes = sums + classes;
    int64_t present = 0;
    for (int64_t i = 0; i < self->fitted; i++)
        present += sizes[self->labels[i]]++ == 0;
    for (int64_t j = 0; j < width; j++) {
        double sum = 0;
        double squares = 0;
        double explained = 0;
        for (int64_t i = 0; i < self->fitted; i++) {
            sums[self->labels[i]] += rows[i * width + j];
            squares += rows[i * width + j] * rows[i * width + j];
        }
        for (int32_t c = 0; c < classes; c++) {
            sum += sums[c];
            explained += sums[c] * sums[c] / fmax(sizes[c], 1);
            sums[c] = 0;
        }
        const double all = (squares - sum * sum / (double)self->fitted) / (double)self->fitted;
        const double within = (squares - explained) / (double)larger(self->fitted - present, 1);
        const double ratio = all / fmax(within, 1e-3 * all + 1e-30);
        scales[j] = sqrt(fmax(ratio - 1, 1e-3) / fmax(all, 1e-2));
    }
}

bl_status nearest_predictor(const features *table, double *scales, predictor **made)
{
    evidence *from = table->from;
    nearest_model *self = allocate_zeroed(1, sizeof *self);
    if (!self)
        return fail_memory(&from->failure);
    const int64_t width = table->width;
    const int64_t fitted =
        smaller(from->learned,
                larger(smaller(FITTED_ROWS, FITTED_NUMBERS / width), 4 * (int64_t)from->classes));
    const int64_t chunk = divide_up(CHUNK_NUMBERS, larger(fitted, width));
    *self = (nearest_model){{"nearest", score, destroy},
                            table,
                            fitted,
                            chunk,
                            allocate_zeroed(chunk * larger(fitted, width), sizeof(double)),
                            allocate_zeroed(fitted, sizeof(int32_t)),
                            .graph = bl_graph_create(BL_F64)};
    *made = &self->base;
    double *rows = allocate_zeroed(fitted * width + 2 * (int64_t)from->classes, sizeof *rows);
    const bool has_room = self->numbers && self->labels && self->graph && rows;
    if (has_room) {
        bl_graph *g = self->graph;
        features_read(table, 0, fitted, rows);
        evidence_labels(from, 0, fitted, self->labels);
        weigh_columns(self, rows, rows + fitted * width, scales);
        self->rows = bl_data(g, "rows", 2, (int64_t[]){chunk, width});
        self->distances =
            squared_distances(g, self->rows, bl_constant(g, 2, (int64_t[]){fitted, width}, rows),
                              bl_constant(g, 1, &width, scales));
        self->function = evidence_function(from, g, 1, &self->distances);
    }
    free(rows);
    return has_room ? BL_OK : fail_memory(&from->failure);
}
