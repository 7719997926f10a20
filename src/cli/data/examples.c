/* Holds and rearranges labelled examples. */
#include "data/examples.h"

#include "program.h"

#include <math.h>
#include <stdlib.h>

examples examples_create(int64_t count, int64_t width)
{
    return (examples){
        .count = count,
        .width = width,
        .features = allocate((size_t)(count * width), sizeof(float)),
        .labels = allocate((size_t)count, sizeof(int32_t)),
    };
}

void examples_destroy(examples *self)
{
    free(self->features);
    free(self->labels);
}

examples examples_view(const examples *self, int64_t first, int64_t count)
{
    examples view = *self;
    view.count = count;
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

void examples_centre(examples *self, int64_t count)
{
    double *mean = allocate((size_t)self->width, sizeof *mean);
    for (int64_t i = 0; i < count; i++)
        for (int64_t j = 0; j < self->width; j++)
            mean[j] += self->features[i * self->width + j] / (double)count;
    for (int64_t i = 0; i < self->count; i++)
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
