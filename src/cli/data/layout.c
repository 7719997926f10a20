/* Finds a table's separator, its width, its titles and its header. */
#include "data/layout.h"

#include "data/first_row.h"
#include "data/spelling.h"
#include "program.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A tie goes to the earlier, since commas and spaces also occur within numbers. */
static const char separators[] = "\t;|, ";

static bool opens_with_hash(const record *row)
{
    return row->fields[0][0] == '#';
}

/* Those that may be comments only break ties. */
static int votes_for(const sample *self, int count)
{
    int votes = 0;
    for (int i = 0; i < self->count; i++)
        if (self->rows[i].count == count)
            votes += opens_with_hash(&self->rows[i]) ? 1 : SAMPLE_ROWS;
    return votes;
}

/* The last row with the commonest number of fields. */
static const record *typical_row(const sample *self)
{
    const record *best = self->rows;
    for (const record *row = self->rows; row < self->rows + self->count; row++)
        if (row->count == best->count ? !opens_with_hash(row)
                                      : votes_for(self, row->count) >= votes_for(self, best->count))
            best = row;
    return best;
}

/* How many rows agree on being split. Spaces separate numbers, but not words. */
static int agreement(const sample *self, char separator)
{
    const record *typical = typical_row(self);
    if (typical->count < 2 || (separator == ' ' && count_fields(typical, is_number) < 2))
        return 0;
    return votes_for(self, typical->count);
}

static void choose_separator(text_file *file, sample *best)
{
    int most = -1;
    for (const char *separator = separators; *separator; separator++) {
        if (*separator == ' ' && most > 0)
            break;
        sample tried;
        const text_file as_tried = {file->path, file->encoding, .separator = *separator};
        sample_read(&tried, &as_tried);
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

/* Between spaces, a "#" of its own opens a comment, unless it names a column of row numbers. */
static bool is_comment(const sample *self, int index, char separator)
{
    const record *row = &self->rows[index];
    if (separator != ' ' || strcmp(row->fields[0], "#") != 0)
        return false;
    return index + 2 >= self->count ||
           strtod(row[2].fields[0], NULL) != strtod(row[1].fields[0], NULL) + 1;
}

static bool is_title(const sample *self, int index, int width, char separator)
{
    const record *row = &self->rows[index];
    const record *next = row + 1;
    if (index + 1 == self->count || is_number(row->fields[0]))
        return false;
    if (row->count < width || row->used > width || is_comment(self, index, separator))
        return true;
    /* Spreadsheets pad a title with separators, and a comment may split into any number of parts.
     */
    const bool is_sparse = 2 * count_fields(row, is_filled) <= width && row->used < width;
    if (is_sparse && (is_text(row->fields[0]) || count_fields(row, is_number) == 0))
        return true;
    return (opens_with_hash(row) || width == 1) && count_fields(next, is_number) == 0 &&
           judge_first_row(self, index + 1).role == ROW_HEADER &&
           has_numbers_below(self, index + 1, 0);
}

/* NumPy writes "# " before its header. */
static void take_names(layout *found, const record *header, int shift)
{
    for (int column = 0; column < found->width; column++) {
        const char *name = column < shift ? "" : field_at(header, column - shift);
        const bool has_mark = column == 0 && strncmp(name, "# ", 2) == 0;
        text_list_add(&found->names, format_text("%s", name + (has_mark ? 2 : 0)));
    }
}

static text_list split_names(const char *text, const char *between)
{
    text_list names = {0};
    while (*(text += strspn(text, separators))) {
        int length = (int)strcspn(text, between);
        const char *next = text + length;
        while (length > 0 && text[length - 1] == ' ')
            length--;
        text_list_add(&names, format_text("%.*s", length, text));
        text = next;
    }
    return names;
}

/* NumPy's savetxt writes its header as a comment, with whatever separator the user typed in it. */
static bool take_commented_names(layout *found, const record *comment)
{
    if (!opens_with_hash(comment))
        return false;
    char *line;
    size_t size;
    FILE *joined = or_exit(open_memstream(&line, &size));
    for (int i = 0; i < comment->used; i++)
        fprintf(joined, "%s ", comment->fields[i]);
    fclose(joined);
    text_list names = split_names(line + strspn(line, "#"), strpbrk(line, ",;|\t") ? ",;|\t" : " ");
    const record named = {.fields = names.items, .count = names.count};
    const bool does_fit = names.count == found->width && count_fields(&named, is_text) > 0;
    if (does_fit)
        found->names = names;
    else
        text_list_release(&names);
    free(line);
    return does_fit;
}

/* R gives its row names no field in the header. They are words, or count the rows. */
static bool take_shifted_names(layout *found, const record *header, const record *end)
{
    bool does_fit = found->width > 2 && header->count == found->width - 1 &&
                    !opens_with_hash(header) && count_fields(header, is_text) == header->count;
    for (const record *row = header + 1; does_fit && row < end; row++)
        does_fit =
            !is_number(row->fields[0]) || !row->fields[0][strspn(row->fields[0], "0123456789")];
    if (does_fit)
        take_names(found, header, 1);
    return does_fit;
}

static void complain_of_doubt(const char *path, int64_t line, row_verdict verdict)
{
    const char *name = base_name(path);
    if (verdict.role == ROW_UNDECIDED)
        complain("%s: line %" PRId64
                 " may be a header or data: %s; say whether it is a header with "
                 "--header yes or --header no, or for this file alone as in --header %s=yes",
                 path, line, verdict.doubt, name);
    else
        warn_of(format_text("%s: line %" PRId64 " is read as %s, but may be %s: %s; say which with "
                            "--header %s=yes or --header %s=no",
                            path, line, verdict.role == ROW_HEADER ? "a header" : "data",
                            verdict.role == ROW_HEADER ? "data" : "a header", verdict.doubt, name,
                            name));
}

static bool read_layout(const sample *self, const text_file *file, row_role stated, layout *found)
{
    *found = (layout){.width = width_of(self)};
    while (is_title(self, found->titles, found->width, file->separator))
        found->titles++;
    const record *first = &self->rows[found->titles];
    found->first_line = first->line;
    if (stated == ROW_DATA)
        return true;
    const row_verdict verdict = judge_first_row(self, found->titles);
    if (verdict.role != ROW_HEADER && found->titles > 0 &&
        (take_commented_names(found, first - 1) ||
         take_shifted_names(found, first - 1, self->rows + self->count))) {
        found->titles--;
        return true;
    }
    if (stated == ROW_UNDECIDED && verdict.doubt)
        complain_of_doubt(file->path, first->line, verdict);
    if (stated == ROW_HEADER || verdict.role == ROW_HEADER) {
        take_names(found, first, 0);
        found->first_line++;
    }
    return stated == ROW_HEADER || verdict.role != ROW_UNDECIDED;
}

bool layout_find(text_file *file, const char *header, layout *found)
{
    row_role stated;
    if (!stated_role(header, file->path, &stated))
        return false;
    sample first = {0};
    choose_separator(file, &first);
    const bool is_matrix_market = /* whose entries look like a table */
        first.count > 0 && strncmp(first.rows[0].fields[0], "%%MatrixMarket", 14) == 0;
    if (first.fault)
        complain("%s", first.fault);
    else if (is_matrix_market)
        complain("%s: its format is Matrix Market; save the matrix with scipy.sparse.save_npz",
                 file->path);
    else if (first.count == 0)
        complain("%s: the file is empty", file->path);
    const bool is_found = !first.fault && first.count > 0 && !is_matrix_market &&
                          read_layout(&first, file, stated, found);
    sample_release(&first);
    return is_found;
}
