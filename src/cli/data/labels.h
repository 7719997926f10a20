/* The labels of a data set's rows, and the classes that their spellings stand for. */
#ifndef CLI_DATA_LABELS_H
#define CLI_DATA_LABELS_H

#include "data/sheet.h"

#include <jansson.h>

/* A zeroed book is empty. */
typedef struct label_book {
    json_t *index; /* of each spelling, by its text */
    struct spelling *spellings;
    int count;
    int32_t *rows; /* each row's spelling, and once settled its class */
    int64_t row_count;
    const char *hint; /* for messages that a wrong choice of column would explain */
} label_book;

/* Adds a row whose label is in `column`, or is one-hot over all the cells if that is -1. These two
 * complain and return false at a fault. */
bool labels_add(label_book *self, const sheet *source, const cell *cells, int column,
                bool is_trusted);

/* Lists the classes in order, unless the labels are measurements or names of rows. */
bool labels_settle(label_book *self, text_list *classes, text_list *notes);

void labels_release(label_book *self);

#endif
