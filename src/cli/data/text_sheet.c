/* A text table as a sheet: checks each row's width, and learns each column's decimal mark. */
#include "data/layout.h"
#include "data/sheet.h"
#include "program.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct text_sheet {
    sheet base;
    text_file file;
    int64_t first_line;
    char *marks; /* for each column: '.', ',', or 0 until a number shows it */
    cell *cells;
    row_visitor visit;
    void *user;
    bool is_sound;
} text_sheet;

/* The decimal mark for a doubtful number in a column that has shown none, or 0. */
static char likely_mark(const text_sheet *self, const char *text)
{
    if (self->base.has_point != self->base.has_comma)
        return self->base.has_point ? '.' : ',';
    const char usual = self->file.separator == ';' ? ',' : '.';
    return (char)(strchr(text, usual) ? usual : 0);
}

static cell read_cell(text_sheet *self, int column, const char *text)
{
    cell made = {BL_CELL_TEXT, NAN, text};
    if (self->base.keeps_text)
        return made;
    made.kind = bl_read_cell(text, &self->marks[column], &made.number);
    if (made.kind == BL_CELL_DOUBTFUL)
        made.kind = bl_read_cell(text, &(char){likely_mark(self, text)}, &made.number);
    self->base.has_point |= self->marks[column] == '.';
    self->base.has_comma |= self->marks[column] == ',';
    return made;
}

/* Such as the footer of NumPy's savetxt, or the Ctrl-Z that DOS's copy appends. */
static bool is_comment(const text_sheet *self, const record *row)
{
    if (row->count == 1 && strcmp(row->fields[0], "\x1a") == 0)
        return true;
    if (self->file.separator == ' ')
        return strcmp(row->fields[0], "#") == 0;
    return row->count == 1 && self->base.width > 1 && strncmp(row->fields[0], "# ", 2) == 0;
}

/* As in files that were joined. A row of numbers is data, even where the names are the same. */
static bool repeats_header(const text_sheet *self, const record *row)
{
    char *const *names = self->base.names.items;
    if (row->count < 2 || row->count != self->base.names.count)
        return false;
    bool has_text = false;
    for (int column = 0; column < row->count; column++) {
        if (strcmp(row->fields[column], names[column]) != 0)
            return false;
        has_text |= bl_read_cell(names[column], &(char){0}, &(double){0}) == BL_CELL_TEXT;
    }
    return has_text;
}

static bool take_row(void *user, const record *row)
{
    text_sheet *self = user;
    const int width = self->base.width;
    if (row->line < self->first_line || is_comment(self, row) || repeats_header(self, row))
        return true;
    self->base.line = row->line;
    self->is_sound = row->count >= width && row->used <= width;
    if (!self->is_sound) {
        const int count = row->count < width ? row->count : row->used;
        complain("%s: line %" PRId64 ", column %d: the row has %d cell%s, but the table has %d "
                 "column%s%s",
                 self->base.path, row->line, (count < width ? count : width) + 1, count,
                 count == 1 ? "" : "s", width, width == 1 ? "" : "s",
                 count > width ? "; a cell that holds the separator needs quotes" : "");
        return false;
    }
    for (int column = 0; column < width; column++)
        self->cells[column] = read_cell(self, column, row->fields[column]);
    self->is_sound = self->visit(self->user, self->cells);
    return self->is_sound;
}

static bool scan(sheet *base, row_visitor visit, void *user)
{
    text_sheet *self = (text_sheet *)base;
    self->visit = visit;
    self->user = user;
    self->is_sound = true;
    return accept_unless(records_scan(&self->file, take_row, self)) && self->is_sound;
}

static void release(sheet *base)
{
    text_sheet *self = (text_sheet *)base;
    free(self->marks);
    free(self->cells);
}

sheet *text_sheet_open(const char *path, const char *encoding, const char *header)
{
    text_file file = {path, encoding, .separator = ','};
    layout found;
    if (!layout_find(&file, header, &found))
        return NULL;
    text_sheet *self = allocate(1, sizeof *self);
    *self = (text_sheet){
        .base = {format_text("%s", path), found.width, found.names, found.titles, file.separator,
                 .scan = scan, .release = release},
        .file = file,
        .first_line = found.first_line,
        .marks = allocate((size_t)found.width, 1),
        .cells = allocate((size_t)found.width, sizeof(cell)),
    };
    self->file.path = self->base.path;
    return &self->base;
}
