/* The rows that were lent to an audit, dense or compressed, less the columns that it leaves out. */
#ifndef BILEVEL_LABELS_ROWS_H
#define BILEVEL_LABELS_ROWS_H

#include "core/fault.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct lent_rows {
    int64_t count, columns;
    const float *values;
    const int64_t *starts; /* these two for compressed rows */
    const int32_t *indices;
    const double *logits; /* in place of the values */
    bool *is_left_out;    /* by column, or NULL */
} lent_rows;

/* A row's entries lie from its own first to the next row's. */
static inline int64_t first_entry(const lent_rows *rows, int64_t row)
{
    return rows->starts ? rows->starts[row] : row * rows->columns;
}

static inline int64_t column_of_entry(const lent_rows *rows, int64_t row, int64_t entry)
{
    return rows->starts ? rows->indices[entry] : entry - row * rows->columns;
}

static inline bool is_left_out(const lent_rows *rows, int64_t column)
{
    return rows->is_left_out && rows->is_left_out[column];
}

/* Names the first entry that is infinite or out of place. */
bl_status rows_check(const lent_rows *rows, fault *failure);

/* A whole row, with NaN in the columns that are left out. */
void rows_read(const lent_rows *rows, int64_t row, double *numbers);

/* Equal for equal rows, however they are stored. */
uint64_t rows_hash(const lent_rows *rows, int64_t row);

#endif
