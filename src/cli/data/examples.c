/* Holds and rearranges labelled examples. */
#define _DEFAULT_SOURCE // NOLINT: the C library's switch for madvise

#include "data/examples.h"

#include "program.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Mini-batches pick rows from all over, and with small pages each costs a walk of the page table.
 */
static float *allocate_features(size_t count)
{
    const size_t page = 2 << 20;
    char *memory = allocate(count, sizeof(float));
    const size_t skipped = -(uintptr_t)memory % page;
    if (count * sizeof(float) > skipped + page)
        madvise(memory + skipped, (count * sizeof(float) - skipped) / page * page, MADV_HUGEPAGE);
    return (float *)memory;
}

examples examples_create(int64_t count, int64_t width)
{
    return (examples){
        .count = count,
        .width = width,
        .features = allocate_features((size_t)(count * width)),
        .labels = allocate((size_t)count, sizeof(int32_t)),
    };
}

void examples_destroy(examples *self)
{
    free(self->features);
    free(self->labels);
    free(self->starts);
    free(self->columns);
    free(self->centre);
}

examples examples_view(const examples *self, int64_t first, int64_t count)
{
    examples view = *self;
    view.count = count;
    if (self->starts)
        view.starts += first;
    else
        view.features += first * self->width;
    view.labels += first;
    return view;
}

void examples_swap(examples *self, int64_t a, int64_t b)
{
    float *row_a = self->features + a * self->width;
    float *row_b = self->features + b * self->width;
    for (int64_t j = 0; j < self->width; j++) {
        float feature = row_a[j];
        row_a[j] = row_b[j];
        row_b[j] = feature;
    }
    int32_t label = self->labels[a];
    self->labels[a] = self->labels[b];
    self->labels[b] = label;
}

static void compress(examples *self, int64_t nonzeros)
{
    float *values = allocate((size_t)nonzeros + 1, sizeof *values);
    self->columns = allocate((size_t)nonzeros + 1, sizeof *self->columns);
    self->starts = allocate((size_t)self->count + 1, sizeof *self->starts);
    for (int64_t i = 0, at = 0; i < self->count; self->starts[++i] = at)
        for (int32_t j = 0; j < self->width; j++) {
            self->columns[at] = j;
            values[at] = self->features[i * self->width + j];
            at += values[at] != 0;
        }
    free(self->features);
    self->features = values;
}

void examples_centre(examples *self, int64_t count)
{
    double *mean = allocate((size_t)self->width, sizeof *mean);
    int64_t nonzeros = 0;
    for (int64_t i = 0; i < count; i++)
        for (int64_t j = 0; j < self->width; j++)
            mean[j] += self->features[i * self->width + j] / (double)count;
    for (int64_t i = 0; i < self->count * self->width; i++)
        nonzeros += self->features[i] != 0;
    if (4 * nonzeros <= self->count * self->width) {
        compress(self, nonzeros);
        self->centre = allocate((size_t)self->width, sizeof *self->centre);
        for (int64_t j = 0; j < self->width; j++)
            self->centre[j] = (float)mean[j];
    }
    for (int64_t i = 0; i < self->count && !self->starts; i++)
        for (int64_t j = 0; j < self->width; j++)
            self->features[i * self->width + j] -= (float)mean[j];
    free(mean);
}

typedef struct moments {
    double count, mean, squares;
    double low, high;
} moments;

/* Welford's update, which loses no digits to a large mean. */
static void add_moment(moments *self, double value)
{
    const double gap = value - self->mean;
    self->low = self->count > 0 && self->low < value ? self->low : value;
    self->high = self->count > 0 && self->high > value ? self->high : value;
    self->mean += gap / ++self->count;
    self->squares += gap * (value - self->mean);
}

/* By its deviation alone, a feature that is nearly always 0 would dwarf the others where it is not,
 * and let the model learn those rows by heart. */
static feature_scale scale_from(const moments *seen)
{
    const double most_deviations = 8;
    const double reach = fmax(seen->high - seen->mean, seen->mean - seen->low);
    const double deviation = sqrt(seen->squares / fmax(seen->count, 1));
    return (feature_scale){seen->mean, fmax(deviation, reach / most_deviations)};
}

feature_scale *examples_standardise(examples *self, int64_t count)
{
    moments *seen = allocate((size_t)self->width, sizeof *seen);
    for (int64_t i = 0; i < count; i++)
        for (int64_t j = 0; j < self->width; j++)
            if (!isnan(self->features[i * self->width + j]))
                add_moment(&seen[j], self->features[i * self->width + j]);
    feature_scale *scales = allocate((size_t)self->width, sizeof *scales);
    for (int64_t j = 0; j < self->width; j++)
        scales[j] = scale_from(&seen[j]);
    free(seen);

    for (int64_t i = 0; i < self->count; i++)
        for (int64_t j = 0; j < self->width; j++) {
            float *value = &self->features[i * self->width + j];
            const bool tells = !isnan(*value) && scales[j].scale > 0;
            *value = tells ? (float)((*value - scales[j].centre) / scales[j].scale) : 0;
        }
    return scales;
}

void examples_standardise_sparse(examples *self, int64_t count)
{
    moments *seen = allocate((size_t)self->width, sizeof *seen);
    double *factors = allocate((size_t)self->width, sizeof *factors);
    self->centre = allocate((size_t)self->width, sizeof *self->centre);
    for (int64_t at = 0; at < self->starts[count]; at++)
        add_moment(&seen[self->columns[at]], self->features[at]);
    for (int64_t j = 0; j < self->width; j++) {
        /* The zeros join as one group. */
        moments all = seen[j];
        const double share = fmin(all.count / (double)count, 1);
        if (share < 1)
            all = (moments){(double)count, all.mean * share,
                            all.squares + all.mean * all.mean * all.count * (1 - share),
                            fmin(all.low, 0), fmax(all.high, 0)};
        const double scale = scale_from(&all).scale;
        factors[j] = scale > 0 ? 1 / scale : 0;
        self->centre[j] = (float)(all.mean * factors[j]);
    }
    for (int64_t at = 0; at < self->starts[self->count]; at++)
        self->features[at] = (float)(self->features[at] * factors[self->columns[at]]);
    free(factors);
    free(seen);
}
