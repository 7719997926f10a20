/* Keeps copies of a table's first rows. */
#include "data/sample.h"

#include "program.h"
#include "text_list.h"

#include <stdlib.h>
#include <string.h>

enum {
    SAMPLE_BYTES = 1 << 24
};

static bool keep_row(void *user, const record *row)
{
    sample *self = user;
    record *copy = &self->rows[self->count++];
    *copy = *row;
    copy->fields = allocate((size_t)row->count, sizeof *copy->fields);
    for (int i = 0; i < row->count; i++) {
        copy->fields[i] = or_exit(strdup(row->fields[i]));
        self->bytes += strlen(row->fields[i]) + sizeof *copy->fields;
    }
    return self->count < SAMPLE_ROWS && (self->bytes < SAMPLE_BYTES || self->count < 4);
}

void sample_read(sample *self, const text_file *file)
{
    *self = (sample){0};
    self->fault = records_scan(file, keep_row, self);
}

void sample_release(sample *self)
{
    for (int i = 0; i < self->count; i++)
        text_list_release(&(text_list){self->rows[i].fields, self->rows[i].count});
    free(self->fault);
}

const char *field_at(const record *row, int column)
{
    return column < row->count ? row->fields[column] : "";
}

int count_fields(const record *row, bool (*test)(const char *))
{
    int count = 0;
    for (int i = 0; i < row->count; i++)
        count += test(row->fields[i]);
    return count;
}

bool is_filled(const char *field)
{
    return *field != '\0';
}
