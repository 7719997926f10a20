/* Geometric scaling (Curtis and Reid, 1972), by powers of two, so that it rounds nothing. The
 * matrix leaves one unit open for each of its connected parts, which the constants and bounds then
 * fix. */
#include "core/disjoint_sets.h"
#include "core/memory.h"
#include "core/vectors.h"
#include "solvers/complementarity/lpcc.h"

#include <stdlib.h>

enum {
    SWEEPS = 60,
    NOISE_BITS = 24 /* an entry so far below the others after some sweeps is likely rounding */
};

/* Each array has an element for each column, and then for each row. */
typedef struct balance {
    lpcc *of;
    double *logs; /* of the units */
    double *sums, *counts;
    double *entry_logs;
    int32_t *sets;
} balance;

static void sweep(const balance *self, bool moves_rows, bool skips_noise)
{
    const lpcc *of = self->of;
    const int size = of->column_count + of->row_count;
    vector_fill(size, self->sums, 0);
    vector_fill(size, self->counts, 0);
    for (int32_t i = 0; i < of->matrix.count; i++) {
        const int row = of->column_count + of->matrix.at[i].row;
        const int column = of->matrix.at[i].column;
        const double now = self->entry_logs[i] + self->logs[column] - self->logs[row];
        const double weight = skips_noise && now < -NOISE_BITS ? 1e-3 : 1;
        self->sums[moves_rows ? row : column] += weight * (moves_rows ? now : -now);
        self->counts[moves_rows ? row : column] += weight;
    }
    for (int i = 0; i < size; i++)
        self->logs[i] += self->counts[i] > 0 ? self->sums[i] / self->counts[i] : 0;
}

static int by_column_and_value(const void *first, const void *second)
{
    const entry *a = first;
    const entry *b = second;
    return a->column != b->column ? a->column - b->column
                                  : (a->value > b->value) - (a->value < b->value);
}

/* For each column of a list, the logarithm of a usual size among its values. Large numbers harm a
 * solver less than small ones, and are often stand-ins for infinity, so it is the lower quartile.
 */
static void find_usual_logs(entries *sizes, double *logs)
{
    if (sizes->count > 1)
        qsort(sizes->at, (size_t)sizes->count, sizeof(entry), by_column_and_value);
    for (int32_t first = 0, end = 0; first < sizes->count; first = end) {
        while (end < sizes->count && sizes->at[end].column == sizes->at[first].column)
            end++;
        while (sizes->at[first].value < 1e-12 * sizes->at[end - 1].value)
            first++;
        logs[sizes->at[first].column] = round(log2(sizes->at[first + (end - first) / 4].value));
    }
}

static void add_size(entries *sizes, int index, double number)
{
    if (isfinite(number))
        entries_add(sizes, 0, index, fabs(number));
}

static void find_units(const balance *self, entries *sizes)
{
    lpcc *of = self->of;
    const int columns = of->column_count;
    const int size = columns + of->row_count;
    for (int i = 0; i < size; i++)
        self->sets[i] = i;
    for (int32_t i = 0; i < of->matrix.count; i++) {
        self->entry_logs[i] = log2(fabs(of->matrix.at[i].value));
        set_join(self->sets, of->matrix.at[i].column, columns + of->matrix.at[i].row);
    }
    for (int i = 0; i < SWEEPS; i++)
        sweep(self, i % 2 == 0, i > 2);
    for (int i = 0; i < size; i++) {
        const int part = set_root(self->sets, i);
        const double ends[] = {i < columns ? of->columns[i].low : of->rows[i - columns].low,
                               i < columns ? of->columns[i].high : of->rows[i - columns].high};
        for (int side = 0; side < 2; side++)
            add_size(sizes, part,
                     fabs(ends[side]) < NO_BOUND ? ends[side] * exp2(-self->logs[i]) : 0);
    }
    vector_fill(size, self->sums, 0);
    find_usual_logs(sizes, self->sums);
    for (int i = 0; i < size; i++)
        *(i < columns ? &of->columns[i].unit : &of->rows[i - columns].unit) =
            exp2(round(self->logs[i] + self->sums[set_root(self->sets, i)]));
}

static void change_units(lpcc *of)
{
    for (lpcc_column *one = of->columns; one < of->columns + of->column_count; one++) {
        one->low /= one->unit;
        one->high /= one->unit;
        one->cost *= one->unit;
    }
    for (lpcc_row *one = of->rows; one < of->rows + of->row_count; one++) {
        one->low /= one->unit;
        one->high /= one->unit;
    }
    FOR_ENTRIES (one, &of->matrix)
        one->value *= of->columns[one->column].unit / of->rows[one->row].unit;
    FOR_ENTRIES (one, &of->terms)
        one->value *= of->columns[one->column].unit * of->columns[one->row].unit;
    FOR_ENTRIES (one, &of->forms)
        one->value *=
            of->columns[one->column].unit * (one->row == NOWHERE ? 1 : of->columns[one->row].unit);
}

static void scale_gaps(lpcc *of, entries *sizes, double *logs)
{
    sizes->count = 0;
    FOR_ENTRIES (one, &of->forms)
        add_size(sizes, of->columns[one->column].group, one->value);
    vector_fill(of->group_count, logs, 0);
    find_usual_logs(sizes, logs);
    FOR_ENTRIES (one, &of->forms)
        one->value *= exp2(-logs[of->columns[one->column].group]);
    for (pair *one = of->pairs; one < of->pairs + of->pair_count; one++)
        one->weight = of->columns[one->primal].unit * of->columns[one->dual].unit *
                      exp2(-logs[of->columns[one->dual].group]);
}

static bl_status scale_objective(lpcc *of, const double *z, entries *sizes, double *slopes)
{
    double value = 0;
    double unit_log = 0;
    vector_fill(of->column_count, slopes, 0);
    if (of->curved.evaluate)
        TRY(of->curved.evaluate(of->curved.context, z, &value, slopes));
    sizes->count = 0;
    add_size(sizes, 0, value);
    for (int i = 0; i < of->column_count; i++)
        add_size(sizes, 0, of->columns[i].cost + slopes[i] * of->columns[i].unit);
    FOR_ENTRIES (one, &of->terms)
        add_size(sizes, 0, one->value);
    find_usual_logs(sizes, &unit_log);
    of->unit = exp2(unit_log);
    for (int i = 0; i < of->column_count; i++)
        of->columns[i].cost /= of->unit;
    FOR_ENTRIES (one, &of->terms)
        one->value /= of->unit;
    return BL_OK;
}

bl_status lpcc_scale(lpcc *of, const double *z)
{
    const int64_t size = (int64_t)of->column_count + of->row_count;
    double *all = allocate_zeroed(4 * size + of->matrix.count, sizeof *all);
    if (!all)
        return fail_memory(of->failure);
    const balance self = {
        of, all, all + size, all + 2 * size, all + 4 * size, (int32_t *)(all + 3 * size)};
    entries sizes = {0};
    find_units(&self, &sizes);
    change_units(of);
    scale_gaps(of, &sizes, self.sums);
    bl_status status = scale_objective(of, z, &sizes, self.sums);
    status = sizes.has_failed ? fail_memory(of->failure) : status;
    entries_free(&sizes);
    free(all);
    return status;
}
