/* What one option takes, and reading its value from text. */
#ifndef BILEVEL_CORE_OPTION_H
#define BILEVEL_CORE_OPTION_H

#include "core/fault.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    MAX_OPTION_TEXT = 256
};

/* A number that may be "auto" is NaN then, and a whole number 0. */
typedef enum option_type {
    CHOICE, /* an int: which of the words */
    WHOLE,  /* an int64_t */
    BYTES,  /* an int64_t */
    NUMBER, /* a double */
    TEXT    /* MAX_OPTION_TEXT characters */
} option_type;

typedef struct option_def {
    const char *name;
    option_type type;
    double low, high;
    const char *values; /* for a CHOICE, its words; a number may be "auto" if this opens so */
    const char *initial;
    const char *help;
} option_def;

/* Stores the value, and tells whether it is a new one. A refused text changes nothing. */
bl_status option_read(const option_def *option, const char *text, void *stored, bool *changed,
                      fault *failure);

#endif
