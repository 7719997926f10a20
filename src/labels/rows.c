/* Checks, reads and hashes lent rows. */
#include "labels/rows.h"

#include "core/random.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

bl_status rows_check(const lent_rows *rows, fault *failure)
{
    for (int64_t row = 0; row < rows->count; row++) {
        const int64_t first = first_entry(rows, row);
        const int64_t end = first_entry(rows, row + 1);
        if (first < 0 || end < first)
            return fail(failure, BL_BAD_DATA,
                        "row %" PRId64 " starts at %" PRId64 " and ends at %" PRId64, row, first,
                        end);
        for (int64_t at = first; at < end; at++) {
            const int64_t column = column_of_entry(rows, row, at);
            const bool is_within = column >= 0 && column < rows->columns;
            if (!is_within ||
                (rows->logits ? !isfinite(rows->logits[at]) : isinf(rows->values[at])))
                return fail(failure, BL_BAD_DATA, "row %" PRId64 ", column %" PRId64 " (from 0) %s",
                            row, column, is_within ? "is not finite" : "lies outside the matrix");
        }
    }
    return BL_OK;
}

void rows_read(const lent_rows *rows, int64_t row, double *numbers)
{
    for (int64_t j = 0; j < rows->columns; j++)
        numbers[j] = is_left_out(rows, j) ? NAN
                     : rows->starts       ? 0
                                          : rows->values[row * rows->columns + j];
    if (rows->starts)
        for (int64_t at = rows->starts[row]; at < rows->starts[row + 1]; at++)
            numbers[rows->indices[at]] += rows->values[at];
}

uint64_t rows_hash(const lent_rows *rows, int64_t row)
{
    uint64_t sum = 0;
    for (int64_t at = first_entry(rows, row); at < first_entry(rows, row + 1); at++) {
        const int64_t column = column_of_entry(rows, row, at);
        const double value = rows->logits ? rows->logits[at] : rows->values[at];
        uint64_t bits = UINT64_MAX;
        if (!isnan(value))
            memcpy(&bits, &value, sizeof bits);
        if (value != 0 && !is_left_out(rows, column))
            sum += mix_bits(bits + mix_bits((uint64_t)column + 1));
    }
    return sum;
}
