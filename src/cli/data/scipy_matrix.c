/* Reads what scipy.sparse.save_npz writes, in the formats CSR, CSC and COO. */
#include "data/sparse.h"
#include "files/npy_element.h"
#include "files/npz.h"
#include "files/output.h"
#include "program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct numbers {
    double *at;
    int64_t count;
} numbers;

static bool has_member(const npz_reader *archive, const char *name)
{
    text_list names = npz_names(archive);
    const bool has = text_list_find(&names, name) >= 0;
    text_list_release(&names);
    return has;
}

bool is_scipy_matrix(const char *path)
{
    npz_reader *archive = npz_open(path, 0);
    const bool is_one = has_member(archive, "format") && has_member(archive, "shape") &&
                        has_member(archive, "data");
    npz_close(archive);
    return is_one;
}

static numbers read_numbers(npz_reader *archive, const char *name)
{
    npy_array array;
    if (!npz_read(archive, name, &array))
        return (numbers){0};
    const npy_element element = npy_element_of(&array);
    if (!element.is_readable || element.is_text) {
        npz_fail(archive, format_text("the array \"%s\" does not hold real numbers", name));
        return (numbers){0};
    }
    numbers read = {.count = (int64_t)(array.size / element.size)};
    read.at = allocate((size_t)read.count, sizeof *read.at);
    for (int64_t i = 0; i < read.count; i++)
        read.at[i] = npy_number_at(&array, &element, i);
    return read;
}

static bool are_below(numbers indices, double limit)
{
    for (int64_t i = 0; i < indices.count; i++)
        if (!(indices.at[i] >= 0 && indices.at[i] < limit && indices.at[i] == floor(indices.at[i])))
            return false;
    return true;
}

/* From where each row or column starts, to the row or column of each of `count` elements. */
static numbers read_pointers(npz_reader *archive, int64_t count)
{
    const numbers starts = read_numbers(archive, "indptr");
    numbers owners = {allocate((size_t)count, sizeof(double)), 0};
    for (int64_t i = 1; i < starts.count && starts.at[i - 1] == (double)owners.count; i++)
        while (owners.count < count && (double)owners.count < starts.at[i])
            owners.at[owners.count++] = (double)(i - 1);
    free(starts.at);
    return owners;
}

static void read_places(npz_reader *archive, int64_t count, numbers *rows, numbers *columns)
{
    npy_array array;
    if (!npz_read(archive, "format", &array))
        return;
    const npy_element element = npy_element_of(&array);
    char *format = element.is_text && array.size ? npy_text_at(&array, &element, 0, "UTF-8") : NULL;
    format = format ? format : format_text("?");
    const bool is_by_rows = strcmp(format, "csr") == 0;
    if (is_by_rows || strcmp(format, "csc") == 0) {
        *(is_by_rows ? rows : columns) = read_pointers(archive, count);
        *(is_by_rows ? columns : rows) = read_numbers(archive, "indices");
    } else if (strcmp(format, "coo") == 0) {
        *rows = read_numbers(archive, "row");
        *columns = read_numbers(archive, "col");
    } else {
        npz_fail(archive, format_text("its format is %.10s; save matrix.tocsr() instead", format));
    }
    free(format);
}

static void sort_into_rows(sparse_file *self, numbers rows, numbers columns, numbers values)
{
    int64_t *next = self->starts = allocate((size_t)self->rows + 2, sizeof *self->starts);
    self->columns = allocate((size_t)values.count, sizeof *self->columns);
    self->values = allocate((size_t)values.count, sizeof *self->values);
    for (int64_t i = 0; i < values.count; i++)
        next[(int64_t)rows.at[i] + 2]++;
    for (int64_t row = 0; row < self->rows; row++)
        next[row + 2] += next[row + 1];
    for (int64_t i = 0; i < values.count; i++) {
        const int64_t at = next[(int64_t)rows.at[i] + 1]++;
        self->columns[at] = (int32_t)columns.at[i];
        self->values[at] = values.at[i];
    }
}

static char *take_matrix(sparse_file *self, numbers shape, numbers rows, numbers columns,
                         numbers values)
{
    if (shape.count != 2 || !are_below(shape, MOST_SPARSE_LENGTH + 1) ||
        shape.at[0] * shape.at[1] == 0)
        return format_text("it must be a matrix of 1 to 100 million rows and columns");
    if (rows.count != values.count || columns.count != values.count ||
        !are_below(rows, shape.at[0]) || !are_below(columns, shape.at[1]))
        return format_text("its indices do not fit its shape and its data");
    for (int64_t i = 0; i < values.count; i++)
        if (!isfinite(values.at[i]))
            return format_text("the element [%.0f, %.0f] is %g", rows.at[i], columns.at[i],
                               values.at[i]);
    self->rows = (int64_t)shape.at[0];
    self->width = (int64_t)shape.at[1];
    sort_into_rows(self, rows, columns, values);
    return NULL;
}

bool scipy_matrix_read(sparse_file *self, const char *path)
{
    *self = (sparse_file){0};
    output_note_input(path);
    npz_reader *archive = npz_open(path, npz_most_unpacked(path));
    const numbers shape = read_numbers(archive, "shape");
    const numbers values = read_numbers(archive, "data");
    numbers rows = {0};
    numbers columns = {0};
    read_places(archive, values.count, &rows, &columns);
    if (!npz_fault(archive))
        npz_fail(archive, take_matrix(self, shape, rows, columns, values));
    const bool is_read = !npz_fault(archive);
    if (!is_read)
        complain("%s: %s", path, npz_fault(archive));
    free(shape.at);
    free(values.at);
    free(rows.at);
    free(columns.at);
    npz_close(archive);
    return is_read;
}
