/* Ranks or scales each attribute by its distribution. Many attributes are first summed into fewer,
 * with random weights (the count sketch of Charikar, Chen and Farach-Colton, 2002). */
#include "labels/points.h"

#include "core/memory.h"
#include "core/number.h"
#include "core/random.h"
#include "labels/attributes.h"

#include <math.h>
#include <stdlib.h>

enum {
    DEVIATION = 1024, /* in coordinates, which so span 32 to either side */
    FAR = 2 * DEVIATION,
    DENSE_VALUES = 12, /* of an axis that counts as continuous */
    ALIKE_AXES = 12    /* among so many, one that barely varies is not magnified */
};

typedef struct projection {
    attributes parts;
    double *weights; /* by column, for a sketch; else NULL */
} projection;

static void project(const projection *self, int64_t row, float *point)
{
    const lent_rows *rows = self->parts.rows;
    if (!self->weights) {
        attributes_read(&self->parts, row, point);
        return;
    }
    double sums[MOST_AXES] = {0};
    for (int64_t at = first_entry(rows, row); at < first_entry(rows, row + 1); at++) {
        const int64_t j = column_of_entry(rows, row, at);
        if (!isnan(rows->values[at]))
            sums[mix_bits((uint64_t)j) % MOST_AXES] += self->weights[j] * rows->values[at];
    }
    for (int axis = 0; axis < MOST_AXES; axis++)
        point[axis] = (float)sums[axis];
}

/* No column counts for more than the usual one. One that barely varies is not magnified, since in a
 * near copy it may hold nothing but the jitter. */
static bool weigh_columns(projection *self, const int32_t *sample, int64_t count)
{
    const lent_rows *rows = self->parts.rows;
    double *sums = allocate_zeroed(rows->columns, sizeof *sums);
    double *spreads = self->weights = allocate_zeroed(rows->columns, sizeof *spreads);
    for (const int32_t *row = sample; sums && spreads && row < sample + count; row++)
        for (int64_t at = first_entry(rows, *row); at < first_entry(rows, *row + 1); at++) {
            const double value = isnan(rows->values[at]) ? 0 : rows->values[at];
            sums[column_of_entry(rows, *row, at)] += value / (double)count;
            spreads[column_of_entry(rows, *row, at)] += value * value / (double)count;
        }
    int64_t varying = 0;
    for (int64_t j = 0; sums && spreads && j < rows->columns; j++) {
        spreads[j] = sqrt(fmax(spreads[j] - sums[j] * sums[j], 0));
        if (self->parts.owners[j] >= 0)
            sums[varying++] = spreads[j];
    }
    if (varying > 0) {
        sort_numbers(sums, varying);
        const double usual = fmax(sums[varying / 2], 1e-30);
        uint64_t state = 0;
        for (int64_t j = 0; j < rows->columns; j++)
            self->weights[j] =
                is_left_out(rows, j) ? 0 : random_signed(&state) / fmax(spreads[j], usual);
    }
    free(sums);
    return varying > 0;
}

/* How many of the sorted numbers are below the value, or with `counts_ties` not above it. */
static int64_t count_below(const double *sorted, int64_t count, double value, bool counts_ties)
{
    int64_t low = 0;
    while (count > 0) {
        const int64_t half = count / 2;
        const bool is_below =
            counts_ties ? sorted[low + half] <= value : sorted[low + half] < value;
        low += is_below ? half + 1 : 0;
        count = is_below ? count - half - 1 : half;
    }
    return low;
}

static void rank_point(point_cloud *self, const double *sorted, const float *point, uint16_t *ranks)
{
    const int64_t sample = self->sample;
    for (int axis = 0; axis < self->axes; axis++) {
        const double *values = sorted + axis * sample;
        const int64_t below = count_below(values, sample, point[axis], false);
        const int64_t ties = below < sample && values[below] == point[axis]
                                 ? count_below(values + below, sample - below, point[axis], true)
                                 : 0;
        ranks[axis] = (uint16_t)(2 * below + ties);
        self->ties[axis * (2 * sample + 1) + ranks[axis]] = (uint16_t)larger(ties, 1);
    }
}

typedef struct axis_scale {
    double centre, deviation; /* which is 0 for categories */
} axis_scale;

/* Without the outer hundredths, where placeholders and slips lie. */
static axis_scale scale_of(const double *sorted, int64_t count)
{
    count = count_below(sorted, count, INFINITY, false);
    const int64_t trimmed = count / 100;
    axis_scale found = {.centre = count ? sorted[count / 2] : 0};
    for (int64_t i = trimmed; i < count - trimmed; i++)
        found.deviation += pow(sorted[i] - found.centre, 2) / (double)count;
    found.deviation = fmax(sqrt(found.deviation), 1e-30);
    return found;
}

