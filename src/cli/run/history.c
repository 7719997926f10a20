/* Records a row of figures for each outer iteration. */
#include "run/history.h"

#include "program.h"

#include <math.h>
#include <stdlib.h>

int64_t history_row_length(const history *self)
{
    return HISTORY_TRACKED + self->tracked->names.count;
}

history history_begin(const tracker *tracked)
{
    static const tracker nothing = {0};
    return (history){.tracked = tracked ? tracked : &nothing};
}

void history_release(history *self)
{
    free(self->numbers);
}

static double *next_row(history *self)
{
    size_t row_bytes = (size_t)history_row_length(self) * sizeof(double);
    self->numbers = grow_by_one(self->numbers, (size_t)self->count, row_bytes);
    return self->numbers + self->count * history_row_length(self);
}

bl_status history_record(history *self, bl_solver *solver, double seconds)
{
    double *row = next_row(self);
    row[HISTORY_ITERATION] = bl_solver_stat(solver, BL_STAT_ITERATIONS);
    row[HISTORY_UPPER] = bl_solver_stat(solver, BL_STAT_UPPER);
    row[HISTORY_LOWER] = bl_solver_stat(solver, BL_STAT_LOWER);
    row[HISTORY_GRADIENT_NORM] = bl_solver_stat(solver, BL_STAT_HYPERGRADIENT_NORM);
    row[HISTORY_SECONDS] = seconds;

    bl_status status = BL_OK;
    if (self->tracked->names.count > 0)
        status = self->tracked->read(self->tracked->owner, solver, row + HISTORY_TRACKED);
    self->count += status == BL_OK;
    return status;
}

void history_append(history *self, const double *rows, int64_t count, int64_t length)
{
    for (int64_t i = 0; i < count; i++, self->count++) {
        double *row = next_row(self);
        for (int64_t column = 0; column < history_row_length(self); column++)
            row[column] = column < length ? rows[i * length + column] : NAN;
    }
}

double history_last(const history *self)
{
    return self->count > 0 ? history_at(self, self->count - 1, HISTORY_ITERATION) : -1;
}

double history_at(const history *self, int64_t row, int column)
{
    return self->numbers[row * history_row_length(self) + column];
}
