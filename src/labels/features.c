/* Finds each column's placeholders and scale, and reads rows by them. */
#include "labels/features.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLE_ROWS = 4096,
    SAMPLE_NUMBERS = 1 << 24
};

/* One end of a column, with the sign that makes it the top. */
typedef struct extreme {
    double value, next;
    int64_t count;
} extreme;

static void meet(extreme *self, double value)
{
    if (value > self->value)
        *self = (extreme){value, self->value, 1};
    else if (value == self->value)
        self->count++;
    else if (value > self->next)
        self->next = value;
}

/* A long tail also ends in a lone far value, so that needs a wider gap than one which repeats. */
static void find_placeholders(column_scale *self, const extreme ends[2], const double *sorted,
                              int64_t count)
{
    int64_t first = 0;
    while (first < count && sorted[first] <= -ends[0].value)
        first++;
    while (count > first && sorted[count - 1] >= ends[1].value)
        count--;
    for (int side = 0; side < 2; side++) {
        const double sign = side ? 1 : -1;
        self->placeholders[side] = NAN;
        if (count - first < 5)
            continue;
        const int64_t tail = (count - first) / 100;
        const double span = ends[side].next - sign * sorted[side ? first + tail : count - 1 - tail];
        if (span > 0 && ends[side].value - ends[side].next > (ends[side].count > 2 ? 5 : 15) * span)
            self->placeholders[side] = sign * ends[side].value;
    }
}

static bool is_gap(const column_scale *self, double value)
{
    return isnan(value) || value == self->placeholders[0] || value == self->placeholders[1];
}

/* The median distance from the median among the values that differ from it, or 0. */
static double spread_about(double median, const double *sorted, int64_t count)
{
    int64_t below = count / 2;
    int64_t above = count / 2;
    while (below >= 0 && sorted[below] == median)
        below--;
    while (above < count && sorted[above] == median)
        above++;
    double distance = 0;
    for (int64_t left = (below + count - above + 2) / 2; left > 0; left--)
        distance = above == count || (below >= 0 && median - sorted[below] < sorted[above] - median)
                       ? median - sorted[below--]
                       : sorted[above++] - median;
    return distance;
}

static double tamed(const column_scale *self, double value)
{
    double offset = (value - self->median) / self->spread;
    offset = self->has_long_tail ? asinh(2 * offset) : offset;
    return offset < -self->reach ? -self->reach : offset > self->reach ? self->reach : offset;
}

static void fit_scale(column_scale *self, const double *sorted, int64_t count)
{
    self->median = count ? sorted[count / 2] : 0;
    const double spread = count ? spread_about(self->median, sorted, count) : 0;
    self->spread = spread > 0 ? spread : 1;
    if (spread == 0)
        return;
    const int64_t tail = count / 200;
    const double reach =
        fmax(self->median - sorted[tail], sorted[count - 1 - tail] - self->median) / spread;
    self->has_long_tail = reach > 8;
    self->reach = self->has_long_tail ? asinh(2 * reach) + 1 : 12;

    double squares = 0;
    int64_t changes = 0;
    for (int64_t i = 0; i < count; i++) {
        const double value = tamed(self, sorted[i]);
        self->mean += value / (double)count;
        squares += value * value / (double)count;
        changes += i > 0 && sorted[i] != sorted[i - 1];
    }
    /* By its deviation alone, a column that is nearly always 0 would dwarf the others elsewhere. */
    const double range = tamed(self, sorted[count - 1]) - tamed(self, sorted[0]);
    const double deviation = sqrt(fmax(squares - self->mean * self->mean, 0));
    self->factor = 1 / (changes == 1 ? range / 2 : fmax(deviation, range / 6));
}

static void survey_column(features *self, int64_t column, const extreme ends[2], double *values,
                          int64_t rows)
{
    column_scale *scale = &self->scales[column];
    int64_t count = 0;
    for (int64_t i = 0; i < rows; i++)
        if (!isnan(values[i]))
            values[count++] = values[i];
    sort_numbers(values, count);
    find_placeholders(scale, ends, values, count);
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++)
        if (!is_gap(scale, values[i]))
            values[kept++] = values[i];
    fit_scale(scale, values, kept);
    if (kept > 0 && 50 * (rows - kept) >= rows)
        scale->gap_feature = self->width++;
}

static void survey(features *self, int64_t rows, double *row, double *sample, extreme (*ends)[2])
{
    const evidence *from = self->from;
    const int64_t columns = from->rows.columns;
    for (int64_t j = 0; j < columns; j++)
        ends[j][0] = ends[j][1] = (extreme){-INFINITY, -INFINITY, 0};
    for (int64_t i = 0; i < from->learned; i++) {
        rows_read(&from->rows, from->order[i], row);
        for (int64_t j = 0; j < columns; j++) {
            meet(&ends[j][0], -row[j]);
            meet(&ends[j][1], row[j]);
        }
    }
    for (int64_t at = 0; at < rows; at++) {
        rows_read(&from->rows, from->order[at], row);
        for (int64_t j = 0; j < columns; j++)
            sample[j * rows + at] = row[j];
    }
    for (int64_t j = 0; j < columns; j++)
        survey_column(self, j, ends[j], sample + j * rows, rows);
}

bl_status features_create(features *self, evidence *from)
{
    const int64_t columns = from->rows.columns;
    const int64_t rows =
        smaller(smaller(from->learned, SAMPLE_ROWS), larger(SAMPLE_NUMBERS / columns, 64));
    *self = (features){from, allocate_zeroed(columns, sizeof *self->scales), columns};
    double *numbers = allocate_zeroed((rows + 1) * columns, sizeof *numbers);
    extreme(*ends)[2] = allocate_zeroed(columns, sizeof *ends);
    const bool has_room = self->scales && numbers && ends;
    if (has_room)
        survey(self, rows, numbers, numbers + columns, ends);
    free(ends);
    free(numbers);
    return has_room ? BL_OK : fail_memory(&from->failure);
}

void features_read(const features *self, int64_t first, int64_t count, double *rows)
{
    const evidence *from = self->from;
    memset(rows, 0, (size_t)(count * self->width) * sizeof *rows);
    for (int64_t at = first; at < smaller(first + count, from->positions); at++) {
        double *row = rows + (at - first) * self->width;
        rows_read(&from->rows, from->order[at], row);
        for (int64_t j = 0; j < from->rows.columns; j++) {
            const column_scale *scale = &self->scales[j];
            const bool is_missing = is_gap(scale, row[j]);
            row[j] = is_missing ? 0 : (tamed(scale, row[j]) - scale->mean) * scale->factor;
            if (scale->gap_feature)
                row[scale->gap_feature] = is_missing;
        }
    }
}
