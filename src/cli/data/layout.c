/* Finds a table's separator, its width, its titles and its header. */
#include "data/layout.h"

#include "data/spelling.h"
#include "program.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    SAMPLE_ROWS = 200,
    SAMPLE_BYTES = 1 << 24
};

/* A tie goes to the earlier, since commas and spaces also occur within numbers. */
static const char separators[] = "\t;|, ";

typedef struct sample {
    record rows[SAMPLE_ROWS];
    int count;
    size_t bytes;
    char *fault;
} sample;

static bool keep_row(void *user, const record *row)
{
    sample *self = user;
    record *copy = &self->rows[self->count++];
    *copy = *row;
    copy->fields = allocate((size_t)row->count, sizeof *copy->fields);
    for (int i = 0; i < row->count; i++) {
        copy->fields[i] = or_exit(strdup(row->fields[i]));
        self->bytes += strlen(row->fields[i]) + sizeof *copy->fields;
    }
    return self->count < SAMPLE_ROWS && (self->bytes < SAMPLE_BYTES || self->count < 4);
}

static void sample_release(sample *self)
{
    for (int i = 0; i < self->count; i++)
        text_list_release(&(text_list){self->rows[i].fields, self->rows[i].count});
    free(self->fault);
}

static const char *field_at(const record *row, int column)
{
    return column < row->count ? row->fields[column] : "";
}

static bool is_number(const char *text)
{
    numeral ignored;
    return read_numeral(text, &ignored);
}

static bool is_text(const char *text)
{
    return !is_missing(text) && !is_number(text);
}

static int count_fields(const record *row, bool (*test)(const char *))
{
    int count = 0;
    for (int i = 0; i < row->count; i++)
        count += test(row->fields[i]);
    return count;
}

static bool is_filled(const char *text)
{
    return *text != '\0';
}

static int rows_with(const sample *self, int count)
{
    int rows = 0;
    for (int i = 0; i < self->count; i++)
        rows += self->rows[i].count == count;
    return rows;
}

/* The last row with the commonest number of fields. */
static const record *typical_row(const sample *self)
{
    const record *best = self->rows;
    for (const record *row = self->rows; row < self->rows + self->count; row++)
        if (rows_with(self, row->count) >= rows_with(self, best->count))
            best = row;
    return best;
}

/* How many rows agree on being split. Spaces separate numbers, but not words. */
static int agreement(const sample *self, char separator)
{
    const record *typical = typical_row(self);
    if (typical->count < 2 || (separator == ' ' && count_fields(typical, is_number) < 2))
        return 0;
    return rows_with(self, typical->count);
}

static void choose_separator(text_file *file, sample *best)
{
    int most = -1;
    for (const char *separator = separators; *separator; separator++) {
        if (*separator == ' ' && most > 0)
            break;
        sample tried = {0};
        const text_file as_tried = {file->path, file->encoding, *separator};
        tried.fault = records_scan(&as_tried, keep_row, &tried);
        const int score = agreement(&tried, *separator);
        /* Where none splits the rows, the one that met a fault, such as too many columns, did try.
         */
        const bool is_best = score > most || (most == 0 && tried.fault && *separator != ' ');
        sample_release(is_best ? best : &tried);
        if (is_best) {
            *best = tried;
            most = score;
            file->separator = *separator;
        }
    }
}

/* Columns that are empty throughout, at the end, come from a separator after the last field. */
static int width_of(const sample *self)
{
    const int count = typical_row(self)->count;
    int width = 0;
    for (const record *row = self->rows; row < self->rows + self->count; row++)
        if (row->count == count && row->used > width)
            width = row->used;
    return width;
}

static bool has_numbers_below(const sample *self, int index, int column)
{
    int lead = 0;
    for (const record *row = self->rows + index + 1; row < self->rows + self->count; row++)
        lead += is_number(field_at(row, column)) - is_text(field_at(row, column));
    return lead > 0;
}

static bool recurs_below(const sample *self, int index, int column)
{
    for (const record *row = self->rows + index + 1; row < self->rows + self->count; row++)
        if (strcasecmp(field_at(row, column), field_at(&self->rows[index], column)) == 0)
            return true;
    return false;
}

/* pandas numbers unnamed columns from 0. Above whole numbers only its index column tells. */
static bool numbers_the_columns(const sample *self, int index)
{
    const record *row = &self->rows[index];
    const int first = !is_filled(row->fields[0]);
    for (int column = first; column < row->used; column++) {
        char *end;
        if (strtol(row->fields[column], &end, 10) != column - first || *end)
            return false;
    }
    const char *below = index + 1 < self->count ? field_at(row + 1, 0) : "";
    return first || (row->used > 2 && strpbrk(below, ".,"));
}

static bool is_header(const sample *self, int index)
{
    const record *row = &self->rows[index];
    bool has_text = false;
    bool recurs = false;
    for (int column = 0; column < row->used; column++) {
        if (!is_text(row->fields[column]))
            continue;
        if (has_numbers_below(self, index, column))
            return true;
        has_text = true;
        recurs |= recurs_below(self, index, column);
    }
    return has_text ? !recurs : numbers_the_columns(self, index);
}

static bool is_title(const sample *self, int index, int width)
{
    const record *row = &self->rows[index];
    const record *next = row + 1;
    if (index + 1 == self->count || is_number(row->fields[0]))
        return false;
    if (row->count < width || row->used > width)
        return true;
    /* Spreadsheets pad a title with separators, and a comment may split into any number of parts.
     */
    const bool is_sparse = 2 * count_fields(row, is_filled) <= width && row->used < width;
    if (is_sparse && (is_text(row->fields[0]) || count_fields(row, is_number) == 0))
        return true;
    return (row->fields[0][0] == '#' || width == 1) && count_fields(next, is_number) == 0 &&
           is_header(self, index + 1) && has_numbers_below(self, index + 1, 0);
}

/* NumPy writes "# " before its header. */
static void take_names(layout *found, const record *header, int shift)
{
    for (int column = 0; column < found->width; column++) {
        const char *name = column < shift ? "" : field_at(header, column - shift);
        const bool is_comment = column == 0 && strncmp(name, "# ", 2) == 0;
        text_list_add(&found->names, format_text("%s", name + (is_comment ? 2 : 0)));
    }
}

static layout read_layout(const sample *self)
{
    layout found = {.width = width_of(self)};
    while (is_title(self, found.titles, found.width))
        found.titles++;
    const record *first = &self->rows[found.titles];
    found.first_line = first->line;
    if (is_header(self, found.titles)) {
        take_names(&found, first, 0);
        found.first_line++;
    } else if (found.titles > 0 && found.width > 2 && first[-1].count == found.width - 1 &&
               count_fields(first - 1, is_text) == first[-1].count) {
        /* R gives its row names no field in the header. */
        take_names(&found, first - 1, 1);
        found.titles--;
    }
    return found;
}

bool layout_find(text_file *file, layout *found)
{
    sample first = {0};
    choose_separator(file, &first);
    const bool has_rows = !first.fault && first.count > 0;
    if (first.fault)
        complain("%s", first.fault);
    else if (!has_rows)
        complain("%s: the file is empty", file->path);
    else
        *found = read_layout(&first);
    sample_release(&first);
    return has_rows;
}
