/* Adding to a list of entries, and finding them. */
#include "solvers/linear/entries.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>

void entries_free(entries *list)
{
    free(list->at);
    *list = (entries){0};
}

void entries_add(entries *list, int row, int column, double value)
{
    if (value == 0)
        return;
    entry *all = grow(list->at, &list->capacity, list->count + 1, sizeof *all);
    list->has_failed |= !all;
    if (!all)
        return;
    list->at = all;
    all[list->count++] = (entry){row, column, value};
}

static int by_place(const void *first, const void *second)
{
    const entry *a = first;
    const entry *b = second;
    return a->column != b->column ? a->column - b->column : a->row - b->row;
}

void entries_merge(entries *list, double rounding)
{
    int32_t kept = 0;
    if (list->count > 1)
        qsort(list->at, (size_t)list->count, sizeof(entry), by_place);
    for (int32_t next = 0; next < list->count;) {
        entry sum = list->at[next++];
        double bulk = fabs(sum.value);
        for (; next < list->count && by_place(&sum, &list->at[next]) == 0; next++) {
            sum.value += list->at[next].value;
            bulk += fabs(list->at[next].value);
        }
        if (!(fabs(sum.value) <= rounding * bulk))
            list->at[kept++] = sum;
    }
    list->count = kept;
}

int32_t entries_seek(const entries *list, int row, int column)
{
    int32_t first = 0;
    for (int32_t end = list->count; first < end;) {
        const int32_t middle = first + (end - first) / 2;
        if (by_place(&list->at[middle], &(entry){row, column, 0}) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

double entries_find(const entries *list, int row, int column)
{
    const int32_t at = entries_seek(list, row, column);
    return at < list->count && list->at[at].row == row && list->at[at].column == column
               ? list->at[at].value
               : 0;
}
