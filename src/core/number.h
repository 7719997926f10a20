/* Reading and writing numbers with a decimal point, whatever the locale of the host. */
#ifndef BILEVEL_CORE_NUMBER_H
#define BILEVEL_CORE_NUMBER_H

#include <stdbool.h>

typedef struct number_text {
    char text[32];
} number_text;

/* Reads a number at *cursor and moves past it. False when none stands there. */
bool number_read(const char **cursor, double *number);

/* Text that number_read turns back into the same number. */
number_text number_print(double number);

#endif
