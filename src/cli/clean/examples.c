/* Holds and rearranges labelled examples. */
#include "clean/examples.h"

#include "program.h"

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
