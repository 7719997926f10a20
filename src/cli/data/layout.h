/* How a text table is laid out, as its first rows show. */
#ifndef CLI_DATA_LAYOUT_H
#define CLI_DATA_LAYOUT_H

#include "data/records.h"
#include "text_list.h"

typedef struct layout {
    int width;
    text_list names;    /* one for each column, or none without a header */
    int64_t first_line; /* of the data */
    int titles;         /* the rows above the table */
} layout;

/* Sets the file's separator too. `header` is the list of --header, or NULL. Complains and returns
 * false when there is no table, or its first row is as likely a header as data. */
bool layout_find(text_file *file, const char *header, layout *found);

#endif
