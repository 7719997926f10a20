/* Messages on standard error. */
#include "complaints.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static bool holds_complaints;
static char last_complaint[1024];

void complain(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    if (holds_complaints) {
        vsnprintf(last_complaint, sizeof last_complaint, format, values);
    } else {
        fputs("bilevel: ", stderr);
        vfprintf(stderr, format, values);
        fputc('\n', stderr);
    }
    va_end(values);
}

void warn_of(char *doubt)
{
    if (!holds_complaints)
        complain("warning: %s", doubt);
    free(doubt);
}

void hold_complaints(void)
{
    holds_complaints = true;
}

const char *held_complaint(void)
{
    return last_complaint;
}
