/* A table of text, for the terminal and for HTML. A zeroed table is empty. */
#ifndef CLI_REPORT_TABLE_H
#define CLI_REPORT_TABLE_H

#include "text_list.h"

#include <stdio.h>

/* The first row is the header. Rows may differ in length, and a row of one cell is a caption. */
typedef struct table {
    text_list *rows;
    int count;
} table;

/* Start a row, and extend the last one. Both take over the cell. */
void table_add_row(table *self, char *cell);
void table_add_cell(table *self, char *cell);
void table_release(table *self);

/* New cells. A number has that many significant digits, and is "-" unless it is finite. */
char *text_cell(const char *text);
char *number_cell(double number, int digits);
char *percent_cell(double percent);

void table_print(const table *self);
void table_write_html(const table *self, FILE *file);

#endif
