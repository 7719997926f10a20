/* One column of a data set: what its cells show it to be, and the features that it becomes. */
#ifndef CLI_DATA_COLUMN_H
#define CLI_DATA_COLUMN_H

#include "data/sheet.h"

#include <jansson.h>

/* The first two give features. */
typedef enum column_role {
    ROLE_NUMBERS,
    ROLE_CATEGORIES,
    ROLE_LABEL,
    ROLE_IGNORED,
    ROLE_INDEX,
    ROLE_IDENTIFIERS,
    ROLE_FREE_TEXT,
    ROLE_MIXED,
    ROLE_VERDICTS,
    ROLE_EMPTY,
    ROLE_REMARKS,
    ROLE_COUNT
} column_role;

typedef struct column {
    char *name; /* for messages */
    column_role role;

    int64_t numbers, texts, missing;
    json_t *values;    /* the index of each category by its text, while they are few */
    int number_values; /* how many of those are numbers */
    int64_t rises;     /* the training rows that hold a whole number above the one before */
    double previous, first;
    int64_t dwarfed; /* above 0 when the first number is too far from most to be the origin */
    char *stray;     /* the complaint for its first text, should the others be numbers */

    int64_t first_feature;
    double origin; /* subtracted from its numbers, so that a float keeps their differences */
} column;

/* Column `index` of the sheet, with the role that its name alone gives it. */
column column_create(const sheet *source, int index);
void column_release(column *self);

bool column_gives_features(const column *self);

/* Notes the cell at `index` of the row being visited. */
void column_survey(column *self, const sheet *source, const cell *cells, int index,
                   bool is_training);

/* Decides the role after the survey. Complains and returns false at a stray text among numbers. */
bool column_settle(column *self, int64_t training_rows);

int64_t column_width(const column *self);

/* Writes the cell into a zeroed row of features; a missing number is NaN. Complains of a fault. */
bool column_encode(column *self, const sheet *source, const cell *cells, int index, float *row);

/* Adds a phrase for each thing that was done to some of the columns. */
void columns_describe(const column *columns, int count, text_list *notes);

#endif
