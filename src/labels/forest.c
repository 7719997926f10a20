/* A random forest, for classes that thresholds divide, whose corners a kernel rounds off. Each row
 * is scored by the trees that were grown without it. */
#include "core/random.h"
#include "labels/predictor.h"
#include "labels/tree.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    TREES = 96,
    GROUP = 3, /* of so many consecutive trees, one leaves a row out */
    FITTED_ROWS = 20480,
    FITTED_NUMBERS = 1 << 25,
    CHUNK_ROWS = 1024,
    CHUNK_NUMBERS = 1 << 22
};

typedef struct forest_model {
    predictor base;
    const features *table;
    int64_t fitted, chunk;
    double *numbers; /* room for a chunk's features */
    tree trees[TREES];
} forest_model;

/* The tree of a group that leaves the row out. Rows beyond the fitted ones go by the same rule, so
 * that all scores have the same spread. */
static int judge_of(int64_t position, int group)
{
    uint64_t state = (uint64_t)(position * TREES + group);
    return group * GROUP + (int)(random_bits(&state) % GROUP);
}

/* Puts the cuts at quantiles of the first chunk, which is in `numbers`. */
static void find_cuts(const forest_model *self, binned_sample *sample)
{
    const int64_t count = smaller(self->chunk, self->fitted);
    double sorted[CHUNK_ROWS];
    for (int64_t j = 0; j < sample->width; j++) {
        for (int64_t i = 0; i < count; i++)
            sorted[i] = self->numbers[i * sample->width + j];
        sort_numbers(sorted, count);
        for (int64_t bin = 0, next = 0; bin < TREE_BINS; bin++) {
            const double last = sorted[bin * count / TREE_BINS];
            while (next < count - 1 && sorted[next] <= last)
                next++;
            sample->cuts[j * TREE_BINS + bin] = (last + sorted[next]) / 2;
        }
    }
}

static uint8_t bin_of(const double *cuts, double value)
{
    int bin = 0;
    for (int step = TREE_BINS / 2; step > 0; step /= 2)
        bin += value > cuts[bin + step - 1] ? step : 0;
    return (uint8_t)bin;
}

static void take_sample(const forest_model *self, const double *scales, binned_sample *sample)
{
    evidence_labels(self->table->from, 0, self->fitted, sample->labels);
    for (int64_t j = 0; j < sample->width; j++)
        sample->odds[j] = (j ? sample->odds[j - 1] : 0) + scales[j];
    for (int64_t first = 0; first < self->fitted; first += self->chunk) {
        const int64_t count = smaller(self->chunk, self->fitted - first);
        features_read(self->table, first, count, self->numbers);
        if (first == 0)
            find_cuts(self, sample);
        for (int64_t j = 0; j < sample->width; j++)
            for (int64_t i = 0; i < count; i++)
                sample->bins[j * self->fitted + first + i] =
                    bin_of(sample->cuts + j * TREE_BINS, self->numbers[i * sample->width + j]);
    }
}

static bl_status grow_trees(forest_model *self, const binned_sample *sample, int32_t *rows)
{
    evidence *from = self->table->from;
    for (int index = 0; index < TREES; index++) {
        int32_t count = 0;
        for (int32_t at = 0; at < self->fitted; at++)
            if (judge_of(at, index / GROUP) != index)
                rows[count++] = at;
        if (!tree_grow(&self->trees[index], sample, rows, count,
                       from->seed * TREES + (uint64_t)index))
            return fail_memory(&from->failure);
        TRY(evidence_poll(from, BL_OK));
    }
    return BL_OK;
}

static bl_status score(predictor *base, int64_t first, int64_t count, double *logits)
{
    const forest_model *self = (const forest_model *)base;
    const int64_t classes = self->table->from->classes;
    memset(logits, 0, (size_t)(count * classes) * sizeof *logits);
    for (int64_t done = 0; done < count; done += self->chunk) {
        const int64_t rows = smaller(self->chunk, count - done);
        features_read(self->table, first + done, rows, self->numbers);
        for (int group = 0; group < TREES / GROUP; group++)
            for (int64_t i = 0; i < rows; i++)
                tree_add_votes(&self->trees[judge_of(first + done + i, group)],
                               self->numbers + i * self->table->width,
                               logits + (done + i) * classes);
    }
    for (int64_t i = 0; i < count * classes; i++)
        logits[i] = log(0.05 + logits[i] * GROUP / TREES);
    return evidence_poll(self->table->from, BL_OK);
}

static void destroy(predictor *base)
{
    forest_model *self = (forest_model *)base;
    for (int index = 0; index < TREES; index++) {
        free(self->trees[index].nodes);
        free(self->trees[index].votes);
    }
    free(self->numbers);
    free(self);
}

bl_status forest_predictor(const features *table, const double *scales, predictor **made)
{
    evidence *from = table->from;
    forest_model *self = allocate_zeroed(1, sizeof *self);
    if (!self)
        return fail_memory(&from->failure);
    const int64_t width = table->width;
    const int64_t fitted =
        smaller(from->learned, smaller(FITTED_ROWS, divide_up(FITTED_NUMBERS, width)));
    const int64_t chunk = smaller(CHUNK_ROWS, divide_up(CHUNK_NUMBERS, width));
    *self = (forest_model){{"forest", score, destroy},
                           table,
                           fitted,
                           chunk,
                           .numbers = allocate_zeroed(chunk * width, sizeof(double))};
    *made = &self->base;
    binned_sample sample = {fitted,
                            width,
                            from->classes,
                            allocate_zeroed(fitted, sizeof(int32_t)),
                            allocate_zeroed(fitted * width, 1),
                            allocate_zeroed(TREE_BINS * width, sizeof(double)),
                            allocate_zeroed(width, sizeof(double))};
    int32_t *rows = allocate_zeroed(fitted, sizeof *rows);
    const bool has_room =
        self->numbers && sample.labels && sample.bins && sample.cuts && sample.odds && rows;
    if (has_room)
        take_sample(self, scales, &sample);
    const bl_status status =
        has_room ? grow_trees(self, &sample, rows) : fail_memory(&from->failure);
    free(rows);
    free(sample.odds);
    free(sample.cuts);
    free(sample.bins);
    free(sample.labels);
    return status;
}
