/* A sparse matrix as a list that grows. */
#ifndef BILEVEL_SOLVERS_LINEAR_ENTRIES_H
#define BILEVEL_SOLVERS_LINEAR_ENTRIES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct entry {
    int row, column;
    double value;
} entry;

/* It starts as zeros. */
typedef struct entries {
    entry *at;
    int32_t count, capacity;
    bool has_failed; /* memory ran out, so some are missing */
} entries;

#define FOR_ENTRIES(one, list)                                                                    \
    for (entry * (one) = (list)->at, *end_ = (one) ? (one) + (list)->count : (one); (one) < end_; \
         (one)++)

void entries_free(entries *list);

/* Leaves out a value of 0. */
void entries_add(entries *list, int row, int column, double value);

/* Sorts by column and then row, and adds up those in one place. A sum is left out if it is below
 * this share of its parts. */
void entries_merge(entries *list, double rounding);

/* These two are for a merged list. The first gives the index of the first entry at or after a
 * place. */
int32_t entries_seek(const entries *list, int row, int column);
double entries_find(const entries *list, int row, int column);

#endif
