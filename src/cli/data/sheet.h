/* Rows of cells from a text table or a NumPy array, which can be read again and again. */
#ifndef CLI_DATA_SHEET_H
#define CLI_DATA_SHEET_H

#include "files/npy.h"
#include "text_list.h"

#include <bilevel/table.h>

typedef struct cell {
    bl_cell_kind kind;
    double number;
    const char *text; /* as written; empty for an array's number, if a double holds it */
} cell;

/* Complains and returns false to end the scan. */
typedef bool (*row_visitor)(void *user, const cell *cells);

typedef struct sheet {
    char *path;
    int width;
    text_list names;           /* one for each column, or none */
    int titles;                /* the rows that were skipped above a table */
    char separator;            /* of a table's cells */
    bool has_point, has_comma; /* as a decimal mark, in the rows read so far */
    bool keeps_text;           /* when set, a table's scan is quicker, and calls every cell text */
    bool is_array;             /* whose first axis gives the rows */
    int rank;
    int64_t shape[NPY_MAX_RANK];
    int64_t line; /* of the row being visited, from 1; in an array, the row itself */

    /* Only a second scan knows the decimal mark in every row. Complains of a fault. */
    bool (*scan)(struct sheet *self, row_visitor visit, void *user);
    void (*release)(struct sheet *self);
} sheet;

void sheet_close(sheet *self);

/* The file, line and column of a cell in the row being visited, for free(). */
char *sheet_place(const sheet *self, int column);

/* Complains unless the cell is a finite number. */
bool sheet_has_number(const sheet *self, const cell *cells, int column);

/* The two kinds, for sheet_open. */
sheet *text_sheet_open(const char *path, const char *encoding, const char *header);
sheet *npy_sheet_open(const char *path, const char *encoding);
sheet *npz_sheet_open(const char *path, const char *member, const char *encoding);

#endif
