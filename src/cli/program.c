/* Ending the program, memory and the time. */
#include "program.h"

#include "processes/processes.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void quit(exit_status status)
{
    processes_end(status);
    exit((int)status);
}

bool accept_unless(char *fault)
{
    if (!fault)
        return true;
    complain("%s", fault);
    free(fault);
    return false;
}

void *or_exit(void *memory)
{
    if (!memory) {
        complain("out of memory");
        quit(STATUS_FAILED);
    }
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return or_exit(calloc(count ? count : 1, size));
}

/* The room doubles, so an array is full just when its count is 0 or a power of two. */
void *grow_by_one(void *items, size_t count, size_t size)
{
    if (count & (count - 1))
        return items;
    return or_exit(realloc(items, (count ? 2 * count : 1) * size));
}

char *format_text(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, values) + 1;
    va_end(values);

    char *text = allocate(size, 1);
    va_start(values, format);
    vsnprintf(text, size, format, values);
    va_end(values);
    return text;
}

const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
