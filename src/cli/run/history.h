/* The figures of a run at each outer iteration. */
#ifndef CLI_RUN_HISTORY_H
#define CLI_RUN_HISTORY_H

#include "text_list.h"

#include <bilevel/bilevel.h>

/* A command's own figures, such as the elements of x. `read` gives one for each name. */
typedef struct tracker {
    text_list names;
    bl_status (*read)(const void *owner, bl_solver *solver, double *numbers);
    const void *owner;
    const char *timed_file; /* for the chart of a lone figure over time; or NULL, for iterations */
} tracker;

typedef enum history_column {
    HISTORY_ITERATION,
    HISTORY_UPPER,
    HISTORY_LOWER,
    HISTORY_GRADIENT_NORM,
    HISTORY_SECONDS,
    HISTORY_TRACKED /* the first of the tracker's */
} history_column;

typedef struct history {
    const tracker *tracked; /* never NULL, and outlives the history */
    double *numbers;
    int64_t count; /* of rows */
} history;

/* `tracked` may be NULL. */
history history_begin(const tracker *tracked);
void history_release(history *self);

/* Adds a row for the solver's current iteration. */
bl_status history_record(history *self, bl_solver *solver, double seconds);

/* Adds rows that were recorded earlier. Figures past their `length` are NaN. */
void history_append(history *self, const double *rows, int64_t count, int64_t length);

/* The iteration of the last row, or -1. */
double history_last(const history *self);

int64_t history_row_length(const history *self);
double history_at(const history *self, int64_t row, int column);

#endif
