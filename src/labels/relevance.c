/* Cuts each column into bins of equal size, and tests them against the labels by chi-square. */
#include "labels/relevance.h"

#include "labels/features.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_BINS = 6,
    MOST_PAIRED = 150, /* columns */
    CUT_ROWS = 255
};

typedef struct chi_square {
    double value, freedom;
} chi_square;

typedef struct screening {
    const labelled_sample *sample;
    int bins;
    uint8_t *binned; /* by column */
    double *shares;  /* of each class */
    double *counts;  /* by cell and class */
    chi_square *alone;
} screening;

/* A cut at the largest value moves below it, so that a column of mostly ones keeps two bins. */
static void bin_column(screening *self, int64_t column)
{
    const labelled_sample *sample = self->sample;
    const int64_t count = smaller(sample->count, CUT_ROWS);
    double sorted[CUT_ROWS];
    for (int64_t i = 0; i < count; i++)
        sorted[i] = sample->rows[i * sample->count / count * sample->width + column];
    sort_numbers(sorted, count);
    for (int bin = 1; bin < self->bins; bin++) {
        double cut = sorted[bin * count / self->bins];
        cut = cut < sorted[count - 1] ? cut : nextafter(cut, -INFINITY);
        for (int64_t i = 0; i < sample->count; i++)
            if (sample->rows[i * sample->width + column] > cut)
                self->binned[column * sample->count + i]++;
    }
}

/* With one column twice, this tests it alone. */
static chi_square test_pair(const screening *self, int64_t a, int64_t b)
{
    const labelled_sample *sample = self->sample;
    const int64_t cells = (int64_t)self->bins * self->bins;
    const uint8_t *first = self->binned + a * sample->count;
    const uint8_t *second = self->binned + b * sample->count;
    memset(self->counts, 0, (size_t)(cells * sample->classes) * sizeof *self->counts);
    for (int64_t i = 0; i < sample->count; i++)
        self->counts[(first[i] * self->bins + second[i]) * sample->classes + sample->labels[i]]++;
    chi_square found = {0, 1 - sample->classes};
    for (int64_t cell = 0; cell < cells; cell++) {
        const double *counts = self->counts + cell * sample->classes;
        double rows = 0;
        for (int32_t c = 0; c < sample->classes; c++)
            rows += counts[c];
        for (int32_t c = 0; c < sample->classes && rows > 0; c++) {
            const double expected = rows * self->shares[c];
            found.value +=
                expected > 0 ? (counts[c] - expected) * (counts[c] - expected) / expected : 0;
        }
        found.freedom += rows > 0 ? sample->classes - 1 : 0;
    }
    return found;
}

/* What lies beyond chance, with a wide margin, as there are many tests. */
static double excess(chi_square test)
{
    const double freedom = fmax(test.freedom, 0);
    return fmax(test.value - freedom - 4 * sqrt(2 * freedom) - 6, 0);
}

static void screen(screening *self, double *relevance)
{
    const labelled_sample *sample = self->sample;
    for (int64_t i = 0; i < sample->count; i++)
        self->shares[sample->labels[i]] += 1 / (double)sample->count;
    for (int64_t j = 0; j < sample->width; j++) {
        bin_column(self, j);
        self->alone[j] = test_pair(self, j, j);
        relevance[j] = excess(self->alone[j]);
    }
    const int64_t paired =
        sample->width <= MOST_PAIRED && sample->classes <= 100 ? sample->width : 0;
    for (int64_t a = 0; a < paired; a++)
        for (int64_t b = 0; b < a; b++) {
            chi_square joint = test_pair(self, a, b);
            joint.value -= self->alone[a].value + self->alone[b].value;
            joint.freedom -= self->alone[a].freedom + self->alone[b].freedom;
            relevance[a] = fmax(relevance[a], excess(joint));
            relevance[b] = fmax(relevance[b], excess(joint));
        }
}

bool relevance_scales(const labelled_sample *sample, double *logarithms)
{
    const int bins =
        (int)fmin(fmax(sqrt((double)sample->count / sample->classes / 8), 2), MOST_BINS);
    screening self = {
        sample,
        bins,
        allocate_zeroed(sample->count * sample->width, 1),
        allocate_zeroed(sample->classes, sizeof(double)),
        allocate_zeroed((int64_t)bins * bins * sample->classes, sizeof(double)),
        allocate_zeroed(sample->width, sizeof(chi_square)),
    };
    const bool has_room = self.binned && self.shares && self.counts && self.alone;
    if (has_room) {
        screen(&self, logarithms);
        double most = 0;
        for (int64_t j = 0; j < sample->width; j++)
            most = fmax(most, logarithms[j]);
        for (int64_t j = 0; j < sample->width; j++)
            logarithms[j] = most > 0 ? log(sqrt(logarithms[j] / most) + 0.003) / 2 : 0;
    }
    free(self.alone);
    free(self.counts);
    free(self.shares);
    free(self.binned);
    return has_room;
}
