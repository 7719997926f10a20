/* One set's files, and where its features and labels lie in them. */
#ifndef CLI_DATA_SOURCE_H
#define CLI_DATA_SOURCE_H

#include "data/sheet.h"

typedef struct source_request {
    const char *path;
    const char *labels_path; /* or NULL */
    const char *labels_flag; /* the flag that gives it, for messages */
    const char *label;       /* a column's name or number, an array's name, or NULL */
    const char *encoding;
    const char *header; /* the list of --header, or NULL */
} source_request;

typedef struct source {
    sheet *features;
    sheet *labels;    /* the same sheet when the labels are one of its columns */
    int label_column; /* -1 for one-hot labels */
    bool is_guess;    /* the last column was taken for want of a name */
    int *columns;     /* its column for each of the training set's, or -1 */
    int64_t rows;
    bool is_confirmed; /* the guess, by another set */
} source;

/* Opens the training set, or with `train` another set, whose columns it matches to that one's.
 * Complains and returns false at a fault. Release the source either way. */
bool source_open(source *self, const source_request *request, source *train);
void source_release(source *self);

/* Hands over the sheet, which the release then leaves open. */
sheet *source_take_features(source *self);

/* The column with this name, or else this number from 1. Complains for `flag` and returns -1. */
int find_column(const sheet *table, const char *name, const char *flag);

#endif
