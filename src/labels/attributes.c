/* Finds the runs of two-valued columns of which no row sets more than one. */
#include "labels/attributes.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>

typedef struct column_survey {
    float low, high;
    int32_t entries;
    bool has_more;   /* than those two values */
    int32_t overlap; /* the last earlier column that is high in a row where this one is, or -1 */
} column_survey;

static void meet(column_survey *self, float value)
{
    self->has_more |=
        isnan(value) || (self->low < self->high && value != self->low && value != self->high);
    self->low = fminf(self->low, value);
    self->high = fmaxf(self->high, value);
}

static void survey(const lent_rows *rows, const int32_t *sample, int64_t count,
                   column_survey *columns)
{
    for (int64_t j = 0; j < rows->columns; j++)
        columns[j] = (column_survey){INFINITY, -INFINITY, .overlap = -1};
    for (const int32_t *row = sample; row < sample + count; row++)
        for (int64_t at = first_entry(rows, *row); at < first_entry(rows, *row + 1); at++) {
            column_survey *one = &columns[column_of_entry(rows, *row, at)];
            meet(one, rows->values[at]);
            one->entries++;
        }
    for (int64_t j = 0; j < rows->columns; j++)
        if (columns[j].entries < count)
            meet(&columns[j], 0);
    for (const int32_t *row = sample; row < sample + count; row++)
        for (int64_t at = first_entry(rows, *row), last = -1; at < first_entry(rows, *row + 1);
             at++) {
            const int64_t j = column_of_entry(rows, *row, at);
            if (rows->values[at] == columns[j].high && columns[j].low < columns[j].high) {
                columns[j].overlap = (int32_t)larger(columns[j].overlap, last);
                last = j;
            }
        }
}

static int32_t fewest_entries(const lent_rows *rows, const column_survey *columns, int64_t most)
{
    for (int32_t fewest = 1;; fewest *= 2) {
        int64_t count = 0;
        for (int64_t j = 0; j < rows->columns; j++)
            count += columns[j].entries >= fewest;
        if (count <= most || !rows->starts)
            return fewest;
    }
}

static void list_attributes(attributes *self, const column_survey *columns, int32_t fewest)
{
    attribute *run = NULL; /* of indicators, which the next column may join */
    for (int32_t j = 0; j < self->rows->columns; j++) {
        const column_survey *one = &columns[j];
        const bool varies = one->low < one->high || one->has_more;
        self->owners[j] = -1;
        if (!varies || one->entries < fewest || is_left_out(self->rows, j))
            continue;
        if (one->has_more || !run || one->overlap >= run->first) {
            self->list[self->count] = (attribute){j, 0};
            run = one->has_more ? NULL : &self->list[self->count];
            self->count++;
        }
        self->list[self->count - 1].count = j + 1 - self->list[self->count - 1].first;
        self->owners[j] = self->count - 1;
        self->zeros[j] = one->low;
    }
}

bool attributes_find(attributes *self, const lent_rows *rows, const int32_t *sample, int64_t count,
                     int64_t most)
{
    *self = (attributes){rows, 0, allocate_zeroed(rows->columns, sizeof *self->list),
                         allocate_zeroed(rows->columns, sizeof *self->owners),
                         allocate_zeroed(rows->columns, sizeof *self->zeros)};
    column_survey *columns = allocate_zeroed(rows->columns, sizeof *columns);
    const bool has_room = self->list && self->owners && self->zeros && columns;
    if (has_room) {
        survey(rows, sample, count, columns);
        list_attributes(self, columns, fewest_entries(rows, columns, most));
    }
    free(columns);
    return has_room;
}

void attributes_release(attributes *self)
{
    free(self->list);
    free(self->owners);
    free(self->zeros);
}

void attributes_read(const attributes *self, int64_t row, float *values)
{
    const lent_rows *rows = self->rows;
    for (int32_t v = 0; v < self->count; v++)
        values[v] = 0;
    for (int64_t at = first_entry(rows, row); at < first_entry(rows, row + 1); at++) {
        const int64_t j = column_of_entry(rows, row, at);
        const int32_t v = self->owners[j];
        const float value = rows->values[at];
        if (v >= 0 && self->list[v].count == 1)
            values[v] += isnan(value) ? INFINITY : value;
        else if (v >= 0 && value > self->zeros[j])
            values[v] = (float)(j - self->list[v].first + 1);
    }
}
