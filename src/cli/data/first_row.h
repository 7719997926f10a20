/* Tells a header from a first row of data, or says why that cannot be told. */
#ifndef CLI_DATA_FIRST_ROW_H
#define CLI_DATA_FIRST_ROW_H

#include "data/sample.h"

typedef enum row_role {
    ROW_UNDECIDED,
    ROW_HEADER,
    ROW_DATA
} row_role;

typedef struct row_verdict {
    row_role role;     /* the likelier one, if there is a doubt */
    const char *doubt; /* a phrase on why it may be either, or NULL */
} row_verdict;

/* Judges a row of the sample by those below it. */
row_verdict judge_first_row(const sample *rows, int index);

/* What the list of --header says of a file: each item is "yes", "no", "FILE=yes" or "FILE=no", and
 * the list may be NULL. Complains and returns false at any other item. */
bool stated_role(const char *list, const char *path, row_role *role);

#endif
