/* The rows of a text table, split into fields. */
#ifndef CLI_DATA_RECORDS_H
#define CLI_DATA_RECORDS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    MAX_COLUMNS = 1000000
};

typedef struct text_file {
    const char *path;     /* gzipped or not */
    const char *encoding; /* a name that iconv knows */
    char separator;       /* a space stands for any run of spaces */
    bool has_no_quoting;  /* so that a quote is a character like any other */
} text_file;

/* The fields are UTF-8 with no space around them, and last until the visitor returns. */
typedef struct record {
    char **fields;
    int count;
    int used;     /* the count without the empty fields at the end */
    int64_t line; /* where the row starts, from 1 */
} record;

typedef bool (*record_visitor)(void *user, const record *row);

/* Visits each row that is not empty, until the visitor returns false. Returns NULL, or a message on
 * the file's fault, for free(). */
char *records_scan(const text_file *file, record_visitor visit, void *user);

#endif