static void scale_axes(point_cloud *self, const projection *by, const double *sorted,
                       axis_scale *scales)
{
    double deviations[MOST_AXES];
    int numeric = 0;
    for (int axis = 0; axis < self->axes; axis++) {
        const double *values = sorted + axis * self->sample;
        if (!by->weights && by->parts.list[axis].count > 1)
            continue;
        int64_t distinct = 1;
        for (int64_t i = 1; i < self->sample; i++)
            distinct += values[i] != values[i - 1];
        self->dense_axes += distinct >= DENSE_VALUES;
        scales[axis] = scale_of(values, self->sample);
        deviations[numeric++] = scales[axis].deviation;
    }
    sort_numbers(deviations, numeric);
    for (int axis = 0; axis < self->axes && numeric >= ALIKE_AXES; axis++)
        if (scales[axis].deviation > 0)
            scales[axis].deviation = fmax(scales[axis].deviation, deviations[numeric / 2]);
}

/* Categories lie far apart, and a missing value just far from the centre. */
static uint16_t scaled(const axis_scale *scale, double value)
{
    if (scale->deviation == 0)
        return (uint16_t)((int64_t)value % (UINT16_MAX / FAR) * FAR);
    const double deviations = isinf(value) ? -8 : (value - scale->centre) / scale->deviation;
    return (uint16_t)fmin(fmax(UINT16_MAX / 2.0 + DEVIATION * deviations, 0), UINT16_MAX);
}

static void place_all(point_cloud *self, const projection *by, const int32_t *list, double *sorted)
{
    const int64_t sample = self->sample;
    float point[MOST_AXES];
    for (int64_t i = 0; i < sample; i++) {
        project(by, list[i], point);
        for (int axis = 0; axis < self->axes; axis++)
            sorted[axis * sample + i] = point[axis];
    }
    for (int axis = 0; axis < self->axes; axis++)
        sort_numbers(sorted + axis * sample, sample);
    axis_scale scales[MOST_AXES] = {0};
    scale_axes(self, by, sorted, scales);
    for (int64_t i = 0; i < self->count; i++) {
        uint16_t *coordinates = self->coordinates + i * self->axes;
        project(by, list[i], point);
        if (self->metric == BY_RANK)
            rank_point(self, sorted, point, coordinates);
        for (int axis = 0; axis < self->axes && self->metric == BY_DISTANCE; axis++)
            coordinates[axis] = scaled(&scales[axis], point[axis]);
    }
}

bool points_create(point_cloud *self, point_metric metric, const lent_rows *rows,
                   const int32_t *list, int64_t count)
{
    *self = (point_cloud){metric, count, .sample = smaller(count, POINT_SAMPLE)};
    projection by = {0};
    double *sorted = NULL;
    if (attributes_find(&by.parts, rows, list, self->sample, rows->columns) &&
        (by.parts.count <= MOST_AXES || weigh_columns(&by, list, self->sample))) {
        self->axes = (int)smaller(by.parts.count, MOST_AXES);
        self->coordinates = allocate_zeroed(count * self->axes, sizeof *self->coordinates);
        self->ties = allocate_zeroed((2 * self->sample + 1) * self->axes, sizeof *self->ties);
        sorted = allocate_zeroed(self->sample * self->axes, sizeof *sorted);
    }
    const bool has_room = self->coordinates && self->ties && sorted;
    if (has_room)
        place_all(self, &by, list, sorted);
    free(sorted);
    free(by.weights);
    attributes_release(&by.parts);
    return has_room;
}

void points_release(point_cloud *self)
{
    free(self->coordinates);
    free(self->ties);
}

static void measure_by_rank(const point_cloud *self, const uint16_t *ranks, const float *others,
                            int64_t count, double *distances, float *products)
{
    const float unit = 1 / (float)self->sample;
    for (int64_t i = 0; i < count; i++)
        distances[i] = 1;
    /* A float holds the product of eight shares. */
    for (int first = 0; first < self->axes; first += 8) {
        for (int axis = first; axis < smaller(first + 8, self->axes); axis++) {
            const float rank = ranks[axis];
            const float ties = self->ties[axis * (2 * self->sample + 1) + ranks[axis]];
            for (int64_t i = 0; i < count; i++)
                products[i] = (axis == first ? unit : unit * products[i]) *
                              (fabsf(others[axis * count + i] - rank) + ties);
        }
        for (int64_t i = 0; i < count; i++)
            distances[i] *= products[i];
    }
}

void points_measure(const point_cloud *self, int32_t point, const float *others, int64_t count,
                    double *distances, float *room)
{
    const uint16_t *own = self->coordinates + (int64_t)point * self->axes;
    if (self->metric == BY_RANK) {
        measure_by_rank(self, own, others, count, distances, room);
        return;
    }
    /* Rounding alone gives about this much. */
    for (int64_t i = 0; i < count; i++)
        room[i] = (float)self->axes + 1;
    for (int axis = 0; axis < self->axes; axis++) {
        const float value = own[axis];
        for (int64_t i = 0; i < count; i++) {
            const float step = others[axis * count + i] - value;
            room[i] += step * step < FAR * FAR ? step * step : FAR * FAR;
        }
    }
    for (int64_t i = 0; i < count; i++)
        distances[i] = room[i];
}
