/* Ranks each attribute by its empirical distribution. Many attributes are first summed into fewer,
 * with random weights (the count sketch of Charikar, Chen and Farach-Colton, 2002). */
#include "labels/ranks.h"

#include "core/memory.h"
#include "core/number.h"
#include "core/random.h"
#include "labels/attributes.h"

#include <math.h>
#include <stdlib.h>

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
    double sums[MOST_RANKED_AXES] = {0};
    for (int64_t at = first_entry(rows, row); at < first_entry(rows, row + 1); at++) {
        const int64_t j = column_of_entry(rows, row, at);
        if (!isnan(rows->values[at]))
            sums[mix_bits((uint64_t)j) % MOST_RANKED_AXES] += self->weights[j] * rows->values[at];
    }
    for (int axis = 0; axis < MOST_RANKED_AXES; axis++)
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

static void rank_all(ranked_points *self, const projection *by, const int32_t *list, double *sorted)
{
    const int64_t sample = self->sample;
    float point[MOST_RANKED_AXES];
    for (int64_t i = 0; i < sample; i++) {
        project(by, list[i], point);
        for (int axis = 0; axis < self->axes; axis++)
            sorted[axis * sample + i] = point[axis];
    }
    for (int axis = 0; axis < self->axes; axis++)
        sort_numbers(sorted + axis * sample, sample);
    for (int64_t i = 0; i < self->count; i++) {
        project(by, list[i], point);
        for (int axis = 0; axis < self->axes; axis++) {
            const double *values = sorted + axis * sample;
            const int64_t below = count_below(values, sample, point[axis], false);
            const int64_t ties =
                below < sample && values[below] == point[axis]
                    ? count_below(values + below, sample - below, point[axis], true)
                    : 0;
            self->ranks[i * self->axes + axis] = (uint16_t)(2 * below + ties);
            self->ties[axis * (2 * sample + 1) + 2 * below + ties] = (uint16_t)larger(ties, 1);
        }
    }
}

bool ranks_create(ranked_points *self, const lent_rows *rows, const int32_t *list, int64_t count)
{
    *self = (ranked_points){.count = count, .sample = smaller(count, RANKED_SAMPLE)};
    projection by = {0};
    double *sorted = NULL;
    if (attributes_find(&by.parts, rows, list, self->sample, rows->columns) &&
        (by.parts.count <= MOST_RANKED_AXES || weigh_columns(&by, list, self->sample))) {
        self->axes = (int)smaller(by.parts.count, MOST_RANKED_AXES);
        self->ranks = allocate_zeroed(count * self->axes, sizeof *self->ranks);
        self->ties = allocate_zeroed((2 * self->sample + 1) * self->axes, sizeof *self->ties);
        sorted = allocate_zeroed(self->sample * self->axes, sizeof *sorted);
    }
    const bool has_room = self->ranks && self->ties && sorted;
    if (has_room)
        rank_all(self, &by, list, sorted);
    free(sorted);
    free(by.weights);
    attributes_release(&by.parts);
    return has_room;
}

void ranks_release(ranked_points *self)
{
    free(self->ranks);
    free(self->ties);
}
