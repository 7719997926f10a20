/* Reads a sheet whose cells must all be numbers. */
#include "data/numbers.h"

#include "data/open_sheet.h"
#include "program.h"

#include <stdlib.h>
#include <string.h>

typedef struct reader {
    number_file *result;
    sheet *source;
    int first_column; /* 1 after an index column */
} reader;

static bool pass_over(void *user, const cell *cells)
{
    (void)user;
    (void)cells;
    return true;
}

static bool take_row(void *user, const cell *cells)
{
    const reader *self = user;
    number_file *result = self->result;
    for (int i = self->first_column; i < self->source->width; i++) {
        if (!sheet_has_number(self->source, cells, i))
            return false;
        result->elements = grow_by_one(result->elements, (size_t)result->count, sizeof(double));
        result->elements[result->count++] = cells[i].number;
    }
    return true;
}

static sheet *open_named(const char *path, const char *name, const char *encoding,
                         const char *header)
{
    text_list members = sheet_members(path);
    char *member = format_text("%s:%s", path, name);
    sheet *source =
        sheet_open(text_list_find(&members, member) >= 0 ? member : path, encoding, header);
    free(member);
    text_list_release(&members);
    return source;
}

static void set_shape(const reader *self)
{
    number_file *result = self->result;
    const int64_t width = self->source->width - self->first_column;
    if (self->source->is_array) {
        result->rank = self->source->rank;
        memcpy(result->shape, self->source->shape, sizeof result->shape);
    } else if (width == 1 || width == result->count) {
        result->rank = 1;
        result->shape[0] = result->count;
    } else {
        result->rank = 2;
        result->shape[0] = result->count / width;
        result->shape[1] = width;
    }
}

bool numbers_read(number_file *self, const char *path, const char *name, const char *encoding,
                  const char *header)
{
    *self = (number_file){0};
    sheet *source = open_named(path, name, encoding, header);
    if (!source)
        return false;
    bl_table *first = or_exit(bl_table_create(1, (const char *const *)source->names.items));
    reader state = {self, source, bl_table_role(first, 0) == BL_COLUMN_INDEX};
    bl_table_destroy(first);
    /* A table's first scan learns its decimal mark. */
    bool is_read = (source->is_array || source->scan(source, pass_over, NULL)) &&
                   source->scan(source, take_row, &state);
    if (is_read && self->count == 0)
        is_read = accept_unless(format_text("%s holds no numbers", path));
    if (is_read)
        set_shape(&state);
    sheet_close(source);
    return is_read;
}
