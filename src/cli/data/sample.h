/* The first rows of a text table, and what their fields hold. */
#ifndef CLI_DATA_SAMPLE_H
#define CLI_DATA_SAMPLE_H

#include "data/records.h"

#include <stddef.h>

enum {
    SAMPLE_ROWS = 200
};

typedef struct sample {
    record rows[SAMPLE_ROWS];
    int count;
    size_t bytes;
    char *fault; /* or NULL */
} sample;

/* Release the sample, whether or not it has a fault. */
void sample_read(sample *self, const text_file *file);
void sample_release(sample *self);

/* Empty past the row's end. */
const char *field_at(const record *row, int column);

bool is_filled(const char *field);
int count_fields(const record *row, bool (*test)(const char *));

#endif
