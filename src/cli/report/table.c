/* Builds tables and lays them out: the first column to the left, the others to the right. */
#include "report/table.h"

#include "program.h"
#include "report/markup.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

void table_add_row(table *self, char *cell)
{
    self->rows = grow_by_one(self->rows, (size_t)self->count, sizeof *self->rows);
    self->rows[self->count++] = (text_list){0};
    table_add_cell(self, cell);
}

void table_add_cell(table *self, char *cell)
{
    text_list_add(&self->rows[self->count - 1], cell);
}

void table_release(table *self)
{
    for (int i = 0; i < self->count; i++)
        text_list_release(&self->rows[i]);
    free(self->rows);
}

char *text_cell(const char *text)
{
    return format_text("%s", text);
}

char *percent_cell(double percent)
{
    return isfinite(percent) ? format_text("%.2f", percent) : text_cell("-");
}

char *number_cell(double number, int digits)
{
    /* Adding 0 turns -0 into 0. */
    return isfinite(number) ? format_text("%.*g", digits, number + 0.0) : text_cell("-");
}

static int *column_widths(const table *self)
{
    int columns = 1;
    for (const text_list *row = self->rows; row < self->rows + self->count; row++)
        columns = row->count > columns ? row->count : columns;
    int *widths = allocate((size_t)columns, sizeof *widths);
    for (const text_list *row = self->rows; row < self->rows + self->count; row++)
        for (int column = 0; row->count > 1 && column < row->count; column++)
            if (text_width(row->items[column]) > widths[column])
                widths[column] = text_width(row->items[column]);
    return widths;
}

/* A user's label must not steer the terminal. */
static void print_cell(int indent, const char *text)
{
    printf("%*s", indent, "");
    for (; *text; text++)
        putchar(iscntrl((unsigned char)*text) ? ' ' : *text);
}

void table_print(const table *self)
{
    int *widths = column_widths(self);
    for (const text_list *row = self->rows; row < self->rows + self->count; row++) {
        print_cell(0, row->items[0]);
        int gap = widths[0] - text_width(row->items[0]);
        for (int column = 1; column < row->count; column++, gap = 0) {
            const char *cell = row->items[column];
            print_cell(2 + gap + widths[column] - text_width(cell), cell);
        }
        putchar('\n');
    }
    free(widths);
}

void table_write_html(const table *self, FILE *file)
{
    fputs("<table>\n", file);
    for (const text_list *row = self->rows; row < self->rows + self->count; row++) {
        fputs(row == self->rows ? "<tr class='header'>" : "<tr>", file);
        write_markup(file, row->count > 1 ? "<th>" : "<th colspan='2'>", row->items[0], "</th>");
        for (int column = 1; column < row->count; column++)
            write_markup(file, "<td>", row->items[column], "</td>");
        fputs("</tr>\n", file);
    }
    fputs("</table>\n", file);
}
