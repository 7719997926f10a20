/* Reading and writing numbers with a decimal point, whatever the locale of the host. */
#ifndef BILEVEL_CORE_NUMBER_H
#define BILEVEL_CORE_NUMBER_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct number_text {
    char text[32];
} number_text;

/* Reads a number at *cursor and moves past it. False when none stands there. */
bool number_read(const char **cursor, double *number);

/* Text that number_read turns back into the same number. */
number_text number_print(double number);

/* Ascending, and none may be NaN. */
void sort_numbers(double *numbers, int64_t count);

/* vsnprintf and snprintf. */
void format_list(char *text, size_t size, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));
void format_into(char *text, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
