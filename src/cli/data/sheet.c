/* What all kinds of sheet share: closing one, and naming places in it. */
#include "data/sheet.h"

#include "program.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

void sheet_close(sheet *self)
{
    if (!self)
        return;
    self->release(self);
    text_list_release(&self->names);
    free(self->path);
    free(self);
}

char *sheet_place(const sheet *self, int column)
{
    const char *name = self->names.count ? self->names.items[column] : "";
    return format_text("%s: %s %" PRId64 ", column %d%s%s%s", self->path,
                       self->is_array ? "row" : "line", self->line, column + 1, *name ? " (" : "",
                       name, *name ? ")" : "");
}

bool sheet_has_number(const sheet *self, const cell *cells, int column)
{
    const cell *one = &cells[column];
    if (one->kind == BL_CELL_NUMBER && isfinite(one->number))
        return true;
    char *place = sheet_place(self, column);
    if (one->kind == BL_CELL_NUMBER)
        complain("%s: the number is infinite", place);
    else if (one->kind == BL_CELL_MISSING)
        complain("%s: the number is missing", place);
    else if (one->kind == BL_CELL_TEXT)
        complain("%s: \"%s\" is not a number like the others", place, one->text);
    else
        complain("%s: \"%s\" may be %g or %g, and no other number in the file shows its decimal "
                 "mark; save it without thousands separators, or with another decimal place",
                 place, one->text, one->number, 1000 * one->number);
    free(place);
    return false;
}
