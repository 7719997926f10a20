/* What every part of the program needs: messages, a way out, memory and the time. */
#ifndef CLI_PROGRAM_H
#define CLI_PROGRAM_H

#include "complaints.h"

#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Ends the program from within a command, and with it the other processes of its job. */
_Noreturn void quit(exit_status status);

/* Complains of a fault and frees it. Returns true when it is NULL. */
bool accept_unless(char *fault);

/* Passes on the result of an allocation, or ends the program when that is NULL. */
void *or_exit(void *memory) __attribute__((returns_nonnull));

/* Zeroed memory, and a formatted string, both for free(). Each ends the program without memory. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Makes room for one more item in an array of `count`, which only this function has allocated. */
void *grow_by_one(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/* What follows the last slash of a path. */
const char *base_name(const char *path);

/* Seconds on a clock that never goes back. */
double seconds_now(void);

#endif
