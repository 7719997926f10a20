/* The text being read: its characters, places in it, and the fault found in it. */
#ifndef BILEVEL_FORMULA_SOURCE_H
#define BILEVEL_FORMULA_SOURCE_H

#include "core/fault.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct span {
    const char *start;
    int32_t length;
} span;

/* Lines and columns count from 1, and columns count characters. */
typedef struct place {
    const char *at;
    int32_t line, column;
} place;

typedef struct source {
    const char *name; /* for messages */
    const char *text; /* ends with its only NUL */
    place last;       /* where source_place stopped, so that asking in order takes linear time */
    fault failure;
    const char *failed_at;
} source;

typedef struct excerpt {
    char text[72];
} excerpt;

/* Records a fault in the text, BL_BAD_DATA unless a status is given, and returns the status. */
#define refuse(in, at, ...) refuse_as(BL_BAD_DATA, in, at, __VA_ARGS__)
#define refuse_as(status, in, at, ...) \
    ((in)->failed_at = (at), fail(&(in)->failure, status, __VA_ARGS__), (status))
#define refuse_memory(in) refuse_as(BL_NO_MEMORY, in, NULL, "out of memory")

place source_place(source *in, const char *at);

/* The bytes of the UTF-8 character at `at`, with its code point; 0 when they are not UTF-8. */
int read_character(const char *at, uint32_t *code);

span span_of(const char *text);
bool span_is(span text, const char *word);

/* For the caller to free; NULL when memory runs out. */
char *span_copy(span text);

/* The text for a message, cut where its line ends or when it is long. */
excerpt span_print(span text);

#endif
